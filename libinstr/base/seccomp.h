/* A seccomp filter may kill the process for a system call that the program itself never makes. */
#ifndef INSTR_BASE_SECCOMP_H
#define INSTR_BASE_SECCOMP_H

#include <stdbool.h>

/* What instr may need beyond the calls of any threaded program. */
enum instr_kernel_feature {
    INSTR_PERF_EVENT,
    INSTR_MEMORY_COPY,
    INSTR_MINCORE,
    INSTR_CLOSE_RANGE,
    INSTR_UNSHARE,
    INSTR_CPU_TIMERS,
    INSTR_SIGNAL_STACKS,
    INSTR_SIGNAL_QUEUEING,
    INSTR_RESOURCE_USAGE,
    INSTR_FILE_SYNC,
    INSTR_AFFINITY,
    INSTR_THREAD_NAMES,
    INSTR_KERNEL_FEATURES
};

/* Under a filter, tries each feature in a child process that the program cannot notice. The first
 * does so once, and the second again, as the program may have added a filter since. */
void instr_seccomp_probe_once(void);
void instr_seccomp_probe(void);

/* False if the latest probe found it fatal. The call may still fail. Safe in a signal handler. */
bool instr_seccomp_allows(enum instr_kernel_feature feature);

/* instr_host.allows_system_call. */
int instr_seccomp_allows_call(const char *name);

#endif
