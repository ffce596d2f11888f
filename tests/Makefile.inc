# Unit tests are cmocka programs listed in UNIT_TESTS. All the rest is run by pytest, against an
# installation staged in the build tree.
UNIT_CPPFLAGS = $(ANALYSIS_CPPFLAGS) $(CMOCKA_CFLAGS)
UNIT_LIBS = libinstr/libcore.la $(CMOCKA_LIBS) -lm
check_PROGRAMS += $(UNIT_TESTS)
EXTRA_PROGRAMS += $(FUZZERS)

STAGE = $(abs_top_builddir)/stage
TEST_ENVIRONMENT = TEST_BUILD='$(abs_top_builddir)' TEST_PREFIX='$(STAGE)$(prefix)' \
	MPICC='$(MPICC)' PYTHONPATH='$(abs_top_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1

.PHONY: stage check-unit check-system bench
stage: all
	@$(MAKE) -s install DESTDIR='$(STAGE)' >stage.log 2>&1 || { cat stage.log; exit 1; }

if HAVE_CMOCKA
check-unit: $(BUILT_SOURCES)
	@$(MAKE) $(UNIT_TESTS)
	@unset DEBUGINFOD_URLS; for test in $(UNIT_TESTS); do timeout 300 ./$$test || exit 1; done
else
check-unit:
	@echo "The unit tests need cmocka: install libcmocka-dev and run configure again."; exit 1
endif

# For example: make check-system SUBJECTS="mpi merge" PYTEST_FLAGS="-k bytes"
SUBJECTS = .
check-system: stage
	cd $(top_srcdir)/tests && $(TEST_ENVIRONMENT) $(PYTHON) -m pytest $(PYTEST_FLAGS) $(SUBJECTS)

check-local:
	@$(MAKE) check-unit
	@$(MAKE) check-system

# One at a time, even under -j: they measure.
bench: stage
	@for benchmark in $(BENCHMARKS); do $(MAKE) -s $$benchmark || exit 1; done

clean-local:
	rm -rf '$(STAGE)' stage.log

EXTRA_DIST += tests/apps tests/bench tests/conftest.py tests/fuzz tests/harness tests/pytest.ini

include tests/sanitizers.inc
include tests/counters/Makefile.inc
include tests/events/Makefile.inc
include tests/unwind/Makefile.inc
include tests/mpi/Makefile.inc
include tests/merge/Makefile.inc
include tests/diagnose/Makefile.inc
include tests/report/Makefile.inc
include tests/views/Makefile.inc
include tests/trace/Makefile.inc
include tests/session/Makefile.inc
include tests/harmless/Makefile.inc
include tests/wall/Makefile.inc
include tests/files/Makefile.inc
include tests/memory/Makefile.inc
include tests/plugins/Makefile.inc
include tests/python/Makefile.inc
include tests/pmu/Makefile.inc
include tests/slurm/Makefile.inc
