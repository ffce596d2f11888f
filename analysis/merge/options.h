#ifndef INSTR_MERGE_OPTIONS_H
#define INSTR_MERGE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct profile;

/* How a run becomes a profile. All zeros are the defaults. */
struct profile_options {
    int jobs;                    /* worker processes; 0 for one a core */
    const char *const *binaries; /* NULL-ended: files and folders in which to seek moved binaries */
    int64_t log_rows;            /* the most rows that a log keeps over all ranks; 0: the default */
    bool mpi_internals;          /* keep the MPI library's own frames below each MPI function */
    bool quiet;                  /* no progress, and no word on which run was chosen */
    const char *const *only;     /* NULL-ended: a merge on the fly needs only these tables */
    const char *const *other_parts; /* NULL-ended: more folders or files of the same run */
    /* Adds the derived tables. With it, a merge on the fly is cached for the next command. */
    int (*derive)(struct profile *merged);
};

#endif
