#include "session/background.h"

#include "session/descriptors.h"
#include "session/futex.h"
#include "session/state.h"

#include <signal.h>

static void (*the_work)(void), (*the_alarm)(void), (*the_errand)(void);
static unsigned deputy_wakes, errands_asked, errands_done;
static bool alarmed, work_is_done;
static bool is_alone; /* there was no second thread to be had, so the deputy works too */

static int create_thread(pthread_t *thread, void *(*routine)(void *))
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    instr_session_enter();
    int error = pthread_create(thread, NULL, routine, NULL);
    instr_session_leave();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

static void *run_worker(void *unused)
{
    instr_descriptors_detach();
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
    pthread_setname_np(pthread_self(), "instr"); /* the worker inherits it */
    pthread_t worker;
    if (create_thread(&worker, run_worker) != 0) {
        is_alone = true;
        the_work();
        return unused;
    }
    serve();
    /* A process's last thread runs its exit handlers and empties its streams, which need the
     * program's descriptors. */
    pthread_join(worker, NULL);
    return unused;
}

int instr_background_start(void (*work)(void), void (*on_alarm)(void))
{
    the_work = work;
    the_alarm = on_alarm;
    pthread_t deputy;
    int error = create_thread(&deputy, run_deputy);
    return error ? error : pthread_detach(deputy);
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
