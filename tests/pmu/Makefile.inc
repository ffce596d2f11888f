EXTRA_DIST += tests/pmu

# Real cycle and instruction counters on any machine: see docs/internals/testing.md.
.PHONY: check-pmu
check-pmu: stage
	cd $(top_srcdir)/tests && $(TEST_ENVIRONMENT) $(PYTHON) -m pytest $(PYTEST_FLAGS) pmu/in_guest.py

clean-local: clean-pmu
.PHONY: clean-pmu
clean-pmu:
	rm -rf arm64
