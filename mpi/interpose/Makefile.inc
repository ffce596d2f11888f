mpi_libinstr_mpi_la_SOURCES += \
	mpi/interpose/asan.c \
	mpi/interpose/dlclose.c \
	mpi/interpose/io_calls.c \
	mpi/interpose/io_calls.h \
	mpi/interpose/io_posix.c \
	mpi/interpose/io_stdio.c \
	mpi/interpose/mpit.c \
	mpi/interpose/next.h \
	mpi/interpose/ompt.c \
	mpi/interpose/services.h \
	mpi/interpose/signals.c \
	mpi/interpose/signals.h \
	mpi/interpose/sleeps.c \
	mpi/interpose/threads.c
