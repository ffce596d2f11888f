#include "sampler/wait_kind.h"

#include "util/read_file.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const instr_wait_kind_names[WAIT_KINDS] = {"", "sleep", "event", "lock", "io", "fault"};

bool instr_blocked_call_parse(const char *text, struct blocked_call *call)
{
    enum { ARGUMENTS = sizeof call->arguments / sizeof *call->arguments };
    char *end;
    *call = (struct blocked_call){strtol(text, &end, 10)};
    for (int i = call->number < 0 ? ARGUMENTS : 0; i < ARGUMENTS + 2 && end != text; i++) {
        uintptr_t word = strtoull(text = end, &end, 16);
        *(i < ARGUMENTS ? &call->arguments[i] : i == ARGUMENTS ? &call->sp : &call->pc) = word;
    }
    return end != text && call->sp && call->pc;
}

/* A lock that has waiters holds 2 in the C library and its streams, and 3 if a reader waits for a
 * writer. Robust mutexes and GNU OpenMP's set the top bit beside a holder. */
static bool is_lock(const struct blocked_call *call)
{
    enum { LOCK_PI2 = 13 };
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK, value = (int)call->arguments[2];
    return operation == FUTEX_LOCK_PI || operation == LOCK_PI2 ||
           (operation == FUTEX_WAIT && (value == 2 || value < 0)) ||
           (operation == FUTEX_WAIT_BITSET && (value == 2 || value == 3));
}

/* By its name and by where the thread waits, as asking a network file system could hang. */
static bool is_file(int tid, int fd)
{
    char link[64], path[8] = "", waits_in[64] = "";
    snprintf(link, sizeof link, "/proc/self/task/%d/fd/%d", tid, fd);
    syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
    if (*path != '/' || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return false;
    snprintf(link, sizeof link, "/proc/self/task/%d/wchan", tid);
    return !read_text(link, waits_in, sizeof waits_in) || !strstr(waits_in, "pipe");
}

enum wait_kind instr_wait_kind_of(const struct blocked_call *call, int tid)
{
    switch (call->number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WAIT_SLEEP;
    case SYS_futex:
        return is_lock(call) ? WAIT_LOCK : WAIT_EVENT;
    case SYS_flock:
    case SYS_fcntl:
        return WAIT_LOCK;
    case SYS_read:
    case SYS_readv:
        return is_file(tid, (int)call->arguments[0]) ? WAIT_IO : WAIT_EVENT;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
    case SYS_pause:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
#ifdef SYS_futex_waitv
    case SYS_futex_waitv:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_restart_syscall:
    case SYS_accept:
    case SYS_accept4:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_msgrcv:
    case SYS_mq_timedreceive:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_ioctl:
        return WAIT_EVENT;
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_brk:
        return WAIT_FAULT;
    default:
        return call->number < 0 ? WAIT_FAULT : WAIT_IO;
    }
}
