#include "session/call_notes.h"

#include "base/seccomp.h"
#include "session/clock.h"
#include "session/cost.h"
#include "session/suspension.h"
#include "util/random.h"
#include "util/read_clock.h"

#include <errno.h>
#include <sys/resource.h>

/* Reading the CPU clock is a system call, which only a long interval can afford. A thread that
 * sleeps pays for several anyway. */
enum { LONG_NS = 250000, LONG_FOR_SLEEPERS_NS = 40000, LEAST_OFF_CPU_NS = 20000 };

/* A thread that has long kept its CPU is read less often. Any reading that finds it was off for
 * LONG_NS ends that, so what goes unnoted is under a fiftieth of its time. */
enum { LONG_FOR_UNDISTURBED_NS = 1000000, UNDISTURBED_NS = 50000000 };

/* The first calls all have their paths taken. Later, one in each period has: the one that is open
 * at a random moment of it, or else the next. */
enum { FIRST_PATHS = 1024, PATH_PERIOD_NS = 4000000, PATH_PERIODS = 1024 };

/* The period grows with the run. It does so slowly beyond this, as the CPU clock is read with it.
 */
enum { LONG_PATH_PERIOD_NS = 32000000, SLOWER_GROWTH = 16 };

void instr_call_notes_resume(struct instr_thread_slot *slot)
{
    __atomic_store_n(&slot->notes.resumed, instr_ticks(), __ATOMIC_RELAXED);
    __atomic_store_n(&slot->layer.long_interval, 0, __ATOMIC_RELEASE);
}

static void add_note(struct instr_thread_slot *slot, instr_mpi_record note)
{
    instr_mpi_record *record = slot->layer.next_record;
    *record = note;
    record->sequence = (uint16_t)slot->layer.call.sequence;
    record->peer = INSTR_MPI_NO_PEER;
    instr_layer_commit(&slot->layer, record);
}

static bool has_slept(struct instr_call_notes *notes)
{
    struct rusage usage;
    if (!instr_seccomp_allows(INSTR_RESOURCE_USAGE) || getrusage(RUSAGE_THREAD, &usage) != 0)
        return true;
    long before = notes->sleeps;
    notes->sleeps = usage.ru_nvcsw;
    return notes->sleeps != before;
}

/* Returns the ticks since the last reading that the thread spent off its CPU. */
static uint64_t read_off_cpu(struct instr_thread_slot *slot, uint64_t now, bool *slept)
{
    struct instr_call_notes *notes = &slot->notes;
    int64_t cpu_ns = instr_read_ns(CLOCK_THREAD_CPUTIME_ID);
    bool is_known = cpu_ns >= notes->cpu_ns && notes->cpu_ns > 0;
    int64_t off =
        is_known ? (int64_t)(now - notes->read_at - instr_clock_ticks_in(cpu_ns - notes->cpu_ns))
                 : 0;
    notes->read_at = now;
    notes->cpu_ns = cpu_ns;
    bool is_notable = off > (int64_t)instr_clock_ticks_in(LEAST_OFF_CPU_NS);
    /* What it did in a pause says nothing of its habits, but must not pass for a later sleep. */
    *slept = (is_notable || !is_known) && has_slept(notes) && (is_known || !notes->disturbed_at);
    if (*slept || off > (int64_t)instr_clock_ticks_in(LONG_NS))
        notes->disturbed_at = now;
    notes->sleepless = *slept ? 0 : notes->sleepless + 1;
    return is_notable ? (uint64_t)off : 0;
}

