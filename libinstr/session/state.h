/* What the parts of a measurement share. */
#ifndef INSTR_SESSION_STATE_H
#define INSTR_SESSION_STATE_H

#include "base/own_thread.h"
#include "journal/format.h"
#include "session/usage.h"
#include "unwind/unwind.h"

#include <instr/layer.h>

enum instr_phase { INSTR_IDLE, INSTR_STARTING, INSTR_RUNNING, INSTR_ENDED };

struct instr_session {
    enum instr_phase phase; /* changed under the lock; read it with instr_phase */
    instr_process process;
    const char *const *function_names;
    int function_count;
};

extern struct instr_session instr_session;

static inline enum instr_phase instr_phase(void)
{
    return __atomic_load_n(&instr_session.phase, __ATOMIC_ACQUIRE);
}

static inline void instr_set_phase(enum instr_phase phase)
{
    __atomic_store_n(&instr_session.phase, phase, __ATOMIC_RELEASE);
}

/* Is own work too. Guards the phase, the list of threads and the serial hooks. Every thread takes
 * it as it starts and ends, perhaps while a library's constructor waits for that thread, so its
 * holder must never need the loader's lock. */
void instr_session_lock(void);
bool instr_session_try_lock(void);
void instr_session_unlock(void);
void instr_session_reset_lock(void); /* in a forked child */

/* Totals that a thread's own cost is estimated from. Only that thread adds to them. */
struct instr_work {
    uint64_t samples, regions;
    uint64_t call_ticks, sample_ticks, region_hook_ticks;
};

static inline void instr_work_add(uint64_t *total, uint64_t amount)
{
    __atomic_store_n(total, *total + amount, __ATOMIC_RELAXED);
}

/* See call_notes.c. */
struct instr_call_notes {
    uint64_t resumed, read_at; /* in ticks */
    int64_t cpu_ns;            /* at that reading; 0 before the first */
    long sleeps;
    uint64_t sleepless;    /* readings since one found that it had slept */
    uint64_t disturbed_at; /* when one last found that, or that it had lost its CPU for long */
    uint64_t paths, period_end;
    int64_t preempted_in_calls, preempted_between_calls; /* the sums of those notes */
};

/* A thread's index and all that goes with it. Never freed: the next thread takes it over. */
struct instr_thread_slot {
    struct instr_layer_thread layer; /* first, so that an instr_thread leads to the rest */
    struct instr_stack_bounds stack;
    struct instr_usage_meter usage;
    struct instr_regions *regions;
    struct instr_records *records; /* NULL until it calls MPI */
    struct instr_call_notes notes;
    void *plugin_state[INSTR_MAX_PLUGINS];
    bool plugins_ready; /* between the last thread_start and the first thread_stop */
    void *table_state[INSTR_MAX_TABLES]; /* this thread's rows, or its buffer for a log */
    struct instr_work work, costed;      /* `costed` is the part that core/cost has */
    uint64_t costed_calls, costed_file_calls, costed_file_call_ticks;
    uint64_t timed_calls, timed_call_ticks; /* the calls that `work` covers; the latest's cost */
    uint64_t timed_sample_ticks, timed_drain_ticks; /* the latest one's cost */
    uint64_t last_noted; /* when notes or a drain last ended, whose cost is counted apart */
    bool alive;
    uint64_t counted_until; /* the active ticks up to which its time is in core/threads */
    struct instr_thread_slot *next;
};

static inline struct instr_thread_slot *instr_slot_of(const instr_thread *thread)
{
    return (struct instr_thread_slot *)thread;
}

#endif
