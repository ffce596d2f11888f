ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/libinstr/include -I$(top_srcdir)/libinstr \
	-DLIB_TO_BIN='"$(LIB_TO_BIN)"' -DBIN_TO_LIB='"$(BIN_TO_LIB)"' \
	-DINSTALLED_LIBDIR='"$(libdir)"'
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(WARNINGS)

plugindir = $(libdir)/instr
pkgconfigdir = $(libdir)/pkgconfig

# Each folder's fragment adds to these.
bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
plugin_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_LIBRARIES =
pkginclude_HEADERS =
pkgconfig_DATA =
dist_pkgdata_DATA =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = autogen.sh quickstart CHANGELOG.md LICENSE .ci .clang-format .clang-tidy .flake8
UNIT_TESTS =
BENCHMARKS =
FUZZERS =
SOAKS =
THREADED_TESTS =

include libinstr/Makefile.inc
include plugins/Makefile.inc
include mpi/Makefile.inc
include analysis/Makefile.inc
include tests/Makefile.inc
include tests/release/Makefile.inc
include docs/Makefile.inc

CLEANFILES += $(EXTRA_PROGRAMS)

# Plugins are opened by their .so alone. Without their .la files libtool cannot uninstall them.
PLUGIN_NAMES = $(basename $(notdir $(plugin_LTLIBRARIES)))
install-data-hook:
	cd '$(DESTDIR)$(plugindir)' && rm -f $(PLUGIN_NAMES:=.la)

uninstall-hook: uninstall-manual
	for name in $(PLUGIN_NAMES); do rm -f '$(DESTDIR)$(plugindir)'/$$name.so; done
	for folder in '$(plugindir)' '$(pkgincludedir)' '$(pythonmoduledir)' \
		'$(pkgdatadir)' '$(modulefiledir)' \
		$(MANUAL_FOLDERS:%='$(docdir)/%') '$(docdir)'; do \
		rmdir '$(DESTDIR)'"$$folder" 2>/dev/null || true; \
	done

# EXTRA_DIST names whole folders, which also hold what builds and tests have left there.
dist-hook:
	chmod -R u+w '$(distdir)'
	cd '$(distdir)' && rm -f $(check_PROGRAMS) $(CLEANFILES) && find . \( -name __pycache__ \
		-o -name .mypy_cache -o -name .deps -o -name .libs -o -name .dirstamp -o -name '*.o' \
		-o -name '*.lo' -o -name '*~' -o -name instr-results \) -prune -exec rm -rf {} +
