#include "session/monitor.h"

#include "base/descriptors.h"
#include "base/futex.h"
#include "session/clock.h"
#include "session/state.h"
#include "session/suspension.h"
#include "util/read_clock.h"

enum { STACK_SIZE = 256 << 10 };
enum { LONGEST_SLEEP_NS = 250000000, RETRY_NS = 2000000, FIRST_SLEEP_NS = 4000000 };

/* The end of a pause does not wake it, as a program may pause at every step. */
enum { PAUSED_SLEEP_NS = 30000000 };

/* However slow its rounds are, it leaves the program most of the CPU, and the flush the lock. */
enum { REST_FACTOR = 3 };

static pthread_t handle;
static bool exists, has_own_table;
static unsigned is_settled, must_stop; /* futexes */
static int64_t (*the_round)(int64_t now_ns);

/* Returns when the next is due. Waiting for the lock would look like a suspension. */
static int64_t run_round(int64_t now)
{
    if (instr_phase() != INSTR_RUNNING)
        return now + (instr_phase() == INSTR_ENDED ? LONGEST_SLEEP_NS : FIRST_SLEEP_NS);
    if (!instr_session_try_lock())
        return now + RETRY_NS;
    int64_t due = now + (the_round && instr_clock_is_paused() ? PAUSED_SLEEP_NS : LONGEST_SLEEP_NS);
    if (the_round && instr_phase() == INSTR_RUNNING && !instr_clock_is_paused()) {
        int64_t wanted = the_round(now);
        due = wanted < due ? wanted : due;
    }
    instr_session_unlock();
    return due;
}

static void *run(void *unused)
{
    instr_own_thread_enter();
    has_own_table = instr_descriptors_detach(0);
    instr_futex_raise(&is_settled);
    int64_t cpu = instr_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int64_t due = instr_read_ns(CLOCK_MONOTONIC) + FIRST_SLEEP_NS;;) {
        instr_suspension_before_sleep(due);
        bool stops = instr_futex_await(&must_stop, 1, due - instr_read_ns(CLOCK_MONOTONIC));
        int64_t now = instr_suspension_after_sleep();
        if (stops)
            return unused;
        due = run_round(now);
        int64_t cpu_before = cpu;
        cpu = instr_read_ns(CLOCK_THREAD_CPUTIME_ID);
        int64_t rested = instr_read_ns(CLOCK_MONOTONIC) + REST_FACTOR * (cpu - cpu_before);
        due = due > rested ? due : rested;
    }
}

void instr_monitor_start(void)
{
    exists = instr_own_thread_create(&handle, STACK_SIZE, run, NULL) == 0;
}

void instr_monitor_stop(void)
{
    instr_futex_raise(&must_stop);
    if (exists)
        pthread_join(handle, NULL);
}

bool instr_monitor_set_round(int64_t (*round)(int64_t now_ns))
{
    if (the_round || !exists || !instr_futex_await(&is_settled, 1, INSTR_NEVER) || !has_own_table)
        return false;
    the_round = round;
    return true;
}
