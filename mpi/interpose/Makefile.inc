mpi_libinstr_mpi_la_SOURCES += mpi/interpose/threads.c
mpi_libinstr_mpi_la_SOURCES += mpi/interpose/dlclose.c
mpi_libinstr_mpi_la_SOURCES += mpi/interpose/signals.c
