EXTRA_DIST += tests/memory

UNIT_TESTS += tests/memory/unit_trend
tests_memory_unit_trend_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_memory_unit_trend_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)
