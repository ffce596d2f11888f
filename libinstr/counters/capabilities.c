/* What this user can do on this machine, found by trying it. */
#include "base/error.h"
#include "base/sized.h"
#include "counters/direct.h"
#include "counters/group.h"

#include <errno.h>
#include <instr/counters.h>
#include <sched.h>

#define MOST_COUNTERS 32

static const struct instr_place caller = {0, -1};

static struct perf_event_attr in_user_mode(uint32_t type, uint64_t config, uint64_t period)
{
    return (struct perf_event_attr){.type = type,
                                    .config = config,
                                    .sample_period = period,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

/* Cycles and instructions may have counters of their own, so branches go first. */
static uint32_t count_hardware_counters(void)
{
    struct perf_event_attr attr = in_user_mode(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 0);
    if (!instr_perf_opens(attr, caller))
        attr.config = PERF_COUNT_HW_INSTRUCTIONS;
    if (!instr_perf_opens(attr, caller))
        return 0;
    const struct perf_event_attr *copies[MOST_COUNTERS];
    int count = 0;
    for (; count < MOST_COUNTERS; count++) {
        copies[count] = &attr;
        if (!instr_group_would_run(copies, count + 1))
            break;
    }
    return count;
}

static bool can_read_directly(void)
{
    struct perf_event_attr attr = in_user_mode(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
    struct instr_perf perf;
    struct instr_ring ring = {0};
    int64_t count;
    attr.pinned = 1;
    instr_perf_allow_direct_reads(&attr);
    if (!INSTR_HAS_DIRECT_READS || instr_perf_open(&perf, &attr, caller, NULL) != 0)
        return false;
    bool works =
        instr_ring_map_view(&ring, &perf, 0) == 0 && instr_direct_read(ring.control, &count);
    instr_ring_unmap(&ring);
    instr_perf_close(&perf);
    return works;
}

int instr_get_capabilities(instr_capabilities *capabilities)
{
    int saved_errno = errno;
    struct perf_event_attr clock = in_user_mode(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0);
    struct perf_event_attr in_kernel = {.type = clock.type, .config = clock.config};
    int cpu = sched_getcpu();
    instr_capabilities found = {
        .perf_event = instr_perf_opens(clock, caller),
        .hardware_counters = count_hardware_counters(),
        .interrupts = instr_perf_opens(in_user_mode(clock.type, clock.config, INT32_MAX), caller),
        .hardware_interrupts = instr_perf_opens(
            in_user_mode(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, INT32_MAX), caller),
        .user_reads = can_read_directly(),
        .kernel_domain = instr_perf_opens(in_kernel, caller),
        .cpu_target = instr_perf_opens(clock, (struct instr_place){-1, cpu < 0 ? 0 : cpu}),
    };
    /* The kernel asks only for the right to read the process, which ptrace_scope leaves alone. */
    found.attach = found.perf_event;
    return instr_keep_errno(instr_copy_result(capabilities, &found, sizeof found), saved_errno);
}
