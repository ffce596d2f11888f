EXTRA_DIST += tests/slurm

.PHONY: check-slurm
check-slurm: stage
	cd $(top_srcdir)/tests && $(TEST_ENVIRONMENT) $(PYTHON) -m pytest $(PYTEST_FLAGS) slurm/under_slurm.py
