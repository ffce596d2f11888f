/* The tables of the waits plugin, and what may go into them. See docs/tables/waits.md. */
#ifndef INSTR_WAITS_RECORD_H
#define INSTR_WAITS_RECORD_H

#include "history.h"
#include "roles.h"

#include <instr/plugin.h>

enum instance_log { LOG_COLLECTIVES, LOG_MESSAGES, LOG_COUNT };

/* The cells of a row of waits/calls. */
enum { CALLS_KEYS = 6, CALLS_COUNT = CALLS_KEYS, CALLS_TIME, CALLS_FASTEST };

/* Calls at one site that cost about the same when they need not wait. */
struct call_class {
    enum role role;
    int peer;     /* or INSTR_MPI_NO_PEER */
    int members;  /* of a collective; else 0 */
    int size_bin; /* the number of bits in the bytes moved */
};

/* One rank's part in a collective or a message. */
struct instance {
    int64_t channel;
    uint64_t number;
    int level;
    struct call_class class;
    uint64_t since; /* when the previous synchronisation ended */
    int64_t work, duration;
};

/* Decides which levels of a log one thread still writes. */
struct ration {
    int floor;
    int kept; /* rows at the floor or above */
    int by_level[64];
    int undrained; /* rows since the last flush */
};

/* Starts zeroed. */
struct thread_record {
    struct ration rations[LOG_COUNT];
    int undrained_samples;
    struct history history;
};

/* An instance's level is this plus a hash of its identity, so its chance of being kept is in
 * proportion to the time that it covers. Ranks that wait for each other cover the same time. */
static inline int instr_waits_scale(const instr_mpi_call *call, uint64_t since)
{
    return call->end > since ? 63 - __builtin_clzll(call->end - since) : 0;
}

/* Declares the tables. Returns 0 or a negative instr_error. */
int instr_waits_declare(const instr_host *host);

/* The cells of waits/calls for this call. */
int64_t *instr_waits_totals(const instr_thread *thread, const instr_mpi_call *call,
                            struct call_class class);

/* Logs an instance whose level is not below the floor, with the samples that led up to it. */
void instr_waits_keep(const instr_thread *thread, struct thread_record *record,
                      enum instance_log log, const instr_mpi_call *call,
                      const struct instance *instance);

/* Logs the samples since `since` with the call that followed them, if that was soon. Kept instances
 * hold few samples where steps are short. */
void instr_waits_keep_short_step(const instr_thread *thread, struct thread_record *record,
                                 const instr_mpi_call *call, uint64_t since);

/* Tells, from any thread, that the logs are being written out. */
void instr_waits_drained(struct thread_record *record);

#endif
