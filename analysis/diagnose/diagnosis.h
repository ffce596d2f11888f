/* What to fix in a run: findings, efficiencies, and how much of the time in MPI was waiting.
 * docs/internals/diagnosis.md explains the method. Times are nanoseconds, summed over the ranks
 * concerned. */
#ifndef INSTR_DIAGNOSE_DIAGNOSIS_H
#define INSTR_DIAGNOSE_DIAGNOSIS_H

#include "diagnose/rank_list.h"
#include "store/table.h"

#include <instr/base.h>
#include <stddef.h>
#include <stdint.h>

struct profile;

/* An estimate of the part of some MPI time that went on waiting for other ranks. */
struct waiting {
    int64_t ns;        /* INSTR_NOT_MEASURED where it is not known */
    int64_t instances; /* calls that were compared with those of other ranks */
    int64_t examined;  /* the time of the calls that it covers; the rest may hide more waiting */
    int64_t polling;   /* between the tests of loops that only wait, which counts as MPI time */
};

#define WAITING_NOT_MEASURED ((struct waiting){INSTR_NOT_MEASURED, 0, 0, 0})

/* The part of that MPI time which is known neither as waiting nor as transfer. */
static inline int64_t waiting_unsplit(struct waiting waiting, int64_t mpi_ns)
{
    if (!cell_is_known(mpi_ns))
        return INSTR_NOT_MEASURED;
    return mpi_ns > waiting.examined ? mpi_ns - waiting.examined : 0;
}

/* POP efficiencies from 0 to 1, or NAN where not measured. */
struct efficiency {
    double parallel, load_balance, communication;
};

struct region_efficiency {
    const char *path; /* as in core/regions */
    struct efficiency efficiency;
};

/* A place in the program's own code that leads to an MPI call. Unknown parts are NULL or 0. */
struct call_site {
    const char *mpi_function, *caller, *file;
    int line;
    int64_t address; /* of the MPI call itself, as a cell */
};

/* The part of a report that bears a finding out. Profiles store these numbers. */
enum evidence {
    EVIDENCE_SITE,      /* the row of `site` among the MPI sites */
    EVIDENCE_SIZES,     /* the message sizes of `site` */
    EVIDENCE_FUNCTION,  /* `function` and its spread over the ranks */
    EVIDENCE_RANKS,     /* the ranks side by side */
    EVIDENCE_PLACEMENT, /* the ranks on their cores */
    EVIDENCE_OPEN_CALLS,
    EVIDENCE_QUALITY,
    EVIDENCE_LOSSES,
    EVIDENCE_PARALLEL_REGIONS,
    EVIDENCE_MEMORY,
    EVIDENCE_COUNT
};

/* A row of the account. */
struct loss {
    const char *kind;
    int64_t cost_ns;
    struct rank_list ranks; /* that caused it */
    const char *function;   /* or NULL */
    struct call_site site;  /* where it was first lost; mpi_function is NULL if nowhere special */
};

/* report/wording.c shows what each variant has as its subject and figures. Texts are pooled. */
struct finding {
    const char *kind;                     /* "late_arrival", "placement", ... */
    const char *variant;                  /* "" for a finding that has only `text` */
    const char *text, *subject, *pinning; /* each may be NULL */
    double figures[3];
    int64_t cost_ns, saving_ns; /* INSTR_NOT_MEASURED if unknown */
    struct rank_list ranks;     /* for lateness, those that began it */
    const char *function;       /* the cause; or NULL */
    const char *file;           /* the source line to look at first; or NULL and 0 */
    int line;
    struct call_site site; /* where the time was lost; mpi_function is NULL if nowhere special */
    enum evidence evidence;
};

struct diagnosis {
    struct finding *findings; /* costliest first, and those without a price last */
    size_t finding_count;
    struct loss *losses; /* costliest first */
    size_t loss_count;

    struct efficiency efficiency;
    struct region_efficiency *regions;
    size_t region_count;

    bool is_exact;             /* waiting is summed over every call of a whole trace */
    const char *trace_problem; /* why it is not, though the run was traced; or NULL */

    struct waiting waiting;     /* of the whole run */
    struct waiting *rank_waits; /* indexed by rank, one for each rank of the run */
    size_t rank_count;

    struct site_waits *site_waits; /* read with diagnosis_site_waiting */
};

/* Returns 0 or a negative instr_error. Tables that the run lacks only leave things not measured.
 * The result borrows names from the profile, so destroy it first. */
int diagnosis_create(struct profile *profile, struct diagnosis **diagnosis);
void diagnosis_destroy(struct diagnosis *diagnosis);

#define DIAGNOSIS_ALL_RANKS (-1)

/* The waiting in a row of mpi/sites, given its `function` and `site` cells as the profile has
 * them, summed over threads. For one rank, it reads that rank's rows. */
struct waiting diagnosis_site_waiting(const struct diagnosis *diagnosis, int64_t function,
                                      int64_t site, int rank);

/* NANs for a path that no rank entered. */
struct efficiency diagnosis_region_efficiency(const struct diagnosis *diagnosis, const char *path);

#endif
