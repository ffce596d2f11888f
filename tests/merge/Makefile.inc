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

UNIT_TESTS += tests/merge/unit_store tests/merge/unit_symbols
tests_merge_unit_store_SOURCES = tests/merge/unit_store.c
tests_merge_unit_store_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_unit_store_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)
tests_merge_unit_symbols_SOURCES = tests/merge/unit_symbols.c
tests_merge_unit_symbols_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_unit_symbols_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

FUZZERS += tests/fuzz/rank_tables
tests_fuzz_rank_tables_SOURCES = tests/fuzz/rank_tables.c
tests_fuzz_rank_tables_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_rank_tables_LDADD = $(ANALYSIS_LIBS)

BENCHMARKS += bench-merge
.PHONY: bench-merge
bench-merge: stage tests/bench/synth-run$(EXEEXT) tests/bench/read-datasets$(EXEEXT)
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/merge.py $(BENCH_MERGE_FLAGS)
