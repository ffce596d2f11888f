# The command and the unit tests link the core directly, to reach what the library hides.
noinst_LTLIBRARIES += libinstr/libcore.la
libinstr_libcore_la_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS) -I$(top_builddir)/libinstr
libinstr_libcore_la_SHORTNAME = core
libinstr_libcore_la_LIBADD = plugins/libbuiltin.la
libinstr_libcore_la_SOURCES = \
	libinstr/include/instr/fp_state.h \
	libinstr/include/instr/layer.h \
	libinstr/include/instr/signal_service.h

lib_LTLIBRARIES += libinstr/libinstr.la
libinstr_libinstr_la_SOURCES =
libinstr_libinstr_la_LIBADD = libinstr/libcore.la
# Never unloaded: signal handlers and thread destructors point into it.
libinstr_libinstr_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,-z,now \
	-Wl,--version-script=$(top_srcdir)/libinstr/libinstr.map
EXTRA_libinstr_libinstr_la_DEPENDENCIES = libinstr/libinstr.map
EXTRA_DIST += libinstr/libinstr.map

pkgconfig_DATA += libinstr/instr.pc
pkginclude_HEADERS += \
	libinstr/include/instr/base.h \
	libinstr/include/instr/counters.h \
	libinstr/include/instr/instr.h \
	libinstr/include/instr/machine.h \
	libinstr/include/instr/plugin.h \
	libinstr/include/instr/plugin_mpi.h \
	libinstr/include/instr/service_counters.h \
	libinstr/include/instr/service_heap.h \
	libinstr/include/instr/service_io.h \
	libinstr/include/instr/service_mpi.h \
	libinstr/include/instr/service_mpit.h \
	libinstr/include/instr/service_openmp.h \
	libinstr/include/instr/service_sampling.h \
	libinstr/include/instr/service_trace.h

include libinstr/base/Makefile.inc
include libinstr/catalog/Makefile.inc
include libinstr/counters/Makefile.inc
include libinstr/events/Makefile.inc
include libinstr/journal/Makefile.inc
include libinstr/schema/Makefile.inc
include libinstr/session/Makefile.inc
include libinstr/signals/Makefile.inc
include libinstr/topology/Makefile.inc
include libinstr/unwind/Makefile.inc
include libinstr/util/Makefile.inc
