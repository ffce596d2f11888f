plugin_LTLIBRARIES += plugins/heap/heap.la
plugins_heap_heap_la_SOURCES = plugins/heap/blocks.c plugins/heap/blocks.h plugins/heap/heap.c
plugins_heap_heap_la_SHORTNAME = module
plugins_heap_heap_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_heap_heap_la_LDFLAGS = $(PLUGIN_LINK)
