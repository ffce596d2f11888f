#include "signals/handlers.h"

#include "signals/interruptions.h"
#include "signals/stack.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library keeps these two to itself. */
enum { CANCEL_SIGNAL = __SIGRTMIN, SETXID_SIGNAL };

/* What else a stub stands for, above the handler's address. */
#define HAD_SIGINFO ((uintptr_t)1 << 63)
#define HAD_ONSTACK ((uintptr_t)1 << 62)
#define HAD_RESETHAND ((uintptr_t)1 << 61)
#define BLOCKED_SAMPLES ((uintptr_t)1 << 60)
#define ADDRESS_BITS (BLOCKED_SAMPLES - 1)

enum { STUBS = 128 };

typedef void (*handler)(int, siginfo_t *, void *);

/* Each is set once, so a stub that the program has somehow got hold of stays right. */
static uintptr_t meanings[STUBS];
static instr_sigaction_function kernel_action;

/* Real-time signals must keep their order, which putting one off would not. */
instr_mask instr_handlers_sample_mask(void)
{
    return INSTR_MASK_OF(INSTR_SAMPLE_SIGNAL) | INSTR_MASK_OF(CANCEL_SIGNAL) |
           ~(INSTR_MASK_OF(SETXID_SIGNAL + 1) - 1);
}

/* By the mask, which no program can set, and which holds from a sample's first instruction to its
 * last. A handler that chains to another may pass no context, but then it points elsewhere. */
static bool interrupts_sample(const ucontext_t *context)
{
    const instr_mask own = INSTR_MASK_OF(CANCEL_SIGNAL) | INSTR_MASK_OF(SETXID_SIGNAL);
    return instr_signal_stack_holds(context) &&
           instr_signal_stack_holds((void *)instr_context_sp(context)) &&
           (instr_mask_of_set(&context->uc_sigmask) & own) == INSTR_MASK_OF(CANCEL_SIGNAL) &&
           sigismember(&context->uc_sigmask, INSTR_SAMPLE_SIGNAL);
}

/* The instruction would only run again. */
static bool is_fault(int number, const siginfo_t *info)
{
    return info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                                 number == SIGFPE || number == SIGTRAP || number == SIGSYS);
}

static __attribute__((noinline)) void undo_reset(int number, handler stub)
{
    struct sigaction action;
    if (kernel_action(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
        action.sa_sigaction = stub;
        kernel_action(number, &action, NULL);
    }
}

/* Sends it again, to this thread, where it stays blocked until the sample returns. */
static __attribute__((noinline)) void put_off(int number, siginfo_t *info, ucontext_t *context,
                                              handler reset_stub)
{
    int saved_errno = errno;
    sigaddset(&context->uc_sigmask, number);
    instr_mask_swap(instr_mask_of_set(&context->uc_sigmask));
    if (reset_stub)
        undo_reset(number, reset_stub);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info);
    errno = saved_errno;
}

/* Every call is a jump, so a handler finds its stack as the kernel left it. */
static __attribute__((noinline)) void relay(int number, siginfo_t *info, void *context, int index,
                                            handler stub)
{
    uintptr_t meaning = __atomic_load_n(&meanings[index], __ATOMIC_RELAXED);
    handler programs = (handler)(meaning & ADDRESS_BITS);
    if (interrupts_sample(context) && !is_fault(number, info))
        return put_off(number, info, context, meaning & HAD_RESETHAND ? stub : NULL);
    instr_interruptions_note_handler();
    if (meaning & HAD_ONSTACK)
        instr_signal_stack_call_handler(programs, number, info, context);
    else
        programs(number, info, context);
}

/* clang-format off */
#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_64(X, n) TIMES_8(X, n##0) TIMES_8(X, n##1) TIMES_8(X, n##2) TIMES_8(X, n##3) \
                       TIMES_8(X, n##4) TIMES_8(X, n##5) TIMES_8(X, n##6) TIMES_8(X, n##7)
#define EACH_STUB(X) TIMES_64(X, 00) TIMES_64(X, 01) /* in octal */

#define DEFINE_STUB(index) \
    static void stub_##index(int number, siginfo_t *info, void *context) \
    { relay(number, info, context, index, stub_##index); }
#define LIST_STUB(index) stub_##index,

EACH_STUB(DEFINE_STUB)
static const handler stubs[STUBS] = {EACH_STUB(LIST_STUB)};
/* clang-format on */

static handler stub_for(uintptr_t meaning)
{
    for (int i = 0; i < STUBS; i++) {
        uintptr_t found = 0;
        if (__atomic_compare_exchange_n(&meanings[i], &found, meaning, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == meaning)
            return stubs[i];
    }
    return NULL;
}

/* 0 if it is no stub. */
static uintptr_t meaning_of(const struct sigaction *action)
{
    for (int i = 0; i < STUBS; i++)
        if (stubs[i] == action->sa_sigaction)
            return __atomic_load_n(&meanings[i], __ATOMIC_RELAXED);
    return 0;
}

static void wrap(struct sigaction *action)
{
    uintptr_t address = meaning_of(action) ?: (uintptr_t)action->sa_sigaction;
    handler stub =
        stub_for((address & ADDRESS_BITS) | (action->sa_flags & SA_SIGINFO ? HAD_SIGINFO : 0) |
                 (action->sa_flags & SA_ONSTACK ? HAD_ONSTACK : 0) |
                 (action->sa_flags & SA_RESETHAND ? HAD_RESETHAND : 0) |
                 (sigismember(&action->sa_mask, INSTR_SAMPLE_SIGNAL) ? BLOCKED_SAMPLES : 0));
    if (!stub)
        return;
    action->sa_sigaction = stub;
    action->sa_flags |= SA_SIGINFO;
    /* An alternate stack may have no room for a second signal frame, so samples wait meanwhile. */
    if (action->sa_flags & SA_ONSTACK)
        sigaddset(&action->sa_mask, INSTR_SAMPLE_SIGNAL);
}

static void unwrap(struct sigaction *action)
{
    uintptr_t meaning = meaning_of(action);
    if (!meaning)
        return;
    action->sa_sigaction = (handler)(meaning & ADDRESS_BITS);
    if (!(meaning & HAD_SIGINFO))
        action->sa_flags &= ~SA_SIGINFO;
    if (!(meaning & BLOCKED_SAMPLES))
        sigdelset(&action->sa_mask, INSTR_SAMPLE_SIGNAL);
}

int instr_handlers_set(instr_sigaction_function set_action, int number,
                       const struct sigaction *action, struct sigaction *old)
{
    struct sigaction wrapped;
    __atomic_store_n(&kernel_action, set_action, __ATOMIC_RELAXED);
    if (action && instr_action_is_function(action)) {
        wrapped = *action;
        wrap(&wrapped);
        action = &wrapped;
    }
    int result = set_action(number, action, old);
    if (result == 0 && old)
        unwrap(old);
    return result;
}

bool instr_handlers_are_all_guarded(void)
{
    instr_sigaction_function get_action = __atomic_load_n(&kernel_action, __ATOMIC_RELAXED);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number != INSTR_SAMPLE_SIGNAL &&
            (get_action ?: sigaction)(number, NULL, &action) == 0 &&
            instr_action_is_function(&action) && !meaning_of(&action))
            return false;
    }
    return true;
}
