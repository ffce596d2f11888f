EXTRA_DIST += tests/merge

check_PROGRAMS += tests/bench/synth-run tests/bench/read-datasets
tests_bench_synth_run_CPPFLAGS = $(ANALYSIS_CPPFLAGS)
tests_bench_synth_run_SOURCES = tests/bench/synth/main.c \
	tests/bench/synth/program.c tests/bench/synth/program.h \
	tests/bench/synth/rank.c tests/bench/synth/rank.h
tests_bench_synth_run_LDADD = $(ANALYSIS_LIBS)
tests_bench_read_datasets_CPPFLAGS = $(HDF5_CFLAGS)
tests_bench_read_datasets_SOURCES = tests/bench/read_datasets.c
tests_bench_read_datasets_LDADD = $(HDF5_LIBS)

check-system: tests/bench/synth-run$(EXEEXT)


BENCHMARKS += bench-merge
.PHONY: bench-merge
bench-merge: stage tests/bench/synth-run$(EXEEXT) tests/bench/read-datasets$(EXEEXT)
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/merge.py $(BENCH_MERGE_FLAGS)
