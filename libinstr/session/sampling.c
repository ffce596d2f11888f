#include "session/sampling.h"

#include "session/cost.h"
#include "session/host.h"
#include "session/monitor.h"
#include "session/state.h"
#include "signals/interruptions.h"
#include "signals/sample_signal.h"
#include "unwind/tree.h"

#include <instr/service_sampling.h>
#include <instr/signal_service.h>

static enum instr_origin origin(const void *context)
{
    return instr_context_origin(context);
}

/* An MPI call's clock stops before the layer and the plugins take note of it. */
static bool is_in_own_code(const instr_thread *thread)
{
    const struct instr_layer_thread *layer = &instr_slot_of(thread)->layer;
    return instr_is_in_own_work() || __atomic_load_n(&layer->in_own_code, __ATOMIC_RELAXED) ||
           (layer->call.function && layer->call.end > layer->call.start);
}

static void count_signal(const instr_thread *thread, uint64_t began)
{
    instr_cost_of_signal(instr_slot_of(thread), began);
}

static int64_t own_stack(int64_t stack)
{
    return instr_tree_child((uint32_t)stack, INSTR_STACK_OWN, true)
               ?: instr_tree_folded(INSTR_STACK_OWN);
}

static int64_t caller_stack(int64_t stack)
{
    uint32_t caller = 0;
    int64_t address;
    instr_tree_read((uint32_t)stack, &caller, &address);
    return caller;
}

static int64_t common_stack(int64_t a, int64_t b)
{
    return instr_tree_common((uint32_t)a, (uint32_t)b);
}

static void update_times(const instr_thread *thread)
{
    instr_usage_update_times(&instr_slot_of(thread)->usage, thread->tid);
}

static int64_t blocked_stack(const instr_thread *thread, uintptr_t sp, uintptr_t pc)
{
    return instr_unwind_blocked_stack(&instr_slot_of(thread)->stack, sp, pc);
}

void instr_sampling_provide(void)
{
    static struct instr_sampling_service service = {
        .signal_number = INSTR_SAMPLE_SIGNAL,
        .take_signal = instr_sample_signal_take,
        .signal_is_intact = instr_sample_signal_is_intact,
        .release_signal = instr_sample_signal_release,
        .timer_event = instr_sample_signal_timer_event,
        .note_io_uring = instr_interruptions_note_io_uring,
        .saw_io_uring = instr_interruptions_saw_io_uring,
        .origin = origin,
        .is_in_own_code = is_in_own_code,
        .count_signal = count_signal,
        .own_stack = own_stack,
        .caller_stack = caller_stack,
        .common_stack = common_stack,
        .monitor = instr_monitor_set_round,
        .update_times = update_times,
        .blocked_stack = blocked_stack,
    };
    service.is_interposed = instr_host_services.service(INSTR_SIGNAL_SERVICE);
    instr_layer_provide(INSTR_SAMPLING_SERVICE, &service);
}
