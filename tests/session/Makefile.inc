EXTRA_DIST += tests/session

UNIT_TESTS += tests/session/unit_journal
tests_session_unit_journal_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_session_unit_journal_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/session/unit_tables
tests_session_unit_tables_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_session_unit_tables_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/session/unit_flush_schedule
tests_session_unit_flush_schedule_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_session_unit_flush_schedule_LDADD = $(CMOCKA_LIBS)

UNIT_TESTS += tests/session/unit_flusher
THREADED_TESTS += tests/session/unit_flusher
tests_session_unit_flusher_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_session_unit_flusher_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/journal
tests_fuzz_journal_SOURCES = tests/fuzz/journal.c
tests_fuzz_journal_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_journal_LDADD = libinstr/libcore.la

FUZZERS += tests/fuzz/settings
tests_fuzz_settings_SOURCES = tests/fuzz/settings.c
tests_fuzz_settings_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_settings_LDADD = libinstr/libcore.la -lm

.PHONY: bench-lammps bench-parallel bench-regions bench-start bench-file-system \
	bench-programs soak-kills
BENCHMARKS += bench-lammps bench-parallel bench-regions bench-start bench-file-system \
	bench-programs
bench-programs: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/programs.py
bench-file-system: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/file_system.py
bench-lammps: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/lammps.py
bench-parallel: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/parallel.py
bench-regions: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/regions.py
bench-start: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/start.py

SOAKS += soak-kills
soak-kills: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/session/kills.py
