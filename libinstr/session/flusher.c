#include "session/flusher.h"

#include "session/clock.h"
#include "session/cost.h"
#include "session/notes.h"
#include "session/plugins.h"
#include "session/recorder.h"
#include "session/sealer.h"
#include "session/threads.h"
#include "session/timeline.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

enum { PATIENCE_SECONDS = 10 };
enum progress { RUNNING, STOPPED, SEALED };

/* Counters that only rise, and that the other side sleeps on. */
static int wakes, flushes_asked, flushes_done, end_asked, progress;
static const char *ending;
static struct instr_flush last_flush;
static bool gave_up;
static int64_t fixed_interval_ns;
static struct instr_output *output;

static void raise_to(int *counter, int value)
{
    __atomic_store_n(counter, value, __ATOMIC_RELEASE);
    syscall(SYS_futex, counter, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* A futex, as it can be raised from a handler and neither cancels nor follows the date. */
static bool await(int *counter, int value, int64_t deadline_ns)
{
    for (;;) {
        int seen = __atomic_load_n(counter, __ATOMIC_ACQUIRE);
        int64_t left = deadline_ns - instr_clock_elapsed_ns();
        if ((int)((unsigned)seen - (unsigned)value) >= 0 || left <= 0)
            return left > 0;
        syscall(SYS_futex, counter, FUTEX_WAIT_PRIVATE, seen,
                &(struct timespec){left / SECOND, left % SECOND}, NULL, 0);
    }
}

static bool await_for(int *counter, int value, int seconds)
{
    int saved_errno = errno;
    bool reached = await(counter, value, instr_clock_elapsed_ns() + seconds * SECOND);
    errno = saved_errno;
    return reached;
}

void instr_flusher_wake(void)
{
    int saved_errno = errno;
    __atomic_add_fetch(&wakes, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &wakes, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = saved_errno;
}

/* A kill may cost a second, or 2% of the run up to a minute. The tenth off is time to write. */
static int64_t interval_after(int64_t elapsed_ns)
{
    int64_t interval = elapsed_ns / 50;
    interval = interval < SECOND ? SECOND : interval > 60 * SECOND ? 60 * SECOND : interval;
    return fixed_interval_ns ? fixed_interval_ns : interval / 10 * 9;
}

/* Ranks spread over the interval by the golden ratio, evenly for any number of them. */
static int64_t first_interval(void)
{
    uint32_t fraction = (uint32_t)instr_session.process.rank * 0x9e3779b9u;
    return (int64_t)((double)interval_after(0) * (1 - fraction / 4294967296.0));
}

static void read_clocks(struct instr_flush *flush)
{
    instr_clock_read(&flush->ticks, &flush->wall_ns);
    flush->paused_ticks =
        flush->ticks - (int64_t)instr_clock_active(instr_clock.start_ticks + flush->ticks);
}

/* Returns when the next one is due. */
static int64_t flush_tables(bool is_first)
{
    struct instr_flush flush = {.state = ""};
    instr_session_lock();
    bool is_running = instr_phase() == INSTR_RUNNING;
    if (is_running) {
        read_clocks(&flush);
        instr_threads_flush();
        instr_plugins_flush();
    }
    instr_session_unlock();
    if (!is_running)
        return 0;
    instr_cost_of_flush();
    instr_timeline_record(false);
    flush.next_flush_ns =
        flush.wall_ns + (is_first ? first_interval() : interval_after(flush.wall_ns));
    instr_recorder_commit(&flush);
    return flush.next_flush_ns;
}

static void seal_and_announce(void)
{
    if (access(output->journal, F_OK) != 0) {
        instr_warn_per_node("%s/%s was moved or deleted while the job ran; leave it until the end",
                            output->shown, output->run_name);
        return;
    }
    const char *failure = instr_sealer_run(output->journal);
    if (failure)
        instr_warn_per_node("the results stay as journals, which 'instr report' reads too: %s",
                            failure);
    if (instr_session.process.rank == 0)
        instr_log(INSTR_LOG_NOTICE, "results are in %s/%s; see 'instr report %s'", output->shown,
                  output->run_name, output->shown);
}

/* Done by whichever of instr's two threads comes first. */
static void stop_measuring(void)
{
    instr_session_lock();
    if (instr_phase() == INSTR_RUNNING) {
        last_flush.state = __atomic_load_n(&ending, __ATOMIC_ACQUIRE);
        read_clocks(&last_flush);
        instr_clock_pause(true);
        instr_threads_set_idle(true);
        instr_threads_flush();
        instr_plugins_flush();
        instr_threads_stop();
        instr_plugins_stop();
        instr_set_phase(INSTR_ENDED);
        raise_to(&progress, STOPPED);
    }
    instr_session_unlock();
}

/* The flusher may be waiting for the disk when the end comes, and for long if the job has just
 * written its own results. That must not count as the job's time, nor use up the time limit. */
static void *stand_by_to_stop(void *unused)
{
    await(&end_asked, 1, INT64_MAX);
    stop_measuring();
    return unused;
}

static void finish(void)
{
    stop_measuring();
    instr_cost_of_flush();
    instr_timeline_record(true);
    bool written = instr_recorder_commit(&last_flush);
    instr_recorder_stop();
    if (written)
        seal_and_announce();
    raise_to(&progress, SEALED);
}

static void *run(void *unused)
{
    (void)unused;
    instr_threads_create_own(stand_by_to_stop); /* if that fails, the end only waits longer */
    int64_t due = flush_tables(true);
    for (;;) {
        int woken = __atomic_load_n(&wakes, __ATOMIC_ACQUIRE);
        int asked = __atomic_load_n(&flushes_asked, __ATOMIC_ACQUIRE);
        if (__atomic_load_n(&ending, __ATOMIC_ACQUIRE)) {
            finish();
            raise_to(&flushes_done, asked + INT_MAX / 2);
            return NULL;
        }
        if (asked != flushes_done || instr_clock_elapsed_ns() >= due) {
            due = flush_tables(false);
            raise_to(&flushes_done, asked);
        } else {
            instr_recorder_drain();
        }
        await(&wakes, (int)((unsigned)woken + 1), due);
    }
}

int instr_flusher_start(const struct instr_settings *settings, struct instr_output *planned)
{
    fixed_interval_ns = settings->flush_ns;
    output = planned;
    instr_recorder_start(output, settings->max_size);
    instr_sealer_prepare();
    return instr_threads_create_own(run);
}

void instr_flusher_flush(void)
{
    int ticket = __atomic_add_fetch(&flushes_asked, 1, __ATOMIC_RELEASE);
    instr_flusher_wake();
    await_for(&flushes_done, ticket, PATIENCE_SECONDS);
}

static void await_progress(enum progress wanted, int seconds)
{
    if (__atomic_load_n(&gave_up, __ATOMIC_RELAXED) || await_for(&progress, wanted, seconds))
        return;
    __atomic_store_n(&gave_up, true, __ATOMIC_RELAXED);
    instr_log(INSTR_LOG_WARNING,
              "gave up on rank %d's last results after %d s; what was written "
              "before is readable",
              instr_session.process.rank, seconds);
}

void instr_flusher_stop(const char *how)
{
    const char *none = NULL;
    __atomic_compare_exchange_n(&ending, &none, how, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    instr_flusher_wake();
    raise_to(&end_asked, 1);
    await_progress(STOPPED, PATIENCE_SECONDS);
}

void instr_flusher_wait(void)
{
    if (__atomic_load_n(&ending, __ATOMIC_ACQUIRE))
        await_progress(SEALED, INSTR_SEAL_SECONDS + PATIENCE_SECONDS);
}
