plugin_LTLIBRARIES += plugins/io/io.la
plugins_io_io_la_SOURCES = plugins/io/io.c
plugins_io_io_la_SHORTNAME = module
plugins_io_io_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_io_io_la_LDFLAGS = $(PLUGIN_LINK)
