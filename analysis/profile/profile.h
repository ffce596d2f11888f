/* How every command reads a run. docs/reference/file-formats.md describes the tables.
 *
 * Everything is read when first asked for. What is returned as const belongs to the profile and
 * lives until profile_close; the rest is the caller's to destroy. Texts are never NULL unless said.
 * Times are nanoseconds, and any int64_t figure may be INSTR_NOT_MEASURED. */
#ifndef INSTR_PROFILE_PROFILE_H
#define INSTR_PROFILE_PROFILE_H

#include "merge/markers.h"
#include "merge/options.h"
#include "store/summary.h"

typedef struct profile profile;

/* For a rank or a thread. */
#define PROFILE_ALL (-1)

/* ---- Opening ---- */

/* PATH is a merged profile, a run folder, a rank file, a journal, or an output folder (its newest
 * run, named on stderr); NULL is "instr-results". All but the first are merged on the fly, without
 * writing there. `options` may be NULL. Returns 0, or an instr_error with instr_last_error set. */
int profile_open(const char *path, const struct profile_options *options, profile **opened);
void profile_close(profile *self);

/* Merges a run, through `pool` unless that is NULL, into a file that profile_commit then completes
 * under the name `output`. Until then it is an open profile like any other. */
struct worker_pool;
int profile_merge(const char *path, const struct profile_options *options, struct worker_pool *pool,
                  const char *output, profile **merged);

/* Closes the profile, even on failure. */
int profile_commit(profile *self);

/* NULL, or why a read has failed since opening (a damaged file). Such a read gives NULL, as for an
 * absent table, so check this once at the end and fail the command. */
const char *profile_failure(const profile *self);

/* ---- The run and its ranks ---- */

struct profile_rank {
    /* Measured: "finished", "aborted", "exited", "killed", "truncated", or "running" (a journal
     * that is still being written). Not measured: "missing" or "damaged". */
    const char *state;
    const char *reason; /* why it is not measured, naming the file; else "" */
    const char *host;
    bool measured;
    bool torn; /* its journal's last, unfinished flush was dropped */
    int64_t pid, start_unix_ns;
    int64_t wall, paused; /* to its last flush; `paused` is part of `wall` */
    int64_t mpi_time;     /* in MPI calls, summed over its threads */
    int64_t samples;      /* of all events and threads */
    int64_t threads;
    int64_t lost; /* rows dropped or folded, in all its tables */
};

struct profile_run {
    const char *path;   /* what was opened: for an output folder, the run chosen */
    const char **parts; /* NULL-ended: the same, or each part of a run that lies in several */
    const char *key;    /* alike on all ranks of one launch */
    int ranks, ranks_measured, hosts;
    bool complete;                   /* every rank is measured and "finished" */
    bool is_stored;                  /* `path` is a merged profile */
    bool running;                    /* some rank was "running" when it was read */
    int64_t start_unix_ns, wall;     /* the earliest start; the longest rank */
    const struct profile_rank *rank; /* `ranks` of them, by world rank */
};

const struct profile_run *profile_run(const profile *self);

/* A value of core/info, such as "command", from the lowest rank that has it; "" if none has. */
const char *profile_info(profile *self, const char *key);

/* Of the measured ranks, in the order of each one's first. */
struct profile_programs {
    size_t count;
    struct profile_program {
        const char *name;    /* of its file or Python script; "a/model" beside "b/model" */
        const char *command; /* its first rank's */
        int *ranks;
        size_t rank_count;
    } * all;
};

const struct profile_programs *profile_programs(profile *self);

/* ---- Tables, as the ranks recorded them ----
 * Each has a first column "rank", and its rows come in rank order. STRING cells are pool ids,
 * ADDRESS cells index profile_code.locations and STACK cells profile_code.stacks. Addresses on one
 * source line get the same cell, so a key may repeat within a rank: add such rows up. A per-node
 * table has the rows of one rank of each host. The merge adds:
 *   profile/activity  rank, start, end, compute, mpi: sampled time in slices of a rank's run
 *   profile/problems  kind ("file" or "binary"), subject, reason: no rank column; read it whole
 */

