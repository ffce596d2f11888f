/* The sampler's tables, and the taking of a sample. */
#ifndef INSTR_PLUGINS_SAMPLER_TABLES_H
#define INSTR_PLUGINS_SAMPLER_TABLES_H

#include "sampler/clocks.h"
#include "sampler/request.h"
#include "sampler/wait_kind.h"
#include <instr/service_counters.h>

/* One thread's samples of one event. It passes to the thread that takes over the index. */
struct sample_stream {
    const instr_thread *thread;
    const struct sampled_event *event;
    int64_t name;          /* a string cell */
    struct time_split sum; /* of all so far, as cells. `user` holds the weight of other events */
    uint64_t taken, looks;
    uint64_t took, rests_until;    /* in ticks: the last sample's cost, and the program's turn */
    struct time_split passed_over; /* what signals stood for that came in that turn */
    int64_t charged[INSTR_COUNTERS_SERVICE_MAX]; /* the counters' totals at the last sample */
    int64_t *kernel_row, *unsampled_row, *unsampled_blocked_row;
};

struct sample {
    const void *context;
    struct time_split time;   /* that it stands for; or in `user`, the events */
    struct instr_usage usage; /* the thread's live_usage */
};

struct blocked_place {
    int mpi_function;
    enum wait_kind kind;
    int64_t stack;
};

/* Returns 0 or a negative instr_error. */
int instr_sampler_declare_tables(const instr_host *host);

/* `source` and `reason` may be NULL. The event is available if it has a source. */
void instr_sampler_record_event(const struct sampled_event *event, const char *source,
                                const char *reason);
void instr_sampler_record_lost(const struct sampled_event *event, int64_t lost);

/* Why perf_event is not used; why kernel time, or blocked time, has no call paths. */
enum reason_kind { REASON_FOR_SOURCE, REASON_FOR_KERNEL, REASON_FOR_BLOCKED };
void instr_sampler_record_reason(const struct sampled_event *event, enum reason_kind kind,
                                 const char *reason);

void instr_sampler_record_clocks(const instr_thread *thread, struct time_split split);

/* Before the thread's first sample. */
void instr_stream_begin(struct sample_stream *stream, const instr_thread *thread,
                        const struct sampled_event *event);

/* On the stream's thread, in the signal handler. The second records nothing. Both return the stack,
 * or 0 if the program has to have its turn first. */
int64_t instr_stream_take_sample(struct sample_stream *stream, const struct sample *sample);
int64_t instr_stream_look(struct sample_stream *stream, const void *context);

/* The rest are for a stream of CPU time, in serial hooks. */
int64_t *instr_stream_blocked_row(struct sample_stream *stream, const struct blocked_place *place);
void instr_stream_add_blocked(struct sample_stream *stream, int64_t *row, int64_t time);
void instr_stream_log_blocked(struct sample_stream *stream, int64_t *row,
                              const struct blocked_place *place, int64_t time);

struct time_split instr_stream_sum(const struct sample_stream *stream);
void instr_stream_record_unsampled(struct sample_stream *stream, struct time_split unsampled);

#endif
