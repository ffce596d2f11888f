#include "session/usage.h"

#include "base/fd_thread.h"
#include "base/seccomp.h"
#include "session/suspension.h"
#include "util/cpu_clocks.h"
#include "util/read_clock.h"
#include "util/read_file.h"

#include <errno.h>
#include <sys/resource.h>

/* The files take some 50 microseconds, which a thread can spare once it has lived this long since
 * the last reading. If it has not slept, they add only its migrations. */
enum { SLEEPER_NS = 1000000, RUNNER_NS = 10000000 };

/* Less time off a CPU is not worth a file, to learn what kind it was. */
enum { NOTABLE_GAP_NS = 200000 };

static void read_ticked(int tid, int64_t *now)
{
    now[INSTR_TICKED_NS] = instr_read_ns(cpu_clock_of(tid, CPU_CLOCK_TICKED));
    now[INSTR_TICKED_USER_NS] = instr_read_ns(cpu_clock_of(tid, CPU_CLOCK_TICKED_USER));
}

static void read_own(int64_t *now)
{
    struct rusage usage;
    bool known =
        instr_seccomp_allows(INSTR_RESOURCE_USAGE) && getrusage(RUSAGE_THREAD, &usage) == 0;
    now[INSTR_CPU_NS] = instr_read_ns(CLOCK_THREAD_CPUTIME_ID);
    now[INSTR_MINOR_FAULTS] = known ? usage.ru_minflt : INSTR_NOT_MEASURED;
    now[INSTR_MAJOR_FAULTS] = known ? usage.ru_majflt : INSTR_NOT_MEASURED;
    now[INSTR_VOLUNTARY_SWITCHES] = known ? usage.ru_nvcsw : INSTR_NOT_MEASURED;
    now[INSTR_INVOLUNTARY_SWITCHES] = known ? usage.ru_nivcsw : INSTR_NOT_MEASURED;
}

/* Empty if it cannot be read. */
static const char *task_file(int tid, const char *name)
{
    static char text[32 << 10]; /* the user's groups may be thousands */
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    return read_text(path, text, sizeof text) ? text : "";
}

static void read_counts(int tid, int64_t *now)
{
    const char *text = task_file(tid, "stat");
    now[INSTR_MINOR_FAULTS] = stat_field(text, 10);
    now[INSTR_MAJOR_FAULTS] = stat_field(text, 12);
    text = task_file(tid, "status");
    now[INSTR_VOLUNTARY_SWITCHES] = number_after(text, "\nvoluntary_ctxt_switches");
    now[INSTR_INVOLUNTARY_SWITCHES] = number_after(text, "\nnonvoluntary_ctxt_switches");
}

struct scheduling {
    int tid;
    int64_t *now;
};

static void read_queueing(int tid, int64_t *now)
{
    const char *text = task_file(tid, "schedstat");
    /* A kernel that keeps no such statistics writes three zeros. */
    if (strcmp(text, "0 0 0") == 0)
        return;
    now[INSTR_QUEUED_NS] = parse_number(text + strcspn(text, " "), &text);
    now[INSTR_TIMESLICES] = parse_number(text, NULL);
}

static void read_scheduling(void *pointer)
{
    const struct scheduling *request = pointer;
    read_queueing(request->tid, request->now);
    request->now[INSTR_MIGRATIONS] =
        number_after(task_file(request->tid, "sched"), "se.nr_migrations");
}

static void read_wall(int64_t *now)
{
    now[INSTR_SUSPENDED_NS] = instr_suspended_ns();
    now[INSTR_WALL_NS] = instr_read_ns(CLOCK_MONOTONIC);
}

/* The items that this kernel has ever given. */
static bool is_given[INSTR_USAGE_ITEMS];

static void run_from_last(struct instr_usage_meter *meter, bool run)
{
    for (int i = 0; run && !meter->running && i < INSTR_LIVE_ITEMS; i++)
        instr_cell_set(&meter->offset[i],
                       (is_given[i] ? meter->total.of[i] : 0) - meter->last.of[i]);
    __atomic_store_n(&meter->running, run, __ATOMIC_RELEASE);
}

static void add(struct instr_usage_meter *meter, const int64_t *now)
{
    for (int i = 0; i < INSTR_USAGE_ITEMS; i++) {
        int64_t *total = &meter->total.of[i], *last = &meter->last.of[i];
        is_given[i] |= now[i] != INSTR_NOT_MEASURED;
        if (!is_given[i])
            instr_cell_set(total, INSTR_NOT_MEASURED);
        else if (*total == INSTR_NOT_MEASURED)
            instr_cell_set(total, 0);
        if (now[i] == INSTR_NOT_MEASURED)
            continue;
        if (meter->running)
            instr_cell_add(total, now[i] - *last);
        *last = now[i];
    }
}

