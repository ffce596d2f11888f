EXTRA_DIST += tests/counters

COUNTER_SUPPORT = tests/counters/support.c tests/counters/support.h

UNIT_TESTS += tests/counters/unit_groups
tests_counters_unit_groups_SOURCES = tests/counters/unit_groups.c $(COUNTER_SUPPORT)
tests_counters_unit_groups_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_groups_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/counters/unit_overflow
tests_counters_unit_overflow_SOURCES = tests/counters/unit_overflow.c $(COUNTER_SUPPORT)
tests_counters_unit_overflow_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_overflow_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/counters/unit_histogram
tests_counters_unit_histogram_SOURCES = tests/counters/unit_histogram.c $(COUNTER_SUPPORT)
tests_counters_unit_histogram_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_histogram_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/counters/unit_attach
tests_counters_unit_attach_SOURCES = tests/counters/unit_attach.c $(COUNTER_SUPPORT)
tests_counters_unit_attach_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_attach_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/counters/unit_sources
tests_counters_unit_sources_SOURCES = tests/counters/unit_sources.c $(COUNTER_SUPPORT)
tests_counters_unit_sources_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_sources_LDADD = $(UNIT_LIBS)
tests_counters_unit_sources_LDFLAGS = -Wl,--wrap=instr_event_resolve -Wl,--wrap=instr_perf_open

UNIT_TESTS += tests/counters/unit_hardware
tests_counters_unit_hardware_SOURCES = tests/counters/unit_hardware.c $(COUNTER_SUPPORT)
tests_counters_unit_hardware_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_hardware_LDADD = $(UNIT_LIBS)
tests_counters_unit_hardware_LDFLAGS = -Wl,--wrap=instr_event_resolve

UNIT_TESTS += tests/counters/unit_direct
tests_counters_unit_direct_SOURCES = tests/counters/unit_direct.c $(COUNTER_SUPPORT)
tests_counters_unit_direct_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_counters_unit_direct_LDADD = $(UNIT_LIBS)

BENCHMARKS += bench-read
.PHONY: bench-read
bench-read: stage
	@$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/read.py
