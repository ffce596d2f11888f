/* File calls, which the preloaded layer interposes. */
#ifndef INSTR_SERVICE_IO_H
#define INSTR_SERVICE_IO_H

#include <instr/plugin.h>

#define INSTR_IO_SERVICE "instr.io.1"

struct instr_io_call {
    const char *function; /* a constant */
    uintptr_t return_address;
    int64_t file; /* from file_of */
    uint64_t ticks;
    int64_t bytes_read, bytes_written;
};

/* Any of these may run in one of the application's signal handlers, though never within itself. */
struct instr_io_observer {
    /* A cell for the file behind a descriptor, or for a failed open if that is negative. 0 for what
     * is not a file, whose calls are then left out. */
    int64_t (*file_of)(int fd);
    /* The descriptor is new or closed. On any thread, measured or not. */
    void (*forget)(int fd);
    /* Not for calls that MPI makes, since MPI-IO is counted as MPI; nor while paused. */
    void (*record)(const instr_thread *thread, const struct instr_io_call *call);
};

struct instr_io_service {
    /* There is one observer, so this displaces the io plugin. It must last as long as the process.
     */
    void (*observe)(const struct instr_io_observer *observer);
};

/* ---- MPI-IO, from instr 1.1 on ---- */

#define INSTR_MPI_IO_SERVICE "instr.mpi_io.1"

/* Neither may call MPI. */
struct instr_mpi_io_observer {
    /* A cell for a file that was opened or deleted, or for a failure if `path` is NULL. On any
     * thread, measured or not. */
    int64_t (*file_named)(const char *path);
    /* After each call, but not while paused. `file` is 0 if the opening was not seen. A
     * non-blocking call has the bytes that it asked for, and only the time to start them. */
    void (*record)(const instr_thread *thread, const struct instr_io_call *call);
};

struct instr_mpi_io_service {
    /* There is one observer, so this displaces the mpi plugin's. It must last likewise. */
    void (*observe)(const struct instr_mpi_io_observer *observer);
};

#endif
