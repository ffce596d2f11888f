#include "counters/switches.h"

#include "base/error.h"
#include "base/heap.h"
#include "counters/ring.h"

#include <errno.h>
#include <unistd.h>

struct switches {
    pid_t owner;
    int count;
    struct instr_ring rings[];
};

/* Records alternate between in and out, and either may come first. */
static int64_t switches_out(const struct instr_ring *ring)
{
    struct perf_event_header last;
    uint64_t head = instr_ring_head(ring);
    if (head == 0)
        return 0;
    instr_ring_copy(ring, head - sizeof last, &last, sizeof last);
    return (int64_t)(head / sizeof last + !!(last.misc & PERF_RECORD_MISC_SWITCH_OUT)) / 2;
}

static int64_t read_switches(void *state)
{
    const struct switches *switches = state;
    int64_t total = 0;
    for (int i = 0; i < switches->count; i++)
        total += switches_out(&switches->rings[i]);
    return total;
}

static void close_switches(void *state)
{
    struct switches *switches = state;
    for (int i = 0; i < switches->count && switches->owner == getpid(); i++)
        instr_ring_unmap(&switches->rings[i]);
    instr_heap_put(switches);
}

static int watch(struct switches *switches, const char *name, struct perf_event_attr attr,
                 struct instr_place place)
{
    struct instr_perf perf;
    int failure = instr_perf_open(&perf, &attr, place, NULL);
    if (failure == -ESRCH || (failure == -ENODEV && place.cpu >= 0))
        return 0; /* the thread has just ended, or the CPU is offline */
    if (failure)
        return instr_perf_explain(failure, name, &attr, place);
    failure = instr_ring_map_view(&switches->rings[switches->count], &perf, 1);
    instr_perf_close(&perf); /* the mapping keeps the event alive */
    if (failure)
        return instr_ring_explain(failure, name);
    switches->count++;
    return 0;
}

int instr_switches_open(struct instr_polled *polled, const char *name,
                        const struct instr_places *threads, bool with_children, bool from_exec)
{
    static const instr_counter counter = {.read = read_switches, .close = close_switches};
    /* An inherited event has a ring only if it keeps to one CPU. */
    int cpus = with_children ? (int)sysconf(_SC_NPROCESSORS_CONF) : 1;
    struct switches *switches =
        instr_heap_get(sizeof *switches + sizeof *switches->rings * threads->count * cpus);
    if (!switches)
        return instr_fail(INSTR_ENOMEM, "out of memory for %s", name);
    switches->owner = getpid();
    *polled = (struct instr_polled){.counter = &counter, .state = switches};

    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .context_switch = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1,
                                   .inherit = with_children,
                                   .disabled = from_exec,
                                   .enable_on_exec = from_exec};
    int error = 0;
    for (int i = 0; i < threads->count * cpus && !error; i++)
        error =
            watch(switches, name, attr,
                  (struct instr_place){threads->list[i / cpus].tid, with_children ? i % cpus : -1});
    return error || switches->count ? error : instr_places_fail_gone(threads->list[0].tid);
}
