plugin_LTLIBRARIES += plugins/network/network.la
plugins_network_network_la_SOURCES = plugins/network/network.c
plugins_network_network_la_SHORTNAME = module
plugins_network_network_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_network_network_la_LDFLAGS = $(PLUGIN_LINK)
