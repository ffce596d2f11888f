mpi_libinstr_mpi_la_SOURCES += mpi/interpose/threads.c
mpi_libinstr_mpi_la_SOURCES += mpi/interpose/dlclose.c mpi/interpose/next.h
mpi_libinstr_mpi_la_SOURCES += mpi/interpose/signals.c
mpi_libinstr_mpi_la_SOURCES += mpi/interpose/services.h mpi/interpose/mpit.c mpi/interpose/ompt.c \
	mpi/interpose/io_calls.c mpi/interpose/io_calls.h \
	mpi/interpose/io_posix.c mpi/interpose/io_stdio.c
