EXTRA_DIST += tests/harmless

.PHONY: bench-cliffs soak-differential
BENCHMARKS += bench-cliffs
bench-cliffs: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/cliffs.py

SOAKS += soak-differential
soak-differential: stage
	cd $(top_srcdir)/tests && $(TEST_ENVIRONMENT) TEST_SAMPLE=4000Hz TEST_STORMS=200 \
		$(PYTHON) -m pytest $(PYTEST_FLAGS) harmless/test_differential.py
