/* MPI calls as plugins see them: plain integers, no mpi.h. Include <instr/plugin.h> instead.
 * The host owns these structures and may add members at their ends, except to instr_mpi_message. */
#ifndef INSTR_PLUGIN_MPI_H
#define INSTR_PLUGIN_MPI_H

#include <stdint.h>

/* Ranks are ranks in MPI_COMM_WORLD, or one of these. */
enum {
    INSTR_MPI_NO_PEER = -1,  /* the call has none, or it is MPI_PROC_NULL */
    INSTR_MPI_ANY_PEER = -2, /* MPI_ANY_SOURCE, not yet matched */
    INSTR_MPI_FOREIGN = -3,  /* a process of another world */
};
enum { INSTR_MPI_NO_TAG = -1, INSTR_MPI_ANY_TAG = -2 };

/* Whom a call can wait for. Treat a value that you do not know as INSTR_MPI_OTHER. */
enum instr_mpi_kind {
    INSTR_MPI_OTHER,
    INSTR_MPI_SEND,       /* blocking send */
    INSTR_MPI_RECEIVE,    /* blocking receive, send-receive or probe */
    INSTR_MPI_POST,       /* starts a non-blocking or persistent operation */
    INSTR_MPI_WAIT,       /* blocks until requests complete */
    INSTR_MPI_POLL,       /* tests or probes without blocking */
    INSTR_MPI_ALL_TO_ALL, /* blocking collective that none leaves before all have come */
    INSTR_MPI_ONE_TO_ALL, /* blocking collective in which the others wait for the root */
    INSTR_MPI_ALL_TO_ONE, /* blocking collective in which the root waits for the others */
    INSTR_MPI_COLLECTIVE, /* any other blocking collective: scans, neighbourhoods */
    INSTR_MPI_ONE_SIDED,
    INSTR_MPI_FILE_IO,
};

/* A communicator, or the processes of a window or file. The memory stays valid for the rest of the
 * process, but may describe another one after this one is freed: remember `id`, not the address. */
typedef struct instr_mpi_comm {
    int64_t id;   /* positive, and the same on every member */
    int32_t size; /* processes that take part in its collectives */
    int32_t rank; /* this process's rank in it */
} instr_mpi_comm;

/* A point-to-point message; MPI_PROC_NULL and cancelled receives make none. A non-blocking file
 * read completes as a message from INSTR_MPI_NO_PEER. Plugins index an array of these, so it never
 * grows. */
typedef struct instr_mpi_message {
    const instr_mpi_comm *comm;
    uintptr_t site; /* return address of the call that posted it */
    int64_t bytes;
    int32_t function; /* the call that posted it */
    int32_t peer;
    int32_t tag;
    int32_t received; /* 1 if it came in, 0 if it went out */
} instr_mpi_message;

typedef struct instr_mpi_call {
    uint64_t sequence;   /* MPI calls that this thread made before this one */
    uint64_t start, end; /* in the host's ticks */
    uintptr_t site;      /* return address in the caller */
    int32_t function;    /* see instr_host.mpi_function_name; 0 while no call is open */
    int32_t kind;        /* an instr_mpi_kind */
    int32_t peer;        /* the other side, or the root */
    int32_t tag;
    const instr_mpi_comm *comm; /* or NULL */
    uint64_t collective; /* a collective's number on `comm`, from 1 and alike on all ranks; or 0 */
    int64_t bytes_sent, bytes_received;
    const instr_mpi_message *messages; /* sent by this call, or received in it */
    int32_t message_count;
    int32_t error; /* what MPI returned */
} instr_mpi_call;

#endif