/* The recorded and the derived tables (all but "profile/..."), sorted, NULL-ended. */
const char *const *profile_table_names(profile *self);

/* Columns, scope, kept_level and lost over all ranks, without reading a row. NULL if absent. */
const struct table *profile_schema(profile *self, const char *name);
int64_t profile_row_count(profile *self, const char *name);

/* The rows of all ranks, cached. For tables with many rows a rank, use one of the next two. */
const struct table *profile_table(profile *self, const char *name);

/* One rank's rows, with its own kept_level and lost. NULL if that rank has no such table. Cheap in
 * rising rank order. Free with table_destroy. */
struct table *profile_rank_table(profile *self, const char *name, int rank);

/* Calls `visit` with each rank's rows in turn, until it returns other than 0, which is returned. */
typedef int (*profile_visitor)(const struct table *rows, int rank, void *user);
int profile_each_rank(profile *self, const char *name, profile_visitor visit, void *user);

/* ---- Summaries: a keyed table merged over threads and ranks (see store/summary.h) ---- */

/* Stored by the merge, so cheap at any size. NULL for a log or an absent table. Two more exist:
 *   profile/functions  event, function (index into profile_code.functions); self, total (weights)
 *   profile/nodes      event, node (index into profile_code.nodes); self, total */
const struct summary *profile_summary(profile *self, const char *name);

/* The same, without reading the spreads. */
const struct table *profile_totals(profile *self, const char *name);

/* Computed from the ranks' rows: grouped by the NULL-ended `keys` (NULL: as profile_summary; they
 * may include "rank" and "thread"), for one rank and thread or PROFILE_ALL. */
struct summary *profile_regroup(profile *self, const char *name, const char *const *keys, int rank,
                                int thread);

/* ---- Code. In every array, entry 0 is "none" (or the root), and a parent precedes its children.
 */

struct profile_module {
    const char *path, *name, *build_id; /* `name` is the path's last part */
    const char *problem; /* why it has no names ("rebuilt since the run"...), or "" */
    bool is_program;
    int64_t stripped;      /* 1 or 0; not measured if its file was not read */
    const char *real_path; /* without symbolic links, if the merge could tell; else `path` */
};

enum profile_function_kind {
    PROFILE_NAMED,
    PROFILE_UNNAMED, /* stripped or unavailable code: "libfoo.so+0x1230" */
    PROFILE_MPI,     /* "MPI_Send": takes the samples inside that call, in place of MPI's frames */
    PROFILE_MARKER,  /* no code: see merge/markers.h */
};

struct profile_function {
    const char *name;   /* demangled, with C++ parameters */
    const char *symbol; /* as the linker has it, or "" */
    const char *file;   /* where it is defined, or "" */
    int line;           /* 0 if unknown, here and below */
    uint32_t module;
    enum profile_function_kind kind;
};

struct profile_frame {
    uint32_t function;
    int line;
    const char *file;
};

/* An instruction. frames[0] is the innermost inlined function, and so a call site's caller, file
 * and line; the last frame is the real function. There is always one, even in location 0. */
struct profile_location {
    uint32_t module;
    uint64_t address; /* as the module's ELF file has it; a caller's is inside its call */
    size_t frame_count;
    const struct profile_frame *frames;
};

/* A call path by address, for exports and source lines. */
struct profile_stack {
    uint32_t parent, location;
    uint32_t node; /* where it ends in the calling-context tree */
};

/* The calling-context tree of all ranks: a call path by function, inlined ones included. Nodes are
 * in depth-first order. */
struct profile_node {
    uint32_t parent, function;
    uint32_t first_child, next_sibling; /* 0 if none */
    uint32_t depth;                     /* 0 for the root */
    bool inlined;
    bool recursive; /* an ancestor has the same function */
};

