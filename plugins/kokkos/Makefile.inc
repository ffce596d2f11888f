plugin_LTLIBRARIES += plugins/kokkos/kokkos.la
plugins_kokkos_kokkos_la_SOURCES = plugins/kokkos/kokkos.c
plugins_kokkos_kokkos_la_SHORTNAME = module
plugins_kokkos_kokkos_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_kokkos_kokkos_la_LDFLAGS = $(PLUGIN_LINK)
