#include "sampler/clocks.h"

static int64_t at_least_0(int64_t value)
{
    return value > 0 ? value : 0;
}

static int64_t within(int64_t value, int64_t limit)
{
    return at_least_0(value < limit ? value : limit);
}

/* As for getrusage, the ticks only give the proportion in which the exact time is divided. */
struct time_split instr_clocks_split(const struct instr_usage *usage)
{
    int64_t cpu = at_least_0(usage->of[INSTR_CPU_NS]), ticked = usage->of[INSTR_TICKED_NS];
    int64_t in_kernel = ticked > 0 ? at_least_0(ticked - usage->of[INSTR_TICKED_USER_NS]) : 0;
    int64_t kernel = ticked > 0 ? (int64_t)((double)cpu * (double)in_kernel / (double)ticked) : 0;
    int64_t queued = usage->of[INSTR_QUEUED_NS], suspended = usage->of[INSTR_SUSPENDED_NS];
    int64_t asleep = at_least_0(at_least_0(usage->of[INSTR_WALL_NS]) - cpu - at_least_0(queued));
    suspended = suspended < asleep ? suspended : asleep;
    return (struct time_split){at_least_0(cpu - kernel), kernel, asleep - at_least_0(suspended),
                               queued, suspended};
}

int64_t instr_clocks_stolen(struct time_split split, int64_t sampled_preempted)
{
    return within(sampled_preempted - at_least_0(split.preempted), split.blocked);
}

struct time_split instr_clocks_unsampled(struct time_split split, struct time_split sampled,
                                         bool sees_kernel)
{
    int64_t on_cpu = at_least_0(split.user + split.kernel - sampled.user - sampled.kernel);
    int64_t queued = at_least_0(split.preempted);
    int64_t off_cpu = at_least_0(split.blocked + queued - sampled.blocked - sampled.preempted);
    int64_t kernel = sees_kernel ? 0 : within(split.kernel - sampled.kernel, on_cpu);
    int64_t preempted = within(queued - sampled.preempted, off_cpu);
    return (struct time_split){on_cpu - kernel, kernel, off_cpu - preempted, preempted};
}

/* The time since the last sample would be a biased weight: it depends on what ran before. So the
 * weight is nominal, and what ticks miss is made up a little at a time. */
int64_t instr_clocks_weigh(int64_t nominal, int64_t unweighed, int64_t period)
{
    enum { PERIODS_LEFT_TO_CHANCE = 2, SAMPLES_TO_MAKE_UP = 8 };
    int64_t missed = unweighed - nominal - PERIODS_LEFT_TO_CHANCE * period;
    return within(nominal + within(missed / SAMPLES_TO_MAKE_UP, nominal), unweighed);
}
