lib_LTLIBRARIES += mpi/libinstr-mpi.la
mpi_libinstr_mpi_la_SHORTNAME = layer
mpi_libinstr_mpi_la_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/libinstr/include \
	-I$(top_srcdir)/mpi -I$(top_builddir)/mpi $(MPI_CPPFLAGS)
mpi_libinstr_mpi_la_SOURCES = \
	mpi/abi.c \
	mpi/abi.h \
	mpi/abi_mpich.h \
	mpi/abi_open_mpi.h \
	mpi/communicators.c \
	mpi/communicators.h \
	mpi/entry.h \
	mpi/epochs.c \
	mpi/epochs.h \
	mpi/files.c \
	mpi/files.h \
	mpi/flush_service.c \
	mpi/flush_service.h \
	mpi/forward.h \
	mpi/generated.h \
	mpi/handles.c \
	mpi/handles.h \
	mpi/invocation.h \
	mpi/invoke.c \
	mpi/launcher.c \
	mpi/launcher.h \
	mpi/library.c \
	mpi/library.h \
	mpi/lifecycle.c \
	mpi/lifecycle.h \
	mpi/measure.h \
	mpi/members.c \
	mpi/members.h \
	mpi/messages.h \
	mpi/modules.c \
	mpi/modules.h \
	mpi/neighbors.c \
	mpi/neighbors.h \
	mpi/numbering.c \
	mpi/numbering.h \
	mpi/objects.c \
	mpi/objects.h \
	mpi/other_tools.c \
	mpi/other_tools.h \
	mpi/records.h \
	mpi/requests.h \
	mpi/thread_state.c \
	mpi/thread_state.h \
	mpi/types.c \
	mpi/types.h \
	mpi/volume.c \
	mpi/volume.h \
	mpi/world.c \
	mpi/world.h \
	mpi/wrapper.h
nodist_mpi_libinstr_mpi_la_SOURCES = mpi/wrappers.c
# libinstr is named past libtool, which would put the configured prefix before $ORIGIN: a copy of
# the installation would then load the original's library.
mpi_libinstr_mpi_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,-z,now \
	-Wl,libinstr/.libs/libinstr.so -Wl,-rpath,'$$ORIGIN' \
	-Wl,--version-script=$(top_srcdir)/mpi/libinstr-mpi.map
EXTRA_mpi_libinstr_mpi_la_DEPENDENCIES = libinstr/libinstr.la mpi/libinstr-mpi.map
EXTRA_DIST += mpi/libinstr-mpi.map

MPI_GENERATOR_FILES = mpi/functions.txt mpi/generator/__init__.py mpi/generator/__main__.py \
	mpi/generator/emit.py mpi/generator/entries.py mpi/generator/probe.py mpi/generator/table.py
MPI_GENERATOR = PYTHONPATH='$(abs_top_srcdir)/mpi' $(PYTHON) -B -m generator \
	--table='$(abs_top_srcdir)/mpi/functions.txt' --objdump='$(OBJDUMP)' \
	--compiler='$(CC) $(CPPFLAGS) $(MPI_CPPFLAGS)' --link-flags='$(MPI_LIBS) $(LDFLAGS)'

mpi/wrappers.c: $(MPI_GENERATOR_FILES)
	$(AM_V_GEN)$(MKDIR_P) mpi && $(MPI_GENERATOR) >$@.tmp && mv $@.tmp $@

EXTRA_DIST += $(MPI_GENERATOR_FILES)
CLEANFILES += mpi/wrappers.c

pkgconfig_DATA += mpi/instr-mpi.pc

include mpi/interpose/Makefile.inc
