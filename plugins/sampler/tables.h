/* The sampler's tables, and the taking of a sample. */
#ifndef INSTR_PLUGINS_SAMPLER_TABLES_H
#define INSTR_PLUGINS_SAMPLER_TABLES_H

#include "counters/service.h"
#include "sampler/clocks.h"
#include "sampler/request.h"

/* One thread's samples of one event. It passes to the thread that takes over the index. */
struct sample_stream {
    const instr_thread *thread;
    const struct sampled_event *event;
    int64_t name;   /* a string cell */
    int64_t weight; /* of all so far; read it as a cell */
    uint64_t taken;
    uint64_t took, rests_until; /* in ticks: the last sample's cost, and the program's turn */
    int64_t passed_over;        /* the weight of signals that came in that turn */
    int64_t charged[INSTR_COUNTERS_SERVICE_MAX]; /* the counters' totals at the last sample */
    int64_t *kernel_row, *unsampled_row;
};

/* Returns 0 or a negative instr_error. */
int instr_sampler_declare_tables(const instr_host *host);

/* `source` and `reason` may be NULL. The event is available if it has a source. */
void instr_sampler_record_event(const struct sampled_event *event, const char *source,
                                const char *reason);
void instr_sampler_record_lost(const struct sampled_event *event, int64_t lost);
void instr_sampler_record_clocks(const instr_thread *thread, struct time_split split);

/* Before the thread's first sample. */
void instr_stream_begin(struct sample_stream *stream, const instr_thread *thread,
                        const struct sampled_event *event);

/* On the stream's thread, in the signal handler. */
void instr_stream_take_sample(struct sample_stream *stream, int64_t weight, const void *context);

/* For a stream of time samples: sets the rows for the CPU time that they do not stand for. */
void instr_stream_record_unsampled(struct sample_stream *stream, struct time_split unsampled);

#endif
