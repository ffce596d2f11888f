/* The life of the process's one measurement. */
#include "base/environment.h"
#include "base/error.h"
#include "base/fd_thread.h"
#include "base/seccomp.h"
#include "session/clock.h"
#include "session/cost.h"
#include "session/flusher.h"
#include "session/host.h"
#include "session/logs.h"
#include "session/memory.h"
#include "session/notes.h"
#include "session/plugins.h"
#include "session/process.h"
#include "session/regions.h"
#include "session/sealer.h"
#include "session/string_pool.h"
#include "session/threads.h"
#include "session/timeline.h"
#include "topology/shared_node.h"

#include <errno.h>
#include <instr/instr.h>
#include <string.h>
#include <unistd.h>

/* The process that has a flusher; a child of fork, vfork or clone has none. */
static pid_t measured_pid;

static bool has_flusher(void)
{
    return __atomic_load_n(&measured_pid, __ATOMIC_ACQUIRE) == getpid();
}

static void note_complaint(const char *problem, const char *fallback, const char *plugin)
{
    if (plugin)
        instr_note_plugin(plugin, "failed", problem);
    instr_warn("%s%s", problem, fallback);
}

static void describe_process(const struct instr_layer_launch *launch)
{
    static char host[256];
    gethostname(host, sizeof host - 1);
    instr_session.process = (instr_process){launch->rank,
                                            launch->ranks,
                                            launch->node_rank,
                                            launch->node_ranks,
                                            launch->mpi_library != NULL,
                                            host};
    instr_session.function_names = launch->function_names;
    instr_session.function_count = launch->function_count;
}

static void end_with_process(void)
{
    instr_layer_stop("exited");
    instr_layer_wait();
}

static void set_paused(bool paused)
{
    if (paused == instr_clock_is_paused())
        return;
    instr_clock_pause(paused);
    instr_threads_set_idle(paused);
    instr_threads_gather(paused);
    instr_plugins_pause(paused);
    instr_threads_pause(paused);
}

static bool run_on_fd_thread(void (*work)(void *), void *argument)
{
    return instr_fd_thread_run(instr_fd_thread_first(), work, argument);
}

/* Without the lock, as it loads libraries. Other threads are only noted until the phase changes. */
static int prepare(const struct instr_layer_launch *launch, bool *starts_paused)
{
    static struct instr_plugin_context core;
    static struct instr_output output;
    instr_clock_start();
    instr_seccomp_probe();
    instr_environment_freeze();
    describe_process(launch);
    const struct instr_settings *settings = NULL;
    if (instr_notes_start(launch->mpi_library) && instr_threads_declare() &&
        instr_regions_declare() && instr_timeline_declare() && instr_cost_declare() &&
        instr_process_declare(launch->mpi_library ? launch->init_ns : INSTR_NOT_MEASURED))
        settings = instr_settings_create(note_complaint);
    if (!settings)
        return instr_fail(INSTR_ENOMEM, "out of memory");
    for (size_t i = 0; i < settings->count; i++)
        instr_note_fact(settings->all[i].variable, settings->all[i].value);
    instr_budget_start(settings->max_size / 2);
    instr_output_plan(&output, settings->output, settings->run_id, launch);

    core = (struct instr_plugin_context){instr_host_services, "core", NULL, settings};
    core.host.string = instr_core_string;
    instr_unwind_limits =
        (struct instr_unwind_limits){!instr_seccomp_allows(INSTR_MEMORY_COPY),
                                     !instr_seccomp_allows(INSTR_MINCORE), run_on_fd_thread};
    if (instr_unwind_start(&core.host) < 0)
        return instr_fail(INSTR_ENOMEM, "out of memory");
    instr_shared_node_start(launch->key, launch->node_ranks);
    instr_placement_start(&core.host, settings->pin);
    /* Before any plugin, since only the flusher can stop them. */
    int error = instr_flusher_start(settings, &output);
    if (error)
        return instr_fail(INSTR_ESYSTEM, "cannot create a thread: %s", strerror(error));
    __atomic_store_n(&measured_pid, getpid(), __ATOMIC_RELEASE);
    instr_logs_start(instr_flusher_wake);
    instr_plugins_start(settings);
    instr_logs_fit(settings->max_size / 5);
    *starts_paused = settings->start_paused;
    return 0;
}

