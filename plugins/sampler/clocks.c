#include "sampler/clocks.h"

#include "common/read_file.h"

/* Linux's encoding of a thread's CPU clocks. The first two advance by whole ticks. */
enum { KIND_TICKED, KIND_TICKED_USER, KIND_EXACT, PER_THREAD = 4 };

static clockid_t clock_of(int tid, int kind)
{
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | kind);
}

clockid_t instr_user_clock_of(int tid)
{
    return clock_of(tid, KIND_TICKED_USER);
}

void instr_clocks_update(struct thread_clocks *clocks, int tid, bool run)
{
    const clockid_t ids[CLOCKS_QUEUED] = {CLOCK_MONOTONIC, clock_of(tid, KIND_EXACT),
                                          clock_of(tid, KIND_TICKED), instr_user_clock_of(tid)};
    int64_t now[CLOCKS_COUNT];
    for (int i = 0; i < CLOCKS_QUEUED; i++) {
        struct timespec time;
        if (clock_gettime(ids[i], &time) != 0) {
            clocks->running = false; /* the thread is gone */
            return;
        }
        now[i] = time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
    }
    int64_t queued = clocks->queue_is_unknown ? INSTR_NOT_MEASURED : read_run_queue_delay(tid);
    clocks->queue_is_unknown = queued == INSTR_NOT_MEASURED;
    now[CLOCKS_QUEUED] = clocks->queue_is_unknown ? 0 : queued;
    for (int i = 0; i < CLOCKS_COUNT; i++) {
        clocks->total[i] += clocks->running ? now[i] - clocks->last[i] : 0;
        clocks->last[i] = now[i];
    }
    clocks->running = run;
}

static int64_t at_least_0(int64_t value)
{
    return value > 0 ? value : 0;
}

/* As for getrusage, the ticks only give the proportion in which the exact time is divided. */
struct time_split instr_clocks_split(const struct thread_clocks *clocks)
{
    int64_t cpu = clocks->total[CLOCKS_CPU], ticked = clocks->total[CLOCKS_TICKED];
    int64_t in_kernel = at_least_0(ticked - clocks->total[CLOCKS_TICKED_USER]);
    int64_t kernel = ticked > 0 ? (int64_t)((double)cpu * (double)in_kernel / (double)ticked) : 0;
    int64_t queued = clocks->queue_is_unknown ? 0 : clocks->total[CLOCKS_QUEUED];
    return (struct time_split){at_least_0(cpu - kernel), kernel,
                               at_least_0(clocks->total[CLOCKS_WALL] - cpu - queued),
                               clocks->queue_is_unknown ? INSTR_NOT_MEASURED : queued};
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
