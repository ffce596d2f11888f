#include "session/background.h"

#include "base/descriptors.h"
#include "base/fd_thread.h"
#include "base/futex.h"
#include "session/monitor.h"
#include "session/state.h"

/* Plugins' hooks run on the hook thread, and the program's exit handlers may. */
enum { WORKER_STACK = 512 << 10, HOOK_THREAD_STACK = 8 << 20 };

static void (*the_work)(void), (*the_alarm)(void), (*the_task)(void);
static unsigned hook_thread_wakes, tasks_asked, tasks_done;
static bool alarmed, work_is_done;
static pthread_t worker;
static bool is_alone; /* there was no second thread to be had, so the hook thread works too */
static unsigned worker_is_settled;

static void *run_worker(void *unused)
{
    instr_own_thread_enter();
    instr_descriptors_detach(0);
    the_work();
    __atomic_store_n(&work_is_done, true, __ATOMIC_RELEASE);
    instr_futex_raise(&hook_thread_wakes);
    return unused;
}

static void serve(void)
{
    for (;;) {
        unsigned woken = instr_futex_read(&hook_thread_wakes),
                 asked = instr_futex_read(&tasks_asked);
        if (__atomic_load_n(&work_is_done, __ATOMIC_ACQUIRE))
            return;
        if (__atomic_exchange_n(&alarmed, false, __ATOMIC_ACQUIRE))
            the_alarm();
        if (asked != tasks_done) {
            the_task();
            instr_futex_raise_to(&tasks_done, asked);
        }
        instr_futex_await(&hook_thread_wakes, woken + 1, INSTR_NEVER);
    }
}

static void *run_hook_thread(void *unused)
{
    instr_own_thread_enter();
    instr_futex_await(&worker_is_settled, 1, INSTR_NEVER);
    if (is_alone) {
        the_work();
    } else {
        serve();
        pthread_join(worker, NULL);
    }
    instr_monitor_stop();
    /* A process's last thread runs its exit handlers and empties its streams, which need the
     * program's descriptors. */
    instr_fd_threads_stop();
    return unused;
}

int instr_background_start(void (*work)(void), void (*on_alarm)(void))
{
    the_work = work;
    the_alarm = on_alarm;
    instr_own_threads_prepare();
    pthread_t hook_thread;
    int error = instr_own_thread_create(&hook_thread, HOOK_THREAD_STACK, run_hook_thread, NULL);
    if (error)
        return error;
    is_alone = instr_own_thread_create(&worker, WORKER_STACK, run_worker, NULL) != 0;
    /* Without it, files are opened in the program's table for a moment. */
    instr_fd_threads_start();
    instr_monitor_start();
    instr_futex_raise(&worker_is_settled);
    return pthread_detach(hook_thread);
}

void instr_background_delegate(void (*task)(void))
{
    if (is_alone)
        return task();
    the_task = task;
    unsigned ticket = __atomic_add_fetch(&tasks_asked, 1, __ATOMIC_RELEASE);
    instr_futex_raise(&hook_thread_wakes);
    instr_futex_await(&tasks_done, ticket, INSTR_NEVER);
}

void instr_background_alarm(void)
{
    __atomic_store_n(&alarmed, true, __ATOMIC_RELEASE);
    instr_futex_raise(&hook_thread_wakes);
}
