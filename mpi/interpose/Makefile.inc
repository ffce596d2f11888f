mpi_libinstr_mpi_la_SOURCES += \
	mpi/interpose/asan.c \
	mpi/interpose/dlclose.c \
	mpi/interpose/io_calls.c \
	mpi/interpose/io_calls.h \
	mpi/interpose/io_posix.c \
	mpi/interpose/io_stdio.c \
	mpi/interpose/next.h \
	mpi/interpose/ompt.c \
	mpi/interpose/services.h \
	mpi/interpose/signals.c \
	mpi/interpose/signals.h \
	mpi/interpose/sleeps.c \
	mpi/interpose/syscall.c \
	mpi/interpose/threads.c

lib_LTLIBRARIES += mpi/libinstr-heap.la
mpi_libinstr_heap_la_SOURCES = mpi/interpose/heap.c mpi/modules.c
mpi_libinstr_heap_la_SHORTNAME = heap
mpi_libinstr_heap_la_CPPFLAGS = $(MPI_LAYER_CPPFLAGS)
# It is only ever preloaded. operator new throws through it.
mpi_libinstr_heap_la_CFLAGS = $(AM_CFLAGS) -fexceptions
mpi_libinstr_heap_la_LDFLAGS = -avoid-version -shared -Wl,-z,nodelete -Wl,-z,now
