#include "session/flusher.h"

#include "base/fd_thread.h"
#include "base/futex.h"
#include "session/background.h"
#include "session/clock.h"
#include "session/cost.h"
#include "session/flush_schedule.h"
#include "session/notes.h"
#include "session/plugins.h"
#include "session/process.h"
#include "session/recorder.h"
#include "session/sealer.h"
#include "session/threads.h"
#include "session/timeline.h"
#include "session/trace_file.h"
#include "topology/shared_node.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { PATIENCE_SECONDS = 10 };
enum progress { STARTING, RUNNING, STOPPED, SEALED };

static unsigned wakes, flushes_asked, flushes_done, progress; /* futexes */
static const char *ending;
static bool gave_up;
static int64_t fixed_interval_ns;
static struct instr_output *output;

/* What the worker and the hook thread tell each other. */
static struct instr_flush this_flush, last_flush;
static int write_error;
static const char *seal_failure;

/* ---- On the hook thread ---- */

static void gather_here(void *unused)
{
    (void)unused;
    instr_plugins_read_files();
}

static void gather(bool was_measuring)
{
    instr_threads_gather(was_measuring);
    instr_fd_thread_run(instr_fd_thread_first(), gather_here, NULL);
}

static void read_clocks(struct instr_flush *flush)
{
    instr_clock_read(&flush->ticks, &flush->wall_ns);
    flush->paused_ticks =
        flush->ticks - (int64_t)instr_clock_active(instr_clock.start_ticks + flush->ticks);
}

static void run_flush_hooks(void)
{
    instr_session_lock();
    if (instr_phase() == INSTR_RUNNING) {
        gather(!instr_clock_is_paused());
        read_clocks(&this_flush);
        instr_threads_flush();
        instr_placement_check_team(instr_threads_count_busy());
        instr_plugins_flush();
    }
    instr_session_unlock();
}

/* The worker may be waiting for the disk when the end comes, and for long if the job has just
 * written its own results. That must not count as the job's time, nor use up the time limit. */
static void stop_measuring(void)
{
    instr_futex_await(&progress, RUNNING, INSTR_NEVER);
    instr_session_lock();
    if (instr_phase() == INSTR_RUNNING) {
        last_flush.state = __atomic_load_n(&ending, __ATOMIC_ACQUIRE);
        read_clocks(&last_flush);
        bool was_measuring = !instr_clock_is_paused();
        instr_clock_pause(true);
        if (was_measuring)
            instr_threads_set_idle(true);
        gather(was_measuring);
        instr_threads_flush();
        instr_placement_check_team(instr_threads_count_busy());
        instr_plugins_flush();
        instr_threads_stop();
        instr_plugins_stop();
        instr_set_phase(INSTR_ENDED);
        instr_futex_raise_to(&progress, STOPPED);
    }
    instr_session_unlock();
}

static void warn_of_write_error(void)
{
    instr_warn_per_node("cannot write results in %s: %s. The job goes on; make room there, or set "
                        "INSTR_OUTPUT to a writable folder",
                        output->shown,
                        write_error == ELOOP ? "it is another user's symbolic link"
                                             : strerror(write_error));
}

static void announce_results(void)
{
    if (seal_failure)
        instr_warn_per_node("the results stay as journals, which 'instr report' reads too: %s",
                            seal_failure);
    /* The whole path, as a rank may run in another folder than the user's. */
    if (instr_session.process.rank == 0)
        instr_log(INSTR_LOG_NOTICE, "results are in %s/%s; see 'instr report %s'", output->shown,
                  output->run_name, output->folder);
}

/* ---- On the worker ---- */

static int64_t next_flush(int64_t now_ns)
{
    return instr_next_flush(instr_session.process.rank, instr_clock.start_unix_ns,
                            fixed_interval_ns, now_ns);
}

static int64_t next_sync(int64_t now_ns)
{
    const instr_process *process = &instr_session.process;
    return instr_next_sync(process->rank, process->ranks, instr_clock.start_unix_ns, now_ns);
}

/* Returns whether the journal now holds everything. */
static bool commit(const struct instr_flush *flush)
{
    instr_cost_of_background();
    instr_timeline_record(flush == &last_flush);
    int error = instr_recorder_commit(flush);
    if (error && !write_error) {
        write_error = error;
        instr_background_delegate(warn_of_write_error);
    }
    instr_trace_commit(output, error, flush == &last_flush);
    if (instr_trace_has_warning())
        instr_background_delegate(instr_trace_warn);
    return !error;
}

/* Returns when the next one is due. */
static int64_t flush_tables(void)
{
    this_flush = (struct instr_flush){.state = ""};
    instr_background_delegate(run_flush_hooks);
    if (instr_phase() != INSTR_RUNNING)
        return 0;
    this_flush.next_flush_ns = next_flush(this_flush.wall_ns);
    commit(&this_flush);
    /* So that a kill leaves nothing behind. A rank that starts even later looks for itself. */
    if (this_flush.wall_ns > INSTR_SECOND / 2)
        instr_shared_node_stop();
    return this_flush.next_flush_ns;
}

