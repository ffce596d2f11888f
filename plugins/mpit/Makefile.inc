plugin_LTLIBRARIES += plugins/mpit/mpit.la
plugins_mpit_mpit_la_SOURCES = plugins/mpit/mpit.c
plugins_mpit_mpit_la_SHORTNAME = module
plugins_mpit_mpit_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_mpit_mpit_la_LDFLAGS = $(PLUGIN_LINK)
