EXTRA_DIST += tests/memory
