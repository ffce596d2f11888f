/* Describes one wrapper. The generator fills these from functions.txt. */
#ifndef INSTR_MPI_ENTRY_H
#define INSTR_MPI_ENTRY_H

#include "abi.h"

enum instr_mpi_family {
    FAMILY_PLAIN, /* moves no data */

    FAMILY_MESSAGE, /* sends, receives, or both */
    FAMILY_PROBE,
    FAMILY_MATCH, /* matched probe */
    FAMILY_MATCHED_RECEIVE,

    FAMILY_START,
    FAMILY_COMPLETE,
    FAMILY_INQUIRE, /* tests a request, and leaves it */
    FAMILY_FREE_REQUEST,

    FAMILY_BROADCAST,
    FAMILY_GATHER,
    FAMILY_SCATTER,
    FAMILY_ALLGATHER,
    FAMILY_ALLTOALL,
    FAMILY_REDUCE,
    FAMILY_ALLREDUCE,
    FAMILY_EXSCAN,
    FAMILY_REDUCE_SCATTER,
    FAMILY_NEIGHBOR_ALLGATHER,
    FAMILY_NEIGHBOR_ALLTOALL,

    FAMILY_TRANSFER, /* one-sided access or file write, of the size that its arguments say */
    FAMILY_ATOMIC,   /* one-sided access to one element */
    FAMILY_READ,     /* file read, of the size that its status says */

    FAMILY_FLUSH,
    FAMILY_LOCK,
    FAMILY_UNLOCK,
    FAMILY_BEGIN_EXPOSURE,
    FAMILY_END_EXPOSURE,
    FAMILY_BEGIN_ACCESS,
    FAMILY_END_ACCESS,

    FAMILY_DUPLICATE, /* makes a communicator, window or file with its parent's members */
    FAMILY_DERIVE,    /* all of the parent's members call it, and get other communicators */
    FAMILY_ASSEMBLE,  /* makes a communicator whose members need not share a parent */
    FAMILY_FREE,
    FAMILY_RENAME,
    FAMILY_FREE_TYPE,

    /* From here on they steer the measurement instead of being measured. */
    FAMILY_INIT,
    FAMILY_FINALIZE,
    FAMILY_SESSION_INIT,
    FAMILY_SESSION_FINALIZE,
    FAMILY_ABORT,
    FAMILY_PCONTROL,
};

/* What an argument means. Counts and types describe what goes out, unless marked IN. */
enum instr_mpi_role {
    ROLE_BUFFER, /* the one that may be MPI_IN_PLACE */
    ROLE_COUNT,
    ROLE_COUNTS,
    ROLE_TYPE,
    ROLE_TYPES,
    ROLE_IN_COUNT,
    ROLE_IN_COUNTS,
    ROLE_IN_TYPE,
    ROLE_IN_TYPES,
    ROLE_PARTITIONS,
    ROLE_OP,
    ROLE_GROUP,
    ROLE_LOCK_TYPE,
    ROLE_PEER, /* destination or target */
    ROLE_TAG,
    ROLE_SOURCE,
    ROLE_SOURCE_TAG,
    ROLE_ROOT,
    ROLE_OBJECT, /* the communicator, window or file that the call works on */
    ROLE_MADE,
    ROLE_FREED,
    ROLE_SESSION,
    ROLE_MESSAGE,
    ROLE_REQUEST,  /* a new one */
    ROLE_REQUESTS, /* existing ones: LENGTH of them, or one */
    ROLE_INQUIRED, /* an existing one, by value */
    ROLE_LENGTH,
    ROLE_FLAG,
    ROLE_INDEX,
    ROLE_DONE, /* how many INDEXES there are */
    ROLE_INDEXES,
    ROLE_STATUS,
    ROLE_STATUSES,
    ROLE_LEVEL,
    ROLE_PATH,  /* a file's name, and the call's only string */
    ROLE_ERROR, /* Fortran's ierror */
    ROLES
};

enum instr_mpi_entry_flags {
    ENTRY_NUMBERED = 1,
    ENTRY_PERSISTENT = 2,
    ENTRY_SILENT = 4,
    ENTRY_LARGE = 8, /* counts are MPI_Count */
};

/* Without pointers, so that loading the library relocates none of these. */
struct instr_mpi_entry {
    uint16_t stub;     /* into instr_mpi_next */
    uint16_t function; /* into instr_mpi_function_names */
    uint8_t family, kind, binding, flags, arity;
    uint8_t blocking_kind;   /* that of its blocking form */
    uint8_t object, made;    /* the handle kinds of ROLE_OBJECT or ROLE_FREED, and of ROLE_MADE */
    uint8_t position[ROLES]; /* from 1; 0 if the function has no such argument */
};

#endif