static struct instr_usage nothing_read(void)
{
    struct instr_usage usage;
    for (int i = 0; i < INSTR_USAGE_ITEMS; i++)
        usage.of[i] = INSTR_NOT_MEASURED;
    return usage;
}

void instr_usage_begin_new(struct instr_usage_meter *meter, int64_t created_ns)
{
    struct instr_usage none = nothing_read();
    add(meter, none.of);
    int64_t suspended = instr_suspended_ns();
    meter->last = (struct instr_usage){.of[INSTR_WALL_NS] = created_ns,
                                       .of[INSTR_SUSPENDED_NS] = suspended > 0 ? suspended : 0};
    meter->cpu_at_counts = 0;
    meter->off_cpu_at_queueing = created_ns;
    run_from_last(meter, true);
}

void instr_usage_update(struct instr_usage_meter *meter, int tid, bool run)
{
    struct instr_usage now = nothing_read();
    now.of[INSTR_CPU_NS] = instr_read_ns(cpu_clock_of(tid, CPU_CLOCK_EXACT));
    if (now.of[INSTR_CPU_NS] == INSTR_NOT_MEASURED)
        return run_from_last(meter, false); /* the thread is gone */
    read_wall(now.of);
    if (now.of[INSTR_CPU_NS] != meter->cpu_at_counts) {
        meter->cpu_at_counts = now.of[INSTR_CPU_NS];
        meter->off_cpu_at_queueing = now.of[INSTR_WALL_NS] - now.of[INSTR_CPU_NS];
        read_ticked(tid, now.of);
        read_counts(tid, now.of);
        read_scheduling(&(struct scheduling){tid, now.of});
    }
    add(meter, now.of);
    run_from_last(meter, run);
}

void instr_usage_update_times(struct instr_usage_meter *meter, int tid)
{
    struct instr_usage now = nothing_read();
    now.of[INSTR_CPU_NS] = instr_read_ns(cpu_clock_of(tid, CPU_CLOCK_EXACT));
    if (now.of[INSTR_CPU_NS] == INSTR_NOT_MEASURED)
        return;
    read_wall(now.of);
    int64_t off_cpu = now.of[INSTR_WALL_NS] - now.of[INSTR_CPU_NS];
    if (now.of[INSTR_CPU_NS] != meter->last.of[INSTR_CPU_NS] &&
        off_cpu - meter->off_cpu_at_queueing > NOTABLE_GAP_NS) {
        meter->off_cpu_at_queueing = off_cpu;
        read_queueing(tid, now.of);
    }
    add(meter, now.of);
}

void instr_usage_end_own(struct instr_usage_meter *meter, int tid)
{
    struct instr_usage now = nothing_read();
    const int64_t *last = meter->last.of;
    read_own(now.of);
    read_ticked(tid, now.of);
    read_wall(now.of);
    int64_t off_cpu = now.of[INSTR_WALL_NS] - now.of[INSTR_CPU_NS] - meter->off_cpu_at_queueing;
    int64_t lived = off_cpu + now.of[INSTR_CPU_NS] - meter->cpu_at_counts;
    bool slept = now.of[INSTR_VOLUNTARY_SWITCHES] != last[INSTR_VOLUNTARY_SWITCHES];
    if (meter->running && lived >= (slept ? SLEEPER_NS : RUNNER_NS))
        instr_fd_thread_run(instr_fd_thread_first(), read_scheduling,
                            &(struct scheduling){tid, now.of});
    else if (!slept && off_cpu > 0 && is_given[INSTR_QUEUED_NS])
        now.of[INSTR_QUEUED_NS] = last[INSTR_QUEUED_NS] + off_cpu;
    add(meter, now.of);
    run_from_last(meter, false);
    meter->cpu_at_counts = INSTR_NOT_MEASURED;
}

void instr_usage_read_live(const struct instr_usage_meter *meter, struct instr_usage *usage)
{
    int saved_errno = errno;
    bool running = __atomic_load_n(&meter->running, __ATOMIC_ACQUIRE);
    if (running)
        read_own(usage->of);
    for (int i = 0; i < INSTR_LIVE_ITEMS; i++)
        if (!running)
            usage->of[i] = instr_cell_get(&meter->total.of[i]);
        else if (usage->of[i] != INSTR_NOT_MEASURED)
            usage->of[i] += instr_cell_get(&meter->offset[i]);
    errno = saved_errno;
}
