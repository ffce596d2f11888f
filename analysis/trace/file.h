/* Reads one rank's trace, a block at a time. See docs/reference/journal.md. */
#ifndef INSTR_TRACE_FILE_H
#define INSTR_TRACE_FILE_H

#include "schema/trace.h"
#include "store/keyset.h"

#include <stdbool.h>

/* As instr_mpi_record, but times are nanoseconds since the rank's start, and in order. */
struct trace_record {
    int64_t start, end;
    int64_t name;                 /* a string cell: the MPI function, or the region */
    int64_t site;                 /* an id of TRACE_SITES */
    int64_t comm, sent, received; /* a note's time is in `sent` */
    int32_t peer, tag, members;
    uint32_t number;
    uint8_t kind, operation, flags;
};

/* One thread's records of one kind. */
struct trace_lane {
    int64_t thread;
    enum trace_block kind;
    size_t first_block, block_count;
};

struct trace_file {
    int64_t rank, pid, start_unix_ns;
    int64_t wall;             /* until its last commit */
    const char *cut;          /* NULL if it is whole; or why not, such as "reached its cap" */
    struct trace_lane *lanes; /* by thread, and then by kind */
    size_t lane_count;

    int descriptor;
    uint64_t start_ticks;
    double ns_per_tick;
    struct trace_place *blocks;
    size_t block_count;
    struct keyset name_ids;
    int64_t *names;
};

/* Checks every frame. Returns 0, or an instr_error whose text goes on from "the trace ". */
int trace_open(const char *path, struct trace_file *self);
void trace_close(struct trace_file *self);

/* NULL if there is none. */
const struct trace_lane *trace_lane(const struct trace_file *self, int64_t thread,
                                    enum trace_block kind);

/* Calls `visit` with each record, while it returns true. A bad record ends the lane and sets `cut`.
 * `lane` may be NULL. */
typedef bool (*trace_visitor)(const struct trace_record *record, void *user);
void trace_read(struct trace_file *self, const struct trace_lane *lane, trace_visitor visit,
                void *user);

#endif
