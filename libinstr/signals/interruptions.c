#include "signals/interruptions.h"

#include "signals/handlers.h"

#include <errno.h>
#include <instr/layer.h>
#include <sys/syscall.h>
#include <unistd.h>

static INSTR_FAST_TLS volatile uint32_t handlers_run, handlers_at_sample, samples_at_eintr;
static bool saw_io_uring;

void instr_interruptions_note_handler(void)
{
    handlers_run++;
}

void instr_interruptions_note_io_uring(void)
{
    __atomic_store_n(&saw_io_uring, true, __ATOMIC_RELAXED);
}

bool instr_interruptions_saw_io_uring(void)
{
    return __atomic_load_n(&saw_io_uring, __ATOMIC_RELAXED);
}

static bool has_pending_signal(void)
{
    instr_mask pending = 0;
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    return pending & ~INSTR_MASK_OF(INSTR_SAMPLE_SIGNAL);
}

void instr_interruptions_note_sample(ucontext_t *context)
{
    if (!instr_context_has_eintr(context)) {
        handlers_at_sample = handlers_run;
        return;
    }
    /* Samples that fell due in a handler of the program's come just as that one returns. */
    bool follows_handler = handlers_run != handlers_at_sample;
    samples_at_eintr++;
    if (instr_context_left_io_uring(context, !follows_handler && !has_pending_signal()))
        instr_interruptions_note_io_uring();
}

uint64_t instr_layer_signal_mark(void)
{
    return (uint64_t)handlers_run << 32 | samples_at_eintr;
}

bool instr_layer_only_sampled_since(uint64_t mark)
{
    int saved_errno = errno;
    bool only = handlers_run == mark >> 32 && samples_at_eintr != (uint32_t)mark &&
                instr_handlers_are_all_guarded();
    errno = saved_errno;
    return only;
}
