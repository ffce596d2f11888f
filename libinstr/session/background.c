#include "session/background.h"

#include "base/descriptors.h"
#include "base/fd_thread.h"
#include "base/futex.h"
#include "session/monitor.h"
#include "session/state.h"

/* Plugins' hooks run on the deputy, and the program's exit handlers may. */
enum { WORKER_STACK = 512 << 10, DEPUTY_STACK = 8 << 20 };

static void (*the_work)(void), (*the_alarm)(void), (*the_errand)(void);
static unsigned deputy_wakes, errands_asked, errands_done;
static bool alarmed, work_is_done;
static pthread_t worker;
static bool is_alone; /* there was no second thread to be had, so the deputy works too */
static unsigned worker_is_settled;

static void *run_worker(void *unused)
{
    instr_own_thread_enter();
    instr_descriptors_detach(0);
    the_work();
    __atomic_store_n(&work_is_done, true, __ATOMIC_RELEASE);
    instr_futex_raise(&deputy_wakes);
    return unused;
}

static void serve(void)
{
    for (;;) {
        unsigned woken = instr_futex_read(&deputy_wakes), asked = instr_futex_read(&errands_asked);
        if (__atomic_load_n(&work_is_done, __ATOMIC_ACQUIRE))
            return;
        if (__atomic_exchange_n(&alarmed, false, __ATOMIC_ACQUIRE))
            the_alarm();
        if (asked != errands_done) {
            the_errand();
            instr_futex_raise_to(&errands_done, asked);
        }
        instr_futex_await(&deputy_wakes, woken + 1, INSTR_NEVER);
    }
}

static void *run_deputy(void *unused)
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
    pthread_t deputy;
    int error = instr_own_thread_create(&deputy, DEPUTY_STACK, run_deputy, NULL);
    if (error)
        return error;
    is_alone = instr_own_thread_create(&worker, WORKER_STACK, run_worker, NULL) != 0;
    /* Without it, files are opened in the program's table for a moment. */
    instr_fd_threads_start();
    instr_monitor_start();
    instr_futex_raise(&worker_is_settled);
    return pthread_detach(deputy);
}

void instr_background_delegate(void (*errand)(void))
{
    if (is_alone)
        return errand();
    the_errand = errand;
    unsigned ticket = __atomic_add_fetch(&errands_asked, 1, __ATOMIC_RELEASE);
    instr_futex_raise(&deputy_wakes);
    instr_futex_await(&errands_done, ticket, INSTR_NEVER);
}

void instr_background_alarm(void)
{
    __atomic_store_n(&alarmed, true, __ATOMIC_RELEASE);
    instr_futex_raise(&deputy_wakes);
}
