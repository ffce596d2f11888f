EXTRA_DIST += docs
include docs/man/library.inc

# The commands' pages are made from their --help texts, and from their lines in instr.1.
dist_man_MANS += docs/man/instr.1 docs/man/instr-merge-mpi.1
COMMANDS = diff doctor events export merge plugins report run scaling seal stat status trend
nodist_man1_MANS = $(COMMANDS:%=analysis/cli/instr-%.1)
CLEANFILES += $(nodist_man1_MANS)
analysis/cli/instr-%.1: docs/man/from_help.py docs/man/instr.1 analysis/instr$(EXEEXT)
	$(AM_V_GEN)$(PYTHON) -S $^ $* >$@.tmp && mv $@.tmp $@

completiondir = $(datadir)/bash-completion/completions
completion_DATA = docs/packaging/completions/instr

# A module's version is its file's name.
modulefiledir = $(datadir)/modulefiles/instr
modulefile_DATA = analysis/cli/$(VERSION)
CLEANFILES += $(modulefile_DATA)
$(modulefile_DATA): docs/packaging/modulefile.in config.status
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|%VERSION%|$(VERSION)|' -e 's|%bindir%|$(bindir)|' \
		-e 's|%libdir%|$(libdir)|' -e 's|%datadir%|$(datadir)|' -e 's|%mandir%|$(mandir)|' \
		$< >$@.tmp && mv $@.tmp $@

MANUAL_FOLDERS = examples guide images internals reference
MANUAL_FILES = $(patsubst $(top_srcdir)/docs/%,%,$(wildcard \
	$(addprefix $(top_srcdir)/docs/,*.md */*.md examples/*.c images/*.png)))

.PHONY: uninstall-manual
install-data-local:
	$(MKDIR_P) $(MANUAL_FOLDERS:%='$(DESTDIR)$(docdir)/%')
	@for file in $(MANUAL_FILES); do \
		$(INSTALL_DATA) $(top_srcdir)/docs/$$file '$(DESTDIR)$(docdir)'/$$file || exit 1; \
	done

uninstall-manual:
	rm -f $(MANUAL_FILES:%='$(DESTDIR)$(docdir)/%')
