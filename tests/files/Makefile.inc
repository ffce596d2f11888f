EXTRA_DIST += tests/files
