/* Notices a program that opens counters of its own, as PAPI does, so that instr's can yield. The C
 * library has no other way to call perf_event_open. */
#include "interpose/next.h"

#include <instr/layer.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

HIDDEN_FUNCTION(long, syscall, (long, ...))

/* Only a call that succeeded is known to have a readable attr. */
static __attribute__((noinline)) long open_event(const struct perf_event_attr *attr, long pid,
                                                 long cpu, long group, long flags)
{
    long fd = next_syscall()(SYS_perf_event_open, attr, pid, cpu, group, flags);
    if (fd >= 0 && instr_layer_event_opened)
        instr_layer_event_opened(attr->type);
    return fd;
}

/* Like the C library's, it passes on six arguments however many there are. */
EXPORTED(long, syscall, (long number, void *a, long b, long c, long d, long e, long f))
{
    if (__builtin_expect(number == SYS_perf_event_open, 0))
        return open_event(a, b, c, d, e);
    return next_syscall()(number, a, b, c, d, e, f);
}
