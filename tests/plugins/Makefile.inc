EXTRA_DIST += tests/plugins
