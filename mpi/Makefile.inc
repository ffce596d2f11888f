MPI_LAYER_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/libinstr/include -I$(top_srcdir)/libinstr \
	-I$(top_srcdir)/mpi

lib_LTLIBRARIES += mpi/libinstr-mpi.la
mpi_libinstr_mpi_la_SHORTNAME = preload
mpi_libinstr_mpi_la_CPPFLAGS = $(MPI_LAYER_CPPFLAGS)
mpi_libinstr_mpi_la_SOURCES = \
	mpi/absent.c \
	mpi/absent.h \
	mpi/dispatch.c \
	mpi/dispatch.h \
	mpi/generated.h \
	mpi/launcher.c \
	mpi/launcher.h \
	mpi/library.c \
	mpi/library.h \
	mpi/modules.c \
	mpi/modules.h \
	mpi/other_tools.c \
	mpi/other_tools.h \
	mpi/stubs.h
nodist_mpi_libinstr_mpi_la_SOURCES = mpi/stubs.c
mpi_libinstr_mpi_la_LIBADD =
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
	--compiler='$(CC) $(CPPFLAGS)' $(foreach family,$(MPI_FAMILIES), \
	--mpi='$(family):$(MPI_CPPFLAGS_$(family)):$(MPI_LIBS_$(family)) $(LDFLAGS)')
MPI_WRAPPERS = mpi/wrappers_open_mpi.c mpi/wrappers_mpich.c mpi/wrappers_standard.c

mpi/stubs.c: $(MPI_GENERATOR_FILES) config.status
	$(AM_V_GEN)$(MKDIR_P) mpi && $(MPI_GENERATOR) --output=mpi
$(MPI_WRAPPERS): mpi/stubs.c
	@test -f $@

EXTRA_DIST += $(MPI_GENERATOR_FILES)
CLEANFILES += mpi/stubs.c $(MPI_WRAPPERS)

pkgconfig_DATA += mpi/instr-mpi.pc

include mpi/layer/Makefile.inc
include mpi/interpose/Makefile.inc
