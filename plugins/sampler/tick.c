#include "sampler/tick.h"

#include "common/read_file.h"

#include <ctype.h>
#include <sys/sysinfo.h>
#include <time.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define TICKS_COUNT_USER_TIME true
#else
#define TICKS_COUNT_USER_TIME false
#endif

#define SHORTEST_EVIDENCE_NS 100000000

/* Of a thread's time on a CPU, from which it takes to the tick, and down to which it stays. One
 * that hardly runs has nothing to skew. */
enum { PERCENT_TO_START = 90, PERCENT_TO_GO_ON = 80, PERCENT_WHEN_IDLE = 1 };

/* A perf event adds microseconds to every context switch. */
enum { SHORTEST_TURN_NS = 200000 };

/* Such a CPU counts user time between ticks too, so a timer could expire inside a system call. */
static bool some_cpu_is_tickless(void)
{
    char list[16];
    return read_text("/sys/devices/system/cpu/nohz_full", list, sizeof list) &&
           isdigit((unsigned char)list[0]);
}

bool instr_tick_can_serve(const struct sampled_event *event)
{
    struct timespec tick;
    return TICKS_COUNT_USER_TIME && event->is_rate &&
           clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec <= event->period &&
           !some_cpu_is_tickless();
}

void instr_tick_guess(struct tick_choice *choice, const instr_host *host,
                      const instr_thread *thread, const struct instr_usage *usage)
{
    bool shares_cpu = thread->kind == INSTR_THREAD_MAIN && host->process->node_ranks > get_nprocs();
    *choice = (struct tick_choice){!shares_cpu, *usage};
}

static int64_t rise(const struct tick_choice *choice, const struct instr_usage *usage, int item)
{
    return choice->usage.of[item] < 0 ? 0 : usage->of[item] - choice->usage.of[item];
}

bool instr_tick_reconsider(struct tick_choice *choice, const struct instr_usage *usage)
{
    int64_t wall = rise(choice, usage, INSTR_WALL_NS);
    if (wall < SHORTEST_EVIDENCE_NS)
        return false;
    int64_t percent = rise(choice, usage, INSTR_CPU_NS) / (wall / 100);
    int64_t switches = rise(choice, usage, INSTR_VOLUNTARY_SWITCHES) +
                       rise(choice, usage, INSTR_INVOLUNTARY_SWITCHES);
    bool used_tick = choice->uses_tick;
    *choice = (struct tick_choice){percent >= (used_tick ? PERCENT_TO_GO_ON : PERCENT_TO_START) ||
                                       (used_tick && percent < PERCENT_WHEN_IDLE) ||
                                       switches > wall / SHORTEST_TURN_NS,
                                   *usage};
    return choice->uses_tick != used_tick;
}
