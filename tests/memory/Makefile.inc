EXTRA_DIST += tests/memory

UNIT_TESTS += tests/memory/unit_trend
tests_memory_unit_trend_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_memory_unit_trend_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/memory/unit_blocks
tests_memory_unit_blocks_SOURCES = tests/memory/unit_blocks.c plugins/heap/blocks.c
tests_memory_unit_blocks_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_memory_unit_blocks_LDADD = $(CMOCKA_LIBS) -lpthread
