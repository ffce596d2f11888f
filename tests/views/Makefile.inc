EXTRA_DIST += tests/views
