/* Notices a program that keeps step with the kernel's tick, as one that is paced by a clock does.
 *
 * Samples on the tick then keep finding it at the same point of its work. So they resemble each
 * other more than they resemble a sample from between them, which they otherwise would not. */
#ifndef INSTR_PLUGINS_SAMPLER_RHYTHM_H
#define INSTR_PLUGINS_SAMPLER_RHYTHM_H

#include <instr/service_sampling.h>

struct rhythm_point {
    uint32_t stack; /* 0 for none */
    uintptr_t pc;
};

/* Starts zeroed. */
struct rhythm {
    struct rhythm_point tick, between;
    int64_t user_time_alone; /* that ticks have found since the last sample between them */
    int64_t period;          /* of the samples between them, as of the last tick */
    int64_t score;           /* a cell */
    /* Totals, to be read as cells. `lead` is the votes for a rhythm less those against. */
    int64_t votes, lead, alarms;
};

/* Both run in the handler. `user_time` is what the tick stands for, and `period` that of the
 * samples between ticks, which come only from user mode. */
void instr_rhythm_add_tick(struct rhythm *rhythm, const struct instr_sampling_service *sampling,
                           struct rhythm_point point, int64_t user_time, int64_t period);
void instr_rhythm_add_between(struct rhythm *rhythm, struct rhythm_point point);

/* Whether the latest votes are on their way to an alarm. From any thread. */
bool instr_rhythm_is_suspected(const struct rhythm *rhythm);

#endif
