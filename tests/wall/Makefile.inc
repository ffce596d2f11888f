EXTRA_DIST += tests/wall

.PHONY: check-kernel-time
check-kernel-time: stage
	$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/kernel_time.py
