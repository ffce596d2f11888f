/* The kept windows of all ranks, on one clock, with what each call waited for. A trace is one
 * window over the whole run. Times are
 * nanoseconds. Calls, operations and threads refer to each other by index, and NONE is none. */
#ifndef INSTR_DIAGNOSE_MATCHING_TIMELINE_H
#define INSTR_DIAGNOSE_MATCHING_TIMELINE_H

#include "diagnose/job.h"

enum { NONE = -1, END_COMM = -1 };

enum lateness { LATE_ARRIVAL, LATE_SENDER, LATE_RECEIVER, LOCK_HELD, TARGET_BUSY, LATE_END };

/* A moment at which another thread did what a call may have needed. */
struct arrival {
    double time;
    int32_t call; /* the one that did it; or the next, if that has no row */
    enum lateness kind;
};

struct call {
    double start, end;
    double release;             /* it waited until then */
    float preempted, suspended; /* of the segment before it */
    float slept;                /* off its CPU there, and perhaps partly preempted */
    float stalled; /* of the time after its release, since it or a partner was preempted */
    int32_t thread, site;
    int32_t window; /* the first call of its window, whose segment is not known */
    int32_t first_operation, first_arrival;
    uint16_t operation_count, arrival_count;
    int32_t collective; /* whose members count as arrivals too, as far as they came by `release` */
    bool is_resume;     /* no call, but the start of the measurement or the end of a pause */
    bool is_matched;    /* so `release` is known */
};

struct operation {
    double posted;
    int64_t comm;
    int32_t call, peer, tag, members;
    uint32_t number;
    int32_t completed_in; /* a call: `call` itself unless a later one is known */
    int32_t partner;      /* the other end of a message; or a collective */
    float size;
    uint8_t operation, flags;
};

/* Its members are in `members`, each list in order of time: when they posted it, and then when they
 * began the call that completed it, if that was another. */
struct collective {
    int32_t first, posted, completed;
    float stalled;
};

struct thread {
    int rank;
    int64_t index;
    int32_t first_call, call_count;
    bool is_traced;
};

/* These times are as the rank's own clock had them. */
struct recorded_call {
    double start, end;
};

struct recorded_operation {
    double posted;
    int64_t sent, received; /* in a window, rounded down to a power of two */
};

struct timeline {
    const struct job *job;
    struct keyset sites; /* function, address */
    struct thread *threads;
    struct call *calls; /* by thread, and then in order */
    struct operation *operations;
    struct collective *collectives;
    struct arrival *members, *arrivals;
    struct groups postings; /* the operation with which a rank posted a collective, by the two */
    size_t thread_count, call_count, operation_count, collective_count, arrival_count;

    bool is_traced;            /* it is made of whole traces alone */
    const char *trace_problem; /* if it is not, though the run was traced: why; else NULL */

    struct recorded_call *recorded_calls;
    bool is_for_export;
    struct recorded_operation *recorded_operations; /* only for an export */
    size_t recorded_room;
};

/* From the traces, if all are whole and not too long. Empty for a run without windows. */
struct timeline timeline_create(const struct job *job);

/* Every call that these ranks' traces have, even if they are cut; or else their windows. It has no
 * releases. Returns 0, or an instr_error if the calls do not fit in memory. Clear it either way. */
int timeline_create_for_export(const struct job *job, const int *ranks, size_t rank_count,
                               struct timeline *self);
void timeline_clear(struct timeline *self);

/* Its steps after loading, in this order. The second ends with the third, where it is called for.
 */
void timeline_match(struct timeline *self);
void timeline_align_clocks(struct timeline *self);
void timeline_keep_causality(struct timeline *self);
void timeline_find_releases(struct timeline *self);

static inline bool is_collective(const struct operation *operation)
{
    return operation->operation >= INSTR_OP_ALL_TO_ALL &&
           operation->operation <= INSTR_OP_COLLECTIVE;
}

/* When a rank's measurement began, by its host's clock, since the earliest. */
static inline double rank_origin(const struct profile_run *run, int rank)
{
    return amount_of(
        (int64_t)((uint64_t)run->rank[rank].start_unix_ns - (uint64_t)run->start_unix_ns));
}

static inline int rank_of_call(const struct timeline *self, int32_t call)
{
    return self->threads[self->calls[call].thread].rank;
}

/* When the segment before a call began. */
static inline double segment_start(const struct timeline *self, int32_t call)
{
    return self->calls[call].window == call ? self->calls[call].start : self->calls[call - 1].end;
}

#define EACH_OPERATION(name, timeline, of)                                                         \
    for (struct operation *name = (timeline)->operations + (of)->first_operation;                  \
         (name) < (timeline)->operations + (of)->first_operation + (of)->operation_count;          \
         (name)++)

/* That rank's part in the operation, or NULL; and its call, or NONE. */
const struct operation *timeline_counterpart(const struct timeline *self,
                                             const struct operation *operation, int rank);
int32_t timeline_partner(const struct timeline *self, const struct operation *operation, int rank);

/* The first of a thread's calls to begin after then; or the one after its last. */
int32_t timeline_call_after(const struct timeline *self, const struct thread *thread, double time);

/* How many of these, in order of time, came by then. */
size_t arrivals_until(const struct arrival *arrivals, size_t count, double time);
void arrivals_sort(struct arrival *arrivals, size_t count);

#endif
