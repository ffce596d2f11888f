#include "sampler/rhythm.h"

/* A cumulative sum. By chance it reaches the alarm once in some hundreds of votes. */
enum { FOR = 1, AGAINST = -2, SUSPICION = 3, ALARM = 8 };

/* Instructions this close are likely to be of one loop. */
enum { LOOP_BYTES = 48 };

static void vote(struct rhythm *rhythm, int sign)
{
    instr_cell_add(&rhythm->votes, 1);
    instr_cell_add(&rhythm->lead, sign);
    int64_t score = rhythm->score + (sign > 0 ? FOR : sign < 0 ? AGAINST : 0);
    if (score >= ALARM)
        instr_cell_add(&rhythm->alarms, 1);
    instr_cell_set(&rhythm->score, score >= ALARM || score < 0 ? 0 : score);
}

bool instr_rhythm_is_suspected(const struct rhythm *rhythm)
{
    return instr_cell_get(&rhythm->score) >= SUSPICION;
}

/* Greater if more alike. Along one path, a deeper node has a higher number. */
static int64_t likeness(const struct instr_sampling_service *sampling, struct rhythm_point a,
                        struct rhythm_point b)
{
    int64_t caller = sampling->caller_stack(a.stack),
            common = sampling->common_stack(a.stack, b.stack);
    if (common < caller)
        return common;
    return caller + ((a.pc > b.pc ? a.pc - b.pc : b.pc - a.pc) < LOOP_BYTES);
}

void instr_rhythm_add_tick(struct rhythm *rhythm, const struct instr_sampling_service *sampling,
                           struct rhythm_point point, int64_t user_time, int64_t period)
{
    rhythm->user_time_alone = user_time + (period == rhythm->period ? rhythm->user_time_alone : 0);
    rhythm->period = period;
    if (rhythm->tick.stack && rhythm->between.stack) {
        int64_t of_ticks = likeness(sampling, rhythm->tick, point);
        int64_t of_between = likeness(sampling, rhythm->tick, rhythm->between);
        vote(rhythm, (of_ticks > of_between) - (of_ticks < of_between));
    } else if (rhythm->user_time_alone > period + period / 2) {
        /* Between the ticks, then, it is in the kernel. */
        rhythm->user_time_alone = 0;
        vote(rhythm, 1);
    }
    rhythm->tick = point;
    rhythm->between.stack = 0;
}

void instr_rhythm_add_between(struct rhythm *rhythm, struct rhythm_point point)
{
    rhythm->between = point;
    rhythm->user_time_alone = 0;
}