struct profile_code {
    size_t module_count, function_count, location_count, stack_count, node_count, frame_count;
    struct profile_module *modules;
    struct profile_function *functions;
    struct profile_location *locations;
    struct profile_stack *stacks;
    struct profile_node *nodes;
    struct profile_frame *frames; /* what the locations point into */
};

/* Never NULL. Every index in it, and every ADDRESS and STACK cell of every table, is in range. */
const struct profile_code *profile_code(profile *self);

/* The caller, file and line of an ADDRESS cell; for 0 or a cell not measured, "" and line 0. */
const struct profile_frame *profile_site(profile *self, int64_t address);

/* The text of a source line near a hot line or a call site, as it was at the merge; or NULL. */
const char *profile_source(profile *self, const char *file, int line);

/* ---- Costs: one column of sampler/profile, laid over the code ---- */

enum profile_where { PROFILE_ANYWHERE, PROFILE_OUTSIDE_MPI, PROFILE_INSIDE_MPI };

/* Stand for a column. Both leave out what idle helpers wait, unless one thread is selected. */
#define PROFILE_BLOCKED "blocked_time" /* from sampler/blocked */
#define PROFILE_WALL "wall_time"       /* that, with the weights and the preempted time */

struct profile_selection {
    const char *event;  /* NULL for profile_time_event */
    const char *column; /* "weight" if NULL; or "samples", "kernel_time", "counter:NAME"... */
    int rank, thread;   /* or PROFILE_ALL. One thread of all ranks reads every rank's rows. */
    enum profile_where where;
};

#define PROFILE_EVERYTHING ((struct profile_selection){.rank = PROFILE_ALL, .thread = PROFILE_ALL})

/* The arrays are indexed like those of profile_code. A function's total counts recursion once. */
struct profile_costs {
    int64_t total;
    int64_t *stack_self;
    int64_t *node_self, *node_total;
    int64_t *function_self, *function_total;
};

/* The sampled event whose weights are CPU time, or NULL if there is none. */
const char *profile_time_event(profile *self);

/* NULL if nothing of that event and column was measured there, or if its sum passes 2^63. */
struct profile_costs *profile_costs(profile *self, const struct profile_selection *selection);
void profile_costs_destroy(struct profile_costs *costs);

/* A copy in which each node's own cost has gone to the node that `targets` has for it. NULL for
 * NULL. */
struct profile_costs *profile_costs_moved(profile *self, const struct profile_costs *costs,
                                          const uint32_t *targets);

/* Why the samples of CPU time have no callers for kernel time, or for blocked time; else "". */
const char *profile_kernel_reason(profile *self);
const char *profile_blocked_reason(profile *self);

struct profile_line {
    struct profile_frame at;
    int64_t self;  /* an MPI call's samples go to the calling line */
    int64_t total; /* with all that it calls, counting recursion once */
};

/* Every line that has a cost, by falling `self` and then `total`. The caller frees the array. */
struct profile_line *profile_lines(profile *self, const struct profile_costs *costs, size_t *count);

/* ---- Time outside MPI calls that samples show not to be the program's ---- */

struct profile_foreign_time {
    int64_t own;                /* instr's, without preemption */
    int64_t bypassed;           /* in MPI calls that went past instr */
    int64_t openmp;             /* idle or at a lock in an OpenMP runtime */
    int64_t bypassed_preempted; /* a part of `bypassed` */
};

/* One thread's. A kind that has under 1% of the whole run's time is 0, as chance would blur it. */
struct profile_foreign_time profile_foreign_time(profile *self, int rank, int thread);

/* Of the costs of a selection, however little it is. */
struct profile_foreign_time profile_foreign_part(profile *self, const struct profile_costs *costs);

/* ---- Derived tables ---- */

/* Takes a table over, for profile_table to give back; it has no summary and no rows by rank.
 * Between profile_merge and profile_commit it is also written to the file. */
int profile_store(profile *self, struct table *table);

#endif