static void finish(void)
{
    instr_background_delegate(stop_measuring);
    instr_shared_node_stop();
    bool written = commit(&last_flush);
    if (written)
        seal_failure = instr_sealer_run(output->journal);
    if (seal_failure && instr_sealer_await_release() > 0) {
        instr_process_note_finalize(instr_sealer_await_release());
        instr_recorder_commit(&last_flush);
    }
    instr_recorder_stop();
    if (written)
        instr_background_delegate(announce_results);
    instr_futex_raise_to(&progress, SEALED);
}

/* A thread that waits for room in the trace holds up the flush hooks. So the journal, beside which
 * the trace goes, is begun without them. */
static void place_trace(void)
{
    struct instr_flush empty = {.state = ""};
    read_clocks(&empty);
    empty.next_flush_ns = next_flush(empty.wall_ns);
    instr_trace_commit(output, instr_recorder_commit(&empty), false);
}

static void work(void)
{
    instr_futex_await(&progress, RUNNING, INSTR_NEVER);
    if (instr_trace_is_open())
        place_trace();
    /* The first flush is not synced, as that would hold up a short job's end. */
    int64_t due = flush_tables(), sync_due = INT64_MAX, synced_until = 0;
    for (;;) {
        unsigned woken = instr_futex_read(&wakes), asked = instr_futex_read(&flushes_asked);
        if (__atomic_load_n(&ending, __ATOMIC_ACQUIRE)) {
            finish();
            instr_futex_raise_to(&flushes_done, asked + INT_MAX / 2);
            return;
        }
        if (asked != flushes_done || instr_clock_elapsed_ns() >= due) {
            due = flush_tables();
            instr_futex_raise_to(&flushes_done, asked);
            if (sync_due == INT64_MAX)
                sync_due = next_sync(this_flush.wall_ns > synced_until ? this_flush.wall_ns
                                                                       : synced_until);
        } else {
            instr_recorder_drain();
        }
        if (instr_clock_elapsed_ns() >= sync_due && !__atomic_load_n(&ending, __ATOMIC_ACQUIRE)) {
            instr_recorder_sync();
            synced_until = sync_due + INSTR_TURN_NS;
            sync_due = INT64_MAX;
        }
        instr_futex_await(&wakes, woken + 1,
                          (sync_due < due ? sync_due : due) - instr_clock_elapsed_ns());
    }
}

/* ---- On the application's threads ---- */

int instr_flusher_start(const struct instr_settings *settings, struct instr_output *planned)
{
    fixed_interval_ns = settings->flush_ns;
    output = planned;
    instr_recorder_start(output, settings->max_size);
    instr_sealer_prepare();
    return instr_background_start(work, stop_measuring);
}

void instr_flusher_release(void)
{
    instr_futex_raise_to(&progress, RUNNING);
}

void instr_flusher_wake(void)
{
    instr_futex_raise(&wakes);
}

static bool await_for(unsigned *counter, unsigned value, int seconds)
{
    return instr_futex_await(counter, value, seconds * INSTR_SECOND);
}

/* While the disk hangs, a program that asks at every step must not wait at every step. */
void instr_flusher_flush(void)
{
    static unsigned overdue;
    unsigned ticket = __atomic_add_fetch(&flushes_asked, 1, __ATOMIC_RELEASE);
    instr_flusher_wake();
    if (instr_futex_reached(&flushes_done, __atomic_load_n(&overdue, __ATOMIC_RELAXED)) &&
        !await_for(&flushes_done, ticket, PATIENCE_SECONDS))
        __atomic_store_n(&overdue, ticket, __ATOMIC_RELAXED);
}

static void await_progress(enum progress wanted, int seconds)
{
    if (__atomic_load_n(&gave_up, __ATOMIC_RELAXED) || await_for(&progress, wanted, seconds))
        return;
    __atomic_store_n(&gave_up, true, __ATOMIC_RELAXED);
    instr_log(INSTR_LOG_WARNING,
              "gave up on rank %d's last results after %d s; what was written before is readable",
              instr_session.process.rank, seconds);
}

void instr_flusher_stop(const char *how)
{
    const char *none = NULL;
    __atomic_compare_exchange_n(&ending, &none, how, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    instr_background_alarm();
    instr_flusher_wake();
    await_progress(STOPPED, PATIENCE_SECONDS);
}

void instr_flusher_wait(void)
{
    if (!__atomic_load_n(&ending, __ATOMIC_ACQUIRE))
        return;
    instr_sealer_release(0);
    await_progress(SEALED, INSTR_SEAL_SECONDS + PATIENCE_SECONDS);
}
