# The default plugins are built into libinstr, which saves loading them and serves static links.
# The others are modules in $(plugindir).
libinstr_libcore_la_SOURCES += plugins/builtin.c plugins/builtin.h plugins/common/cpu_clocks.h \
	plugins/common/mpi_cells.h libinstr/schema/schema.h libinstr/schema/waits.h
PLUGIN_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/libinstr/include -I$(top_srcdir)/plugins
PLUGIN_LINK = -module -avoid-version -shared -Wl,-z,now

include plugins/counters/Makefile.inc
include plugins/sampler/Makefile.inc
include plugins/mpi/Makefile.inc
include plugins/waits/Makefile.inc
include plugins/os/Makefile.inc
include plugins/io/Makefile.inc
include plugins/energy/Makefile.inc
include plugins/network/Makefile.inc
include plugins/mpit/Makefile.inc
include plugins/openmp/Makefile.inc
include plugins/kokkos/Makefile.inc
