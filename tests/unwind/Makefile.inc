EXTRA_DIST += tests/unwind

UNIT_TESTS += tests/unwind/unit_walk
tests_unwind_unit_walk_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unwind_unit_walk_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/unwind/unit_tree
tests_unwind_unit_tree_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unwind_unit_tree_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/unwind/unit_modules
tests_unwind_unit_modules_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unwind_unit_modules_LDADD = $(UNIT_LIBS)
tests_unwind_unit_modules_LDFLAGS = -Wl,--wrap=instr_loader_path

UNIT_TESTS += tests/unwind/unit_sampler
tests_unwind_unit_sampler_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unwind_unit_sampler_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/eh_frame
tests_fuzz_eh_frame_SOURCES = tests/fuzz/eh_frame.c
tests_fuzz_eh_frame_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_eh_frame_LDADD = libinstr/libcore.la

FUZZERS += tests/fuzz/sample_request
tests_fuzz_sample_request_SOURCES = tests/fuzz/sample_request.c
tests_fuzz_sample_request_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_sample_request_LDADD = libinstr/libcore.la

FUZZERS += tests/fuzz/blocked_call
tests_fuzz_blocked_call_SOURCES = tests/fuzz/blocked_call.c
tests_fuzz_blocked_call_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_blocked_call_LDADD = libinstr/libcore.la

.PHONY: bench-sample check-stacks soak-storm
BENCHMARKS += bench-sample
bench-sample: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/sample_cost.py

# For example: make check-stacks APPLICATIONS="hpcc pw.x"
check-stacks: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/complete_stacks.py $(APPLICATIONS)

SOAKS += soak-storm
soak-storm: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/unwind/soak_storm.py
