#include "sampler/clocks.h"

static int64_t at_least_0(int64_t value)
{
    return value > 0 ? value : 0;
}

/* As for getrusage, the ticks only give the proportion in which the exact time is divided. */
struct time_split instr_clocks_split(const struct instr_usage *usage)
{
    int64_t cpu = at_least_0(usage->of[INSTR_CPU_NS]), ticked = usage->of[INSTR_TICKED_NS];
    int64_t in_kernel = ticked > 0 ? at_least_0(ticked - usage->of[INSTR_TICKED_USER_NS]) : 0;
    int64_t kernel = ticked > 0 ? (int64_t)((double)cpu * (double)in_kernel / (double)ticked) : 0;
    int64_t queued = usage->of[INSTR_QUEUED_NS];
    return (struct time_split){
        at_least_0(cpu - kernel), kernel,
        at_least_0(at_least_0(usage->of[INSTR_WALL_NS]) - cpu - at_least_0(queued)), queued};
}

struct time_split instr_clocks_unsampled(struct time_split split, int64_t sampled, int64_t period)
{
    int64_t gap = at_least_0(split.user + split.kernel - sampled);
    /* Ticks and samples each find the kernel by chance. Allow three deviations of both, and the
     * period that is under way. */
    double missed = (double)(gap - split.kernel), step = (double)period + LONGEST_TICK_NS;
    double beyond = missed - step;
    if (beyond <= 0 || beyond * beyond <= 9 * step * (double)split.kernel)
        return (struct time_split){.kernel = gap < split.kernel ? gap : split.kernel};
    return (struct time_split){.user = gap - split.kernel, .kernel = split.kernel};
}
