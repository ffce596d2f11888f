/* What a blocked thread waits for, from /proc/PID/task/TID/syscall. */
#ifndef INSTR_PLUGINS_SAMPLER_WAIT_KIND_H
#define INSTR_PLUGINS_SAMPLER_WAIT_KIND_H

#include <stdbool.h>
#include <stdint.h>

enum wait_kind {
    WAIT_UNKNOWN, /* for time that no look found */
    WAIT_SLEEP,
    WAIT_EVENT, /* for another thread or process to have something to say */
    WAIT_LOCK,
    WAIT_IO,
    WAIT_FAULT,
    WAIT_KINDS
};

extern const char *const instr_wait_kind_names[WAIT_KINDS];

struct blocked_call {
    long number; /* -1 outside system calls */
    uintptr_t arguments[6], sp, pc;
};

/* False for a thread that is running, and for anything that is not such a line. */
bool instr_blocked_call_parse(const char *text, struct blocked_call *call);

/* It may ask the kernel what a descriptor of thread `tid` is. */
enum wait_kind instr_wait_kind_of(const struct blocked_call *call, int tid);

#endif
