FUZZERS += tests/fuzz/trace
tests_fuzz_trace_CPPFLAGS = $(ANALYSIS_CPPFLAGS)
tests_fuzz_trace_LDADD = $(ANALYSIS_LIBS)

BENCHMARKS += bench-trace
.PHONY: bench-trace
bench-trace: stage
	@$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/tracing.py

EXTRA_DIST += tests/trace
