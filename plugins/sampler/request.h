/* What INSTR_SAMPLE asks for. */
#ifndef INSTR_PLUGINS_SAMPLER_REQUEST_H
#define INSTR_PLUGINS_SAMPLER_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SAMPLER_MAX_EVENTS 8
#define SAMPLER_MAX_NAME 256

struct sampled_event {
    char name[SAMPLER_MAX_NAME]; /* as typed, or "cpu-time" for a rate */
    int64_t period;              /* in events, or nanoseconds */
    bool is_time;
    bool counts_samples; /* taking one brings the next nearer */
    bool from_plugin;
    bool is_rate;    /* given in Hz, which leaves the choice of a clock to the sampler */
    bool slows_down; /* as the run grows; `period` is then a cell */
};

struct sample_request {
    int count; /* 0 for "off" */
    struct sampled_event events[SAMPLER_MAX_EVENTS];
};

/* Checks the form, not whether the events exist. Returns 0, or INSTR_EINVAL and the reason. */
int instr_sample_request_parse(struct sample_request *request, const char *text, char *why,
                               size_t why_size);

/* Of "auto", which first slows down after `full_rate_ns`. */
int64_t instr_sample_auto_period(int64_t elapsed_ns, int64_t full_rate_ns);

#endif