static int start(const struct instr_layer_launch *launch)
{
    bool starts_paused = false;
    int error = prepare(launch, &starts_paused);
    if (error)
        instr_warn("nothing is measured: %s", instr_last_error());
    instr_session_lock();
    if (!error) {
        instr_clock_calibrate();
        instr_threads_start(end_with_process);
        instr_process_update(false);
        set_paused(starts_paused);
        instr_cost_started();
    }
    instr_set_phase(error ? INSTR_ENDED : INSTR_RUNNING);
    instr_session_unlock();
    instr_flusher_release();
    return error;
}

static bool claim_start(void)
{
    instr_session_lock();
    bool is_first = instr_phase() == INSTR_IDLE;
    if (is_first)
        instr_set_phase(INSTR_STARTING);
    instr_session_unlock();
    return is_first;
}

static int refuse_start(const struct instr_layer_launch *launch)
{
    if (launch->mpi_library && has_flusher() && !instr_session.process.uses_mpi)
        instr_warn("instr_start came before MPI_Init, so each rank is a run of its own; remove "
                   "that call from an MPI program");
    return instr_fail(INSTR_ESTATE, "this process has had its one measurement");
}

int instr_layer_start(const struct instr_layer_launch *launch)
{
    int saved_errno = errno;
    instr_own_work_begin();
    int error = claim_start() ? start(launch) : refuse_start(launch);
    instr_own_work_end();
    errno = saved_errno;
    return error;
}

/* Stopping would wait for a hook that calls exit; the last flush has to do then. */
static bool can_ask_flusher(void)
{
    return has_flusher() && !instr_is_in_own_work();
}

void instr_layer_stop(const char *how)
{
    if (can_ask_flusher())
        instr_flusher_stop(how);
}

void instr_layer_wait(void)
{
    if (can_ask_flusher())
        instr_flusher_wait();
}

void instr_layer_finalized(int64_t ns)
{
    if (can_ask_flusher())
        instr_sealer_release(ns);
}

void instr_layer_flush(void)
{
    if (can_ask_flusher() && instr_phase() == INSTR_RUNNING)
        instr_flusher_flush();
}

void instr_layer_pause(bool paused)
{
    if (instr_phase() != INSTR_RUNNING || instr_is_in_own_work())
        return;
    int saved_errno = errno;
    instr_session_lock();
    if (instr_phase() == INSTR_RUNNING)
        set_paused(paused);
    instr_session_unlock();
    errno = saved_errno;
}

int instr_start(void)
{
    return instr_layer_start(&(struct instr_layer_launch){.ranks = 1, .node_ranks = 1});
}

int instr_stop(void)
{
    if (instr_phase() != INSTR_RUNNING || instr_session.process.uses_mpi)
        return instr_fail(INSTR_ESTATE, "no measurement that instr_start began is running");
    instr_layer_stop("finished");
    instr_layer_wait();
    return 0;
}

static void forget_in_child(void)
{
    instr_session_reset_lock();
    if (instr_phase() != INSTR_IDLE)
        instr_set_phase(INSTR_ENDED);
    instr_threads_forked();
    instr_process_forked();
}

bool instr_layer_has_started(void)
{
    return instr_phase() >= INSTR_STARTING;
}

static __attribute__((constructor)) void register_hooks(void)
{
    instr_process_note_start();
    pthread_atfork(NULL, NULL, forget_in_child);
    instr_thread_began(INSTR_THREAD_APPLICATION);
}

/* Later than the application's own exit handlers, one of which may still call MPI_Finalize. */
static __attribute__((destructor)) void end_at_exit(void)
{
    end_with_process();
}
