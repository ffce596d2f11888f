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
EXTRA_DIST = autogen.sh quickstart LICENSE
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
include docs/Makefile.inc
