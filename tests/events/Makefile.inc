EXTRA_DIST += tests/events

UNIT_TESTS += tests/events/unit_encodings
tests_events_unit_encodings_SOURCES = tests/events/unit_encodings.c tests/events/unit.h
tests_events_unit_encodings_CPPFLAGS = $(UNIT_CPPFLAGS) -DTEST_DATA='"$(abs_top_srcdir)/tests/events"'
tests_events_unit_encodings_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/events/unit_metrics
tests_events_unit_metrics_SOURCES = tests/events/unit_metrics.c tests/events/unit.h
tests_events_unit_metrics_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_events_unit_metrics_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/events/unit_names
tests_events_unit_names_SOURCES = tests/events/unit_names.c tests/events/unit.h
tests_events_unit_names_CPPFLAGS = $(UNIT_CPPFLAGS) -DTEST_DATA='"$(abs_top_srcdir)/tests/events"'
tests_events_unit_names_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/events/unit_pinning
tests_events_unit_pinning_SOURCES = tests/events/unit_pinning.c tests/events/unit.h
tests_events_unit_pinning_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_events_unit_pinning_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/event_names
tests_fuzz_event_names_SOURCES = tests/fuzz/event_names.c
tests_fuzz_event_names_CPPFLAGS = $(UNIT_CPPFLAGS) -DTEST_DATA='"$(abs_top_srcdir)/tests/events"'
tests_fuzz_event_names_LDADD = libinstr/libcore.la -lm

FUZZERS += tests/fuzz/metric_files
tests_fuzz_metric_files_SOURCES = tests/fuzz/metric_files.c
tests_fuzz_metric_files_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_metric_files_LDADD = libinstr/libcore.la -lm