/* A resume from another thread must not be overwritten. */
static void set_long_interval(struct instr_thread_slot *slot, uint64_t before)
{
    enum { READINGS_REMEMBERED = 4 };
    const struct instr_call_notes *notes = &slot->notes;
    bool is_disturbed = notes->read_at - notes->disturbed_at < instr_clock_ticks_in(UNDISTURBED_NS);
    uint64_t ticks =
        instr_clock_ticks_in(notes->sleepless < READINGS_REMEMBERED ? LONG_FOR_SLEEPERS_NS
                             : is_disturbed                         ? LONG_NS
                                                                    : LONG_FOR_UNDISTURBED_NS);
    if (ticks != before)
        __atomic_compare_exchange_n(&slot->layer.long_interval, &before, ticks, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

/* Returns the end of any suspension, which is put at the interval's start. */
static uint64_t note_off_cpu(struct instr_thread_slot *slot, uint64_t start, uint64_t end,
                             int64_t *preempted)
{
    bool slept, is_first = slot->notes.cpu_ns <= 0;
    uint64_t off = at_most(read_off_cpu(slot, end, &slept), end - start), suspended = 0;
    if ((is_first ? end - start : off) >= instr_clock_ticks_in(INSTR_SHORTEST_SUSPENSION_NS))
        suspended = at_most(instr_suspended_since(start), end - start);
    if (suspended)
        add_note(slot, (instr_mpi_record){start, start + suspended, .time = (int64_t)suspended,
                                          .operation = INSTR_OP_SUSPENDED});
    if (off > suspended) {
        add_note(slot,
                 (instr_mpi_record){start + suspended, end, .time = (int64_t)(off - suspended),
                                    .operation = slept ? INSTR_OP_BLOCKED : INSTR_OP_PREEMPTED});
        if (!slept)
            instr_cell_add(preempted, (int64_t)(off - suspended));
    }
    return start + suspended;
}

uint64_t instr_layer_note_gap(struct instr_layer_thread *thread, uint64_t now)
{
    struct instr_thread_slot *slot = instr_slot_of(&thread->info);
    int saved_errno = errno;
    uint64_t since = thread->call.end;
    uint64_t long_interval = __atomic_load_n(&thread->long_interval, __ATOMIC_ACQUIRE);
    if (!long_interval) {
        since = __atomic_load_n(&slot->notes.resumed, __ATOMIC_RELAXED);
        add_note(slot, (instr_mpi_record){since, since, .operation = INSTR_OP_RESUMED});
        slot->notes.cpu_ns = 0;
        __atomic_store_n(&thread->call.end, since, __ATOMIC_RELAXED);
    }
    note_off_cpu(slot, at_most(since, now), now, &slot->notes.preempted_between_calls);
    set_long_interval(slot, long_interval);
    errno = saved_errno;
    return instr_cost_of_notes(slot, now);
}

static uint64_t path_period(uint64_t now)
{
    uint64_t growth = (now - instr_clock.start_ticks) / PATH_PERIODS;
    uint64_t least = instr_clock_ticks_in(PATH_PERIOD_NS) + growth / SLOWER_GROWTH +
                     at_most(growth, instr_clock_ticks_in(LONG_PATH_PERIOD_NS));
    return UINT64_C(1) << (64 - __builtin_clzll(least | 1));
}

/* Periods are powers of two, and end at their multiples. The ranks of a host then choose the same
 * moments, and those that wait for each other lose the time of one path, not of one on each rank.
 */
static void plan_path(struct instr_thread_slot *slot, uint64_t period)
{
    uint64_t earliest = slot->notes.period_end;
    do {
        uint64_t start = slot->notes.period_end & -period;
        slot->layer.next_path = start + instr_random_from(start / period) % period;
        slot->notes.period_end = start + period;
    } while (slot->layer.next_path < earliest);
}

/* A call's chance is in proportion to the time since the one before it ended. */
static int64_t weigh_path(struct instr_thread_slot *slot, uint64_t end)
{
    struct instr_call_notes *notes = &slot->notes;
    if (++notes->paths < FIRST_PATHS)
        return INSTR_PATH_WEIGHT_ONE;
    uint64_t period = path_period(end);
    uint64_t covered = end - slot->layer.call.end;
    if (notes->paths == FIRST_PATHS || covered >= 2 * period ||
        end >= notes->period_end + 3 * period) {
        notes->period_end = end;
        plan_path(slot, period);
        return INSTR_PATH_WEIGHT_ONE;
    }
    uint64_t moments = 0;
    for (; slot->layer.next_path <= end; moments++)
        plan_path(slot, period);
    return (int64_t)(moments * period * INSTR_PATH_WEIGHT_ONE / (covered + 1));
}

uint64_t instr_layer_note_call(struct instr_layer_thread *thread, uint64_t end)
{
    struct instr_thread_slot *slot = instr_slot_of(&thread->info);
    instr_mpi_call *call = &thread->call;
    int saved_errno = errno;
    __atomic_store_n(&thread->in_own_code, true, __ATOMIC_RELAXED);
    uint64_t long_interval = __atomic_load_n(&thread->long_interval, __ATOMIC_RELAXED);
    /* Time off the CPU in short intervals must not pile up for the next long one. */
    if (end - call->start >= long_interval)
        __atomic_store_n(&call->start,
                         note_off_cpu(slot, call->start, end, &slot->notes.preempted_in_calls),
                         __ATOMIC_RELAXED);
    else if (slot->notes.paths >= FIRST_PATHS)
        read_off_cpu(slot, end, &(bool){false});
    if (long_interval)
        set_long_interval(slot, long_interval);
    if (end >= thread->next_path)
        add_note(slot, (instr_mpi_record){call->start, end, call->site,
                                          .stack = instr_unwind_stack(&slot->stack, NULL),
                                          .weight = weigh_path(slot, end),
                                          .function = (uint16_t)call->function,
                                          .operation = INSTR_OP_PATH});
    instr_cost_of_notes(slot, end);
    __atomic_store_n(&thread->in_own_code, false, __ATOMIC_RELAXED);
    errno = saved_errno;
    return call->start;
}
