/* MPI calls as plugins see them: plain integers, no mpi.h. Include <instr/plugin.h> instead.
 * The host owns these structures and may add members at their ends, except to those that
 * come in arrays: instr_mpi_message and instr_mpi_record. */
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

/* ---- Records, from instr 1.1 on ---- */

/* Treat a value that you do not know as INSTR_OP_NONE. */
enum instr_mpi_operation {
    INSTR_OP_NONE, /* no other rank takes part, or it is not known which */

    /* Both ends of a message have the same `comm`, `tag` and `number`. */
    INSTR_OP_SEND,
    INSTR_OP_RECEIVE, /* from INSTR_MPI_NO_PEER for a non-blocking file read */
    INSTR_OP_PROBE,   /* saw a message or a notice, and left it there */
    /* The notices that open and close an epoch of MPI_Win_post and MPI_Win_start, likewise. */
    INSTR_OP_NOTIFY,
    INSTR_OP_NOTIFIED,

    /* All members of a collective have the same `comm`, `tag` and `number`. `peer` is its root. */
    INSTR_OP_ALL_TO_ALL,
    INSTR_OP_ONE_TO_ALL,
    INSTR_OP_ALL_TO_ONE,
    INSTR_OP_NEIGHBORS,
    INSTR_OP_COLLECTIVE,

    /* On the window `comm`. `peer` is the target, or INSTR_MPI_NO_PEER for all. */
    INSTR_OP_ACCESS,
    INSTR_OP_FLUSH,
    INSTR_OP_LOCK, /* `tag` is 1 if it is exclusive */
    INSTR_OP_UNLOCK,

    /* Notes on the thread. The first three give the `time` that it spent off its CPU between
     * `start` and `end`, which are those of the call or of the time before it. */
    INSTR_OP_BLOCKED, /* some of which it may have been preempted */
    INSTR_OP_PREEMPTED,
    INSTR_OP_SUSPENDED,
    INSTR_OP_RESUMED, /* its measurement began at `start`, or a pause ended */
    INSTR_OP_PATH,    /* the call was sampled: it has `stack`, and stands for `weight` calls */
};

enum instr_mpi_record_flags {
    INSTR_RECORD_CALL = 1,      /* the call itself, which may hold one of its operations */
    INSTR_RECORD_POSTS = 2,     /* the operation began in this call */
    INSTR_RECORD_COMPLETES = 4, /* the operation ended in this call */
};

/* The tags of notices. */
enum { INSTR_MPI_OPENING_TAG = -3, INSTR_MPI_CLOSING_TAG = -4 };

#define INSTR_PATH_WEIGHT_ONE 1024

/* A call gives a record for each note and further operation, and last one for itself. A receive has
 * no record until it completes. Bytes are in one record only. */
typedef struct instr_mpi_record {
    /* In the host's ticks. For a further operation: when it was posted if it is a receive, and when
     * the call that reports it began. */
    uint64_t start, end;
    uintptr_t site; /* with `function`: the call, or the one that posted the operation */
    int64_t comm;   /* an id, or 0 */
    __extension__ union {
        int64_t bytes_sent, time, stack;
    };
    __extension__ union {
        int64_t bytes_received, weight;
    };
    int32_t peer, tag;
    uint32_t number; /* 0 if it could not be counted */
    int32_t members; /* of a collective */
    uint16_t function;
    uint16_t sequence; /* the low bits of the call's */
    uint8_t kind;      /* the call's instr_mpi_kind */
    uint8_t operation; /* an instr_mpi_operation */
    uint8_t flags;
    uint8_t reserved;
} instr_mpi_record;

/* A batch is never longer. */
#define INSTR_MPI_BATCH 256

#endif
