/* What a call path was doing for the program, as far as the names of its library frames tell. */
#ifndef INSTR_DIAGNOSE_ACCOUNT_PURPOSES_H
#define INSTR_DIAGNOSE_ACCOUNT_PURPOSES_H

#include "profile/profile.h"

enum purpose {
    PURPOSE_WORK,    /* which enters the kernel only by a page fault */
    PURPOSE_HEAP,    /* malloc gets memory from the kernel, or gives it back */
    PURPOSE_MAPPING, /* the program does that itself, perhaps with a file */
    PURPOSE_SYSTEM,  /* any other call of the C library */
    PURPOSE_FOREIGN, /* in MPI, OpenMP or instr, or unknown */
    PURPOSE_TRANSFER,
    PURPOSE_FORMATTING,
    PURPOSE_SYNC,
    PURPOSE_METADATA, /* opening, closing and looking up files */
    PURPOSE_COUNT
};

static inline bool is_file_access(enum purpose purpose)
{
    return purpose >= PURPOSE_TRANSFER;
}

struct stack_purpose {
    enum purpose purpose;
    const struct profile_frame *caller; /* the innermost of the program's own, or NULL */
};

/* By stack. The caller frees it. */
struct stack_purpose *purposes_of_stacks(const struct profile_code *code);

#endif
