# Of libinstr, a plugin sees the public headers, and schema/ and util/ through the links that
# configure makes in plugins/include.
PLUGIN_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/libinstr/include -I$(top_builddir)/plugins/include \
	-I$(top_srcdir)/plugins
DISTCLEANFILES = plugins/include/schema plugins/include/util

# The default plugins are built into libinstr, which saves loading them and serves static links.
noinst_LTLIBRARIES += plugins/libbuiltin.la
plugins_libbuiltin_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libbuiltin_la_SHORTNAME = builtin
plugins_libbuiltin_la_SOURCES = plugins/common/file_tables.h plugins/common/mpi_cells.h

# The others are modules in $(plugindir).
PLUGIN_LINK = -module -avoid-version -shared -Wl,-z,now

include plugins/counters/Makefile.inc
include plugins/sampler/Makefile.inc
include plugins/mpi/Makefile.inc
include plugins/trace/Makefile.inc
include plugins/waits/Makefile.inc
include plugins/os/Makefile.inc
include plugins/python/Makefile.inc
include plugins/io/Makefile.inc
include plugins/heap/Makefile.inc
include plugins/energy/Makefile.inc
include plugins/network/Makefile.inc
include plugins/mpit/Makefile.inc
include plugins/openmp/Makefile.inc
include plugins/kokkos/Makefile.inc
