EXTRA_DIST += tests/report

UNIT_TESTS += tests/report/unit_presentation tests/report/unit_knots
tests_report_unit_presentation_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_report_unit_presentation_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)
tests_report_unit_knots_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_report_unit_knots_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

FUZZERS += tests/fuzz/names
tests_fuzz_names_SOURCES = tests/fuzz/names.c
tests_fuzz_names_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_names_LDADD = $(ANALYSIS_LIBS)

UNIT_TESTS += tests/report/unit_change_points
tests_report_unit_change_points_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_report_unit_change_points_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

BENCHMARKS += bench-trend
.PHONY: bench-trend
bench-trend: stage tests/bench/synth-run$(EXEEXT)
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/trend.py
