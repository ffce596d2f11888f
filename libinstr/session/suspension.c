#include "session/suspension.h"

#include "base/futex.h"
#include "base/seccomp.h"
#include "session/clock.h"
#include "util/read_clock.h"

#include <sys/resource.h>

/* From here on, lateness needs no further proof. */
#define CERTAIN_NS INSTR_SECOND
enum { REMEMBERED = 256, LONGEST_WAIT_NS = 10000000 };

/* The latest ones, in ticks. */
static struct suspension {
    uint64_t middle, length;
} suspensions[REMEMBERED];
static uint64_t count;
static int64_t total_ns = INSTR_NOT_MEASURED;

static int64_t overdue_at = INSTR_NEVER; /* the monitor, unless the process was suspended */
static unsigned checks;                  /* a futex */

/* Only the monitor thread uses these. */
static int64_t woke_at, slept_at, due_at, cpu_at_wake, switches_at_sleep;
static double cpus_in_use;

static int64_t own_switches(void)
{
    struct rusage usage = {0};
    if (instr_seccomp_allows(INSTR_RESOURCE_USAGE))
        getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void instr_suspension_before_sleep(int64_t due_ns)
{
    slept_at = instr_read_ns(CLOCK_MONOTONIC);
    if (!woke_at) {
        woke_at = slept_at;
        cpu_at_wake = instr_read_ns(CLOCK_PROCESS_CPUTIME_ID);
        __atomic_store_n(&total_ns, 0, __ATOMIC_RELAXED);
    }
    due_at = due_ns > slept_at ? due_ns : slept_at;
    switches_at_sleep = own_switches();
    /* If the round itself was suspended, that is yet to be noted. */
    if (slept_at - woke_at >= CERTAIN_NS)
        due_at = woke_at;
    __atomic_store_n(&overdue_at, due_at + INSTR_SHORTEST_SUSPENSION_NS, __ATOMIC_RELAXED);
}

/* A stop wakes a sleeper and puts it to sleep again; a wait for a CPU does not. */
static bool was_stopped(int64_t late)
{
    return late >= CERTAIN_NS ||
           (late >= INSTR_SHORTEST_SUSPENSION_NS && own_switches() > switches_at_sleep + 1);
}

/* It began at some moment of the sleep. CPU time tells when, as far as threads were running. */
static int64_t estimate_length(int64_t now, int64_t used)
{
    double running = cpus_in_use < 1 ? cpus_in_use : 1;
    double before = (double)used / (cpus_in_use > 1 ? cpus_in_use : 1) +
                    (1 - running) * (double)(due_at - woke_at) / 2;
    return now - woke_at - (int64_t)before;
}

static void note(int64_t length, int64_t late)
{
    struct suspension *next = &suspensions[count % REMEMBERED];
    __atomic_store_n(&next->middle, instr_ticks() - instr_clock_ticks_in(late / 2),
                     __ATOMIC_RELAXED);
    __atomic_store_n(&next->length, instr_clock_ticks_in(length), __ATOMIC_RELAXED);
    __atomic_store_n(&count, count + 1, __ATOMIC_RELEASE);
    __atomic_store_n(&total_ns, total_ns + length, __ATOMIC_RELAXED);
}

int64_t instr_suspension_after_sleep(void)
{
    int64_t now = instr_read_ns(CLOCK_MONOTONIC), cpu = instr_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t late = now - due_at, length = estimate_length(now, cpu - cpu_at_wake);
    if (was_stopped(late) && length >= late / 2)
        note(length, late);
    else if (now > woke_at)
        cpus_in_use = (double)(cpu - cpu_at_wake) / (double)(now - woke_at);
    woke_at = now;
    cpu_at_wake = cpu;
    __atomic_store_n(&overdue_at, now + CERTAIN_NS, __ATOMIC_RELAXED);
    if (late >= INSTR_SHORTEST_SUSPENSION_NS / 2)
        instr_futex_raise(&checks);
    return now;
}

/* A monitor that only lacks a CPU is waited for once. */
static void await_check(void)
{
    unsigned seen = instr_futex_read(&checks);
    int64_t limit = __atomic_load_n(&overdue_at, __ATOMIC_RELAXED);
    if (instr_read_ns(CLOCK_MONOTONIC) > limit &&
        !instr_futex_await(&checks, seen + 1, LONGEST_WAIT_NS))
        __atomic_compare_exchange_n(&overdue_at, &limit, INSTR_NEVER, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

int64_t instr_suspended_ns(void)
{
    await_check();
    return __atomic_load_n(&total_ns, __ATOMIC_RELAXED);
}

uint64_t instr_suspended_since(uint64_t ticks)
{
    await_check();
    uint64_t sum = 0, all = __atomic_load_n(&count, __ATOMIC_ACQUIRE);
    for (uint64_t back = 1; back <= all && back < REMEMBERED; back++) {
        const struct suspension *one = &suspensions[(all - back) % REMEMBERED];
        if (__atomic_load_n(&one->middle, __ATOMIC_RELAXED) < ticks)
            break;
        sum += __atomic_load_n(&one->length, __ATOMIC_RELAXED);
    }
    return sum;
}
