EXTRA_DIST += tests/python

# The tests run as an ordinary user, who must be able to read this folder.
PYTHONS_FOLDER = /var/tmp/instr-pythons

.PHONY: check-pythons bench-python
check-pythons:
	pythons=$$($(top_srcdir)/tests/python/versions '$(PYTHONS_FOLDER)') && \
		TEST_PYTHONS=$$pythons $(MAKE) check-system SUBJECTS=python

BENCHMARKS += bench-python
bench-python: stage
	@$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/python_cost.py

FUZZERS += tests/fuzz/python_objects
tests_fuzz_python_objects_SOURCES = tests/fuzz/python_objects.c
tests_fuzz_python_objects_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_fuzz_python_objects_LDADD = libinstr/libcore.la
