MPI_LAYER_FILES = \
	mpi/layer/abi.c \
	mpi/layer/abi.h \
	mpi/layer/abi_mpich.h \
	mpi/layer/abi_open_mpi.h \
	mpi/layer/abi_standard.h \
	mpi/layer/communicators.c \
	mpi/layer/communicators.h \
	mpi/layer/entry.h \
	mpi/layer/epochs.c \
	mpi/layer/epochs.h \
	mpi/layer/files.c \
	mpi/layer/files.h \
	mpi/layer/flush_service.c \
	mpi/layer/flush_service.h \
	mpi/layer/forward.h \
	mpi/layer/handles.c \
	mpi/layer/handles.h \
	mpi/layer/invocation.h \
	mpi/layer/invoke.c \
	mpi/layer/lifecycle.c \
	mpi/layer/lifecycle.h \
	mpi/layer/measure.h \
	mpi/layer/members.c \
	mpi/layer/members.h \
	mpi/layer/messages.h \
	mpi/layer/mpit.c \
	mpi/layer/mpit.h \
	mpi/layer/names.h \
	mpi/layer/neighbors.c \
	mpi/layer/neighbors.h \
	mpi/layer/numbering.c \
	mpi/layer/numbering.h \
	mpi/layer/objects.c \
	mpi/layer/objects.h \
	mpi/layer/records.h \
	mpi/layer/requests.h \
	mpi/layer/sentinels.h \
	mpi/layer/thread_state.c \
	mpi/layer/thread_state.h \
	mpi/layer/types.c \
	mpi/layer/types.h \
	mpi/layer/volume.c \
	mpi/layer/volume.h \
	mpi/layer/world.c \
	mpi/layer/world.h \
	mpi/layer/wrapper.h

mpi_libopen_mpi_la_SHORTNAME = open_mpi
if HAVE_OPEN_MPI
noinst_LTLIBRARIES += mpi/libopen_mpi.la
mpi_libinstr_mpi_la_LIBADD += mpi/libopen_mpi.la
mpi_libopen_mpi_la_CPPFLAGS = $(MPI_LAYER_CPPFLAGS) $(MPI_CPPFLAGS_open_mpi)
mpi_libopen_mpi_la_SOURCES = $(MPI_LAYER_FILES) mpi/layer/abi_open_mpi.c
nodist_mpi_libopen_mpi_la_SOURCES = mpi/wrappers_open_mpi.c
endif

mpi_libmpich_la_SHORTNAME = mpich
if HAVE_MPICH
noinst_LTLIBRARIES += mpi/libmpich.la
mpi_libinstr_mpi_la_LIBADD += mpi/libmpich.la
mpi_libmpich_la_CPPFLAGS = $(MPI_LAYER_CPPFLAGS) $(MPI_CPPFLAGS_mpich)
mpi_libmpich_la_SOURCES = $(MPI_LAYER_FILES) mpi/layer/abi_mpich.c
nodist_mpi_libmpich_la_SOURCES = mpi/wrappers_mpich.c
endif

mpi_libstandard_la_SHORTNAME = standard
if HAVE_STANDARD
noinst_LTLIBRARIES += mpi/libstandard.la
mpi_libinstr_mpi_la_LIBADD += mpi/libstandard.la
mpi_libstandard_la_CPPFLAGS = $(MPI_LAYER_CPPFLAGS) $(MPI_CPPFLAGS_standard)
mpi_libstandard_la_SOURCES = $(MPI_LAYER_FILES) mpi/layer/abi_standard.c
nodist_mpi_libstandard_la_SOURCES = mpi/wrappers_standard.c
endif
