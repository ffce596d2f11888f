#include "signals/sample_signal.h"

#include "base/seccomp.h"
#include "counters/signals.h"
#include "signals/handlers.h"
#include "signals/interruptions.h"
#include "signals/stack.h"

#include <errno.h>
#include <unistd.h>

#define ACTION_SLOTS 8

static instr_sigaction_function set_action;
static instr_timer_callback timer_callback;
static bool has_stubs;
static pid_t owner; /* 0 once the signal is the program's again */

/* What the program believes the signal's action to be. Each change goes into the next slot, so that
 * a handler never meets a half-written one and nobody waits. */
static struct sigaction action_slots[ACTION_SLOTS];
static struct sigaction *programs_action = action_slots;
static unsigned slots_used;

static void set_programs_action(const struct sigaction *action)
{
    unsigned slot = __atomic_add_fetch(&slots_used, 1, __ATOMIC_RELAXED) % ACTION_SLOTS;
    action_slots[slot] = *action;
    __atomic_store_n(&programs_action, &action_slots[slot], __ATOMIC_RELEASE);
}

__attribute__((noinline)) static void call_program(int number, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = *__atomic_load_n(&programs_action, __ATOMIC_ACQUIRE);
    if (!instr_action_is_function(&action))
        return instr_context_finish_restart(context, instr_mask_of_set(&context->uc_sigmask));
    instr_interruptions_note_handler();
    if (action.sa_flags & SA_RESETHAND)
        set_programs_action(&(struct sigaction){.sa_handler = SIG_DFL});
    instr_mask_swap(instr_mask_of_set(&action.sa_mask) | instr_mask_of_set(&context->uc_sigmask) |
                    (action.sa_flags & SA_NODEFER ? 0 : INSTR_MASK_OF(number)));
    if (action.sa_flags & SA_ONSTACK)
        instr_signal_stack_call_handler(action.sa_sigaction, number, info, context);
    else
        action.sa_sigaction(number, info, context);
}

static bool is_from_timer(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_callback;
}

struct arrival {
    siginfo_t *info;
    ucontext_t *context;
};

static __thread bool is_on_tick __attribute__((tls_model("initial-exec")));

bool instr_sample_signal_is_on_tick(void)
{
    return is_on_tick;
}

static void take_sample(void *pointer)
{
    const struct arrival *arrival = pointer;
    int saved_errno = errno, overrun = arrival->info->si_overrun;
    is_on_tick = is_from_timer(arrival->info);
    if (is_on_tick)
        timer_callback(overrun < INT32_MAX ? overrun + 1 : INT32_MAX, arrival->context);
    else
        instr_listeners_call(arrival->info, arrival->context);
    is_on_tick = false;
    instr_interruptions_note_sample(arrival->context);
    errno = saved_errno;
}

static void on_signal(int number, siginfo_t *info, void *pointer)
{
    ucontext_t *context = pointer;
    if (!is_from_timer(info) && !instr_listeners_expect(info))
        return call_program(number, info, context);
    instr_signal_stack_call_sample(take_sample, &(struct arrival){info, context}, context);
    instr_context_finish_restart(context,
                                 instr_mask_of_set(&context->uc_sigmask) | INSTR_MASK_OF(number));
}

void instr_sample_signal_timer_event(int tid, struct sigevent *event)
{
    *event = (struct sigevent){.sigev_value.sival_ptr = &timer_callback,
                               .sigev_signo = INSTR_SAMPLE_SIGNAL,
                               .sigev_notify = SIGEV_THREAD_ID};
    event->_sigev_un._tid = tid;
}

/* The program's sigaction, from the start of the measurement to the end of the process. */
static int stand_in(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != INSTR_SAMPLE_SIGNAL)
        return instr_handlers_set(set_action, number, action, old);
    struct sigaction before = *__atomic_load_n(&programs_action, __ATOMIC_ACQUIRE);
    /* A child has no samples, and after vfork must not write to the parent's memory. */
    if (getpid() != __atomic_load_n(&owner, __ATOMIC_RELAXED)) {
        struct sigaction present;
        if (instr_handlers_set(set_action, number, action, &present) != 0)
            return -1;
        before = present.sa_sigaction == on_signal ? before : present;
    } else if (action) {
        set_programs_action(action);
    }
    if (old)
        *old = before;
    return 0;
}

/* Without the layer a stub would show, so only the mask changes. */
static void guard_present_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number == INSTR_SAMPLE_SIGNAL || set_action(number, NULL, &action) != 0 ||
            !instr_action_is_function(&action))
            continue;
        if (has_stubs)
            instr_handlers_set(set_action, number, &action, NULL);
        else if (action.sa_flags & SA_ONSTACK && !sigaddset(&action.sa_mask, INSTR_SAMPLE_SIGNAL))
            set_action(number, &action, NULL);
    }
}

const char *instr_sample_signal_take(const instr_host *host, instr_timer_callback on_timer)
{
    if (owner)
        return "another plugin has the sampling signal; leave one of them out";
    if (!instr_seccomp_allows(INSTR_SIGNAL_QUEUEING) || !instr_signal_stack_open())
        return "a seccomp filter forbids sigaltstack, tgkill or rt_tgsigqueueinfo; allow them";
    const struct instr_signal_service *service = host->service(INSTR_SIGNAL_SERVICE);
    set_action = service ? service->undiverted : sigaction;
    has_stubs = service;
    timer_callback = on_timer;
    owner = getpid();
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* No handler may interrupt a sample and jump out of it. */
    action.sa_mask.__val[0] = has_stubs ? instr_handlers_sample_mask()
                                        : ~(INSTR_MASK_OF(SIGSYS) | INSTR_MASK_OF(SIGTRAP));
    if (set_action(INSTR_SAMPLE_SIGNAL, NULL, programs_action) != 0 ||
        set_action(INSTR_SAMPLE_SIGNAL, &action, NULL) != 0)
        return "SIGURG cannot be caught here";
    instr_listeners_share(INSTR_SAMPLE_SIGNAL, true);
    if (service)
        service->divert(stand_in);
    guard_present_handlers();
    if (has_stubs) {
        instr_signal_stacks_take_over();
        instr_signal_stack_open();
    }
    return NULL;
}

bool instr_sample_signal_is_intact(void)
{
    struct sigaction present = {0};
    set_action(INSTR_SAMPLE_SIGNAL, NULL, &present);
    return present.sa_sigaction == on_signal;
}

void instr_sample_signal_release(void)
{
    if (!instr_listeners_share(INSTR_SAMPLE_SIGNAL, false))
        return;
    __atomic_store_n(&owner, 0, __ATOMIC_RELAXED);
    if (!instr_sample_signal_is_intact())
        return;
    /* Ignoring it first discards those of ours that are still pending. */
    set_action(INSTR_SAMPLE_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    (has_stubs ? stand_in : set_action)(INSTR_SAMPLE_SIGNAL,
                                        __atomic_load_n(&programs_action, __ATOMIC_ACQUIRE), NULL);
}
