#include "sampler/tick.h"

#include "common/read_file.h"

#include <ctype.h>
#include <sys/sysinfo.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define TICKS_COUNT_USER_TIME true
#else
#define TICKS_COUNT_USER_TIME false
#endif

#define SHORTEST_EVIDENCE_NS 100000000

/* Of a thread's time on a CPU, from which it starts to ride, and down to which it goes on. */
enum { PERCENT_TO_START = 90, PERCENT_TO_GO_ON = 80 };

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

static bool host_has_room(const instr_host *host)
{
    struct sysinfo system;
    int cpus = get_nprocs();
    return host->process->node_ranks <= cpus && sysinfo(&system) == 0 &&
           system.loads[0] <= ((unsigned long)cpus << SI_LOAD_SHIFT) / 4 * 5;
}

static void choose(struct tick_choice *choice, bool rides, const struct thread_clocks *clocks)
{
    *choice = (struct tick_choice){rides, clocks->total[CLOCKS_WALL], clocks->total[CLOCKS_CPU]};
}

void instr_tick_guess(struct tick_choice *choice, const instr_host *host,
                      const instr_thread *thread, const struct thread_clocks *clocks)
{
    choose(choice, thread->kind == INSTR_THREAD_MAIN && host_has_room(host), clocks);
}

bool instr_tick_reconsider(struct tick_choice *choice, const struct thread_clocks *clocks)
{
    int64_t wall = clocks->total[CLOCKS_WALL] - choice->wall;
    int64_t cpu = clocks->total[CLOCKS_CPU] - choice->cpu;
    bool rode = choice->rides;
    if (wall >= SHORTEST_EVIDENCE_NS)
        choose(choice, cpu >= wall / 100 * (rode ? PERCENT_TO_GO_ON : PERCENT_TO_START), clocks);
    return choice->rides != rode;
}
