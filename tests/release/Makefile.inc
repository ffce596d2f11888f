EXTRA_DIST += tests/release

# Builds twice from scratch, and needs nothing built here: see docs/internals/testing.md.
.PHONY: check-release samples
check-release: dist
	cd $(top_srcdir)/tests && $(TEST_ENVIRONMENT) TEST_TARBALL='$(abs_top_builddir)/$(distdir).tar.gz' \
		$(PYTHON) -m pytest $(PYTEST_FLAGS) release/from_scratch.py

# How check-release keeps an installation from distcheck, which removes everything at its end.
installcheck-local:
	test -z '$(KEPT_DESTDIR)' || $(MAKE) install DESTDIR='$(KEPT_DESTDIR)'

FORMAT = 1
samples: stage
	$(TEST_ENVIRONMENT) $(top_srcdir)/tests/release/make-samples \
		$(top_srcdir)/tests/merge/stored/format-$(FORMAT)
