/* Preloaded, it stands in for a PMU: every hardware event counts writes to the watched word, and
 * runs only while the thread is on one CPU. That is CPU 1 for the PMU of type 8, and else CPU 0.
 * The kernel then reports the same times as for a hybrid CPU, or for an event that takes turns.
 * With -DAS_CLOCK, every hardware event is the thread's CPU time instead. With -DFIRST_THREAD,
 * there is no descriptor left for any other thread. */
#include "watched.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

enum { SECOND_PMU = 8, ARGUMENTS = 6 };

static long (*real_syscall)(long, ...);

long syscall(long number, ...)
{
    if (!real_syscall)
        real_syscall = dlsym(RTLD_NEXT, "syscall");
    long words[ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);

    struct perf_event_attr attr;
    const struct perf_event_attr *asked = (const void *)words[0];
    if (number == SYS_perf_event_open && asked->type == PERF_TYPE_HARDWARE) {
#ifdef FIRST_THREAD
        if (words[1] && words[1] != real_syscall(SYS_getpid)) {
            errno = EMFILE;
            return -1;
        }
#endif
        attr = *asked;
        attr.type = PERF_TYPE_BREAKPOINT;
        attr.config = 0;
        attr.bp_type = HW_BREAKPOINT_W;
        attr.bp_addr = WATCHED_ADDRESS;
        attr.bp_len = HW_BREAKPOINT_LEN_8;
        words[0] = (long)&attr;
        words[2] = asked->config >> 32 == SECOND_PMU;
#ifdef AS_CLOCK
        attr = *asked;
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_TASK_CLOCK;
        words[2] = -1;
#endif
    }
    return real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
