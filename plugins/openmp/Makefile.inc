plugin_LTLIBRARIES += plugins/openmp/openmp.la
plugins_openmp_openmp_la_SOURCES = plugins/openmp/openmp.c
plugins_openmp_openmp_la_SHORTNAME = module
plugins_openmp_openmp_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_openmp_openmp_la_LDFLAGS = $(PLUGIN_LINK)
