#include "signals/stack.h"

#include "base/heap.h"
#include "base/seccomp.h"

#include <errno.h>
#include <instr/layer.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A handler that asks for an alternate stack where the program has none runs here too, so the
 * stack is large. Its top may hold a live signal frame when a sample arrives on some other stack,
 * and such a sample uses only the bottom. */
enum { STACK_SIZE = 1 << 20, BOTTOM_SIZE = 256 << 10, GUARD_SIZE = 64 << 10 };

/* Of the program's stack, beyond the kernel's frame, before a sample has left it. */
enum { ENTRY_SIZE = 512, USUAL_FRAME_SIZE = 4096 };

enum { SMALLEST_STACK = 2048, RED_ZONE = 128 };

#define AUTODISARM ((int)(1U << 31)) /* SS_AUTODISARM */

struct spare {
    struct spare *next;
    char *low;
};

static INSTR_FAST_TLS struct {
    struct spare *own; /* NULL if the thread has none */
    stack_t programs;  /* while the kernel has ours */
} stacks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct spare *spares;
static bool taken_over;

static int tell_kernel(const stack_t *stack, stack_t *before)
{
    return (int)syscall(SYS_sigaltstack, stack, before);
}

static stack_t own_stack(void)
{
    return (stack_t){.ss_sp = stacks.own->low, .ss_size = STACK_SIZE};
}

static bool is_own(const stack_t *stack)
{
    return stack->ss_sp == stacks.own->low;
}

static bool holds(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

bool instr_signal_stack_holds(const void *address)
{
    return stacks.own && (uintptr_t)address - (uintptr_t)stacks.own->low < STACK_SIZE;
}

/* A stack that disarms itself lets its handler switch away for any length of time, which would
 * leave a frame on ours. */
static bool kernel_needs(const stack_t *stack)
{
    size_t frame = getauxval(AT_MINSIGSTKSZ) ?: USUAL_FRAME_SIZE;
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= frame + ENTRY_SIZE &&
           (!__atomic_load_n(&taken_over, __ATOMIC_RELAXED) || stack->ss_flags & AUTODISARM);
}

/* Given what the kernel has now. Returns whether it then has ours. */
static bool settle(stack_t present)
{
    if (is_own(&present))
        return true;
    stack_t own = own_stack();
    if (kernel_needs(&present) || tell_kernel(&own, NULL) != 0)
        return false;
    present.ss_flags &= ~SS_ONSTACK;
    stacks.programs = present;
    return true;
}

static struct spare *take_spare(void)
{
    pthread_mutex_lock(&lock);
    struct spare *spare = spares;
    spares = spare ? spare->next : NULL;
    pthread_mutex_unlock(&lock);
    if (spare || !(spare = instr_heap_get(sizeof *spare)))
        return spare;
    char *pages = instr_pages_get(GUARD_SIZE + STACK_SIZE);
    if (!pages) {
        instr_heap_put(spare);
        return NULL;
    }
    syscall(SYS_mprotect, pages, GUARD_SIZE, PROT_NONE);
    spare->low = pages + GUARD_SIZE;
    return spare;
}

bool instr_signal_stack_open(void)
{
    int saved_errno = errno;
    stack_t present;
    instr_seccomp_probe_once();
    if (instr_seccomp_allows(INSTR_SIGNAL_STACKS) && tell_kernel(NULL, &present) == 0 &&
        (stacks.own || (stacks.own = take_spare())))
        settle(present);
    errno = saved_errno;
    return stacks.own;
}

void instr_signal_stack_close(void)
{
    stack_t present;
    struct spare *spare = stacks.own;
    if (!spare || tell_kernel(NULL, &present) != 0 ||
        (is_own(&present) && tell_kernel(&stacks.programs, NULL) != 0))
        return;
    stacks.own = NULL;
    pthread_mutex_lock(&lock);
    spare->next = spares;
    spares = spare;
    pthread_mutex_unlock(&lock);
}

void instr_signal_stacks_take_over(void)
{
    __atomic_store_n(&taken_over, true, __ATOMIC_RELAXED);
}

/* In a handler on our stack the kernel allows no change, where the program expects that it does. */
static int note_programs(const stack_t *stack)
{
    bool disables = stack->ss_flags & SS_DISABLE;
    if (!disables && stack->ss_size < SMALLEST_STACK)
        return errno = ENOMEM, -1;
    stacks.programs = disables ? (stack_t){.ss_flags = SS_DISABLE} : *stack;
    return 0;
}

int instr_layer_sigaltstack(const stack_t *stack, stack_t *before)
{
    stack_t present, next;
    if (!stacks.own || tell_kernel(NULL, &present) != 0)
        return tell_kernel(stack, before);
    stack_t shown = is_own(&present) ? stacks.programs : present;
    int result = 0;
    if (stack && is_own(&present) && present.ss_flags & SS_ONSTACK) {
        result = note_programs(stack);
    } else if (stack) {
        /* The kernel judges the request, and no sample comes while it has the program's stack. */
        instr_mask mask = instr_mask_swap(INSTR_ALL_SIGNALS);
        if ((result = tell_kernel(stack, NULL)) == 0 && tell_kernel(NULL, &next) == 0)
            settle(next);
        instr_mask_swap(mask);
    }
    if (result == 0 && before)
        *before = shown;
    return result;
}

struct sample_call {
    void (*sample)(void *), *argument;
    ucontext_t *context;
};

/* The kernel has the program's stack since before the measurement, or since a handler there jumped
 * out. The return from the signal sets the alternate stack anew, from the context. */
static void sample_and_take_back(void *pointer)
{
    struct sample_call *call = pointer;
    stack_t *present = &call->context->uc_stack;
    call->sample(call->argument);
    if (!holds(present, instr_context_sp(call->context)) && present->ss_size && settle(*present))
        *present = own_stack();
}

void instr_signal_stack_call_sample(void (*sample)(void *), void *argument, ucontext_t *context)
{
    if (instr_signal_stack_holds(context)) {
        sample(argument);
    } else if (stacks.own) {
        /* The kernel would take the stack that we leave for empty, and overwrite our frame. */
        instr_mask_swap(INSTR_ALL_SIGNALS);
        instr_call_on_stack(&(struct sample_call){sample, argument, context}, sample_and_take_back,
                            stacks.own->low + BOTTOM_SIZE);
    }
}

struct handler_call {
    void (*handler)(int, siginfo_t *, void *);
    int number;
    siginfo_t *info;
    ucontext_t *context;
    instr_mask mask;
};

/* The return from the signal gives the kernel our stack again. */
static void lend_and_handle(void *pointer)
{
    const struct handler_call *call = pointer;
    tell_kernel(&stacks.programs, NULL);
    instr_mask_swap(call->mask);
    call->handler(call->number, call->info, call->context);
}

void instr_signal_stack_call_handler(void (*handler)(int, siginfo_t *, void *), int number,
                                     siginfo_t *info, ucontext_t *context)
{
    struct handler_call call = {handler, number, info, context};
    if (!instr_signal_stack_holds(&call) || !stacks.programs.ss_size)
        return handler(number, info, context);
    call.mask = instr_mask_swap(INSTR_ALL_SIGNALS);
    uintptr_t sp = instr_context_sp(context);
    instr_call_on_stack(&call, lend_and_handle,
                        holds(&stacks.programs, sp)
                            ? (char *)sp - RED_ZONE
                            : (char *)stacks.programs.ss_sp + stacks.programs.ss_size);
}

/* Another thread may have held it. */
static void reset_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_lock);
}
