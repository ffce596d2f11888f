#include "sampler/disposition.h"

#include "sampler/signal_service.h"

#include <errno.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define ACTION_SLOTS 8

static const struct instr_signal_service *service;
static instr_sigaction_function set_action;
static instr_timer_callback timer_callback;
static sighandler_t outermost_handler;
static pid_t owner;

/* What the program believes the signal's action to be. Each change goes into the next slot, so that
 * a handler never meets a half-written one and nobody waits. */
static struct sigaction action_slots[ACTION_SLOTS];
static struct sigaction *programs_action = action_slots;
static unsigned slots_used;

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void set_programs_action(const struct sigaction *action)
{
    unsigned slot = __atomic_add_fetch(&slots_used, 1, __ATOMIC_RELAXED) % ACTION_SLOTS;
    action_slots[slot] = *action;
    __atomic_store_n(&programs_action, &action_slots[slot], __ATOMIC_RELEASE);
}

__attribute__((noinline)) static void call_program(int number, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = *__atomic_load_n(&programs_action, __ATOMIC_ACQUIRE);
    if (!is_function(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        set_programs_action(&(struct sigaction){.sa_handler = SIG_DFL});
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, number);
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_callback) {
        int saved_errno = errno;
        timer_callback(info->si_overrun < INT32_MAX ? info->si_overrun + 1 : INT32_MAX, context);
        errno = saved_errno;
    } else if (info->si_code < POLL_IN || info->si_code > POLL_HUP) { /* else a late overflow */
        call_program(number, info, context);
    }
}

struct sigevent instr_disposition_timer_event(int tid)
{
    struct sigevent event = {.sigev_value.sival_ptr = &timer_callback,
                             .sigev_signo = INSTR_SAMPLE_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = tid;
    return event;
}

static bool runs_on_alternate_stack(const struct sigaction *action)
{
    return is_function(action) && action->sa_flags & SA_ONSTACK;
}

const char *instr_disposition_take(const instr_host *host, instr_timer_callback on_timer)
{
    service = host->service(INSTR_SIGNAL_SERVICE);
    set_action = service ? service->undiverted : sigaction;
    timer_callback = on_timer;
    owner = getpid();
    set_action(INSTR_SAMPLE_SIGNAL, NULL, programs_action);
    if (runs_on_alternate_stack(programs_action))
        return "the program handles SIGURG on an alternate stack, as Go does, so the sampler "
               "cannot "
               "share that signal; set INSTR_SAMPLE=off";
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    /* Nothing may interrupt a sample and jump out of it. sigfillset would let cancellation in. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    sigdelset(&action.sa_mask, SIGSYS);
    sigdelset(&action.sa_mask, SIGTRAP);
    return set_action(INSTR_SAMPLE_SIGNAL, &action, NULL) ? "SIGURG cannot be caught here" : NULL;
}

/* An alternate stack may have no room for a second signal frame, so samples wait meanwhile. */
static int set_shielded(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!action || !runs_on_alternate_stack(action))
        return set_action(number, action, old);
    struct sigaction shielded = *action;
    sigaddset(&shielded.sa_mask, INSTR_SAMPLE_SIGNAL);
    return set_action(number, &shielded, old);
}

static int stand_in(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != INSTR_SAMPLE_SIGNAL)
        return set_shielded(number, action, old);
    struct sigaction before = *__atomic_load_n(&programs_action, __ATOMIC_ACQUIRE);
    /* A child has no samples, and after vfork must not write to the parent's memory. */
    if (getpid() != owner) {
        struct sigaction present;
        if (set_action(number, action, &present) != 0)
            return -1;
        before = present.sa_handler == outermost_handler ? before : present;
    } else if (action) {
        set_programs_action(action);
    }
    if (old)
        *old = before;
    return 0;
}

static sighandler_t present_handler(void)
{
    struct sigaction present = {0};
    set_action(INSTR_SAMPLE_SIGNAL, NULL, &present);
    return present.sa_handler;
}

void instr_disposition_guard(void)
{
    outermost_handler = present_handler();
    if (service)
        service->divert(stand_in);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (set_action(number, NULL, &action) == 0 && runs_on_alternate_stack(&action))
            set_shielded(number, &action, NULL);
    }
}

bool instr_disposition_is_intact(void)
{
    return present_handler() == outermost_handler;
}

void instr_disposition_unguard(void)
{
    if (service)
        service->divert(NULL);
}

void instr_disposition_release(void)
{
    struct sigaction present;
    if (set_action(INSTR_SAMPLE_SIGNAL, NULL, &present) != 0 || present.sa_sigaction != on_signal)
        return;
    /* Ignoring it first discards those of ours that are still pending. */
    set_action(INSTR_SAMPLE_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    set_action(INSTR_SAMPLE_SIGNAL, __atomic_load_n(&programs_action, __ATOMIC_ACQUIRE), NULL);
}
