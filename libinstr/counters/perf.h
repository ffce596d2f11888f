/* One perf_event descriptor. It is in the table of the thread that opened it: an fd thread's, or
 * else the program's, which may close it and use the number for a file. */
#ifndef INSTR_COUNTERS_PERF_H
#define INSTR_COUNTERS_PERF_H

#include "base/fd_thread.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define INSTR_PERF_FORMAT_LOST (1U << 4)

/* Where an event counts: a thread on any CPU (-1), any thread (-1) on a CPU, or both. */
struct instr_place {
    pid_t tid;
    int cpu;
};

struct instr_perf {
    int fd;
    uint64_t id;
    struct instr_fd_thread *holder; /* NULL if it is in the program's table */
};

/* Returns 0 or a negative errno. Takes out of `attr` the newer options that the kernel lacks. */
int instr_perf_open(struct instr_perf *perf, struct perf_event_attr *attr, struct instr_place place,
                    const struct instr_perf *leader);

/* Whether the caller is inside instr_perf_open. */
bool instr_perf_is_opening(void);

/* A system call whose first argument is the descriptor. Returns its result or a negative errno.
 * Safe in a signal handler. */
long instr_perf_call(const struct instr_perf *perf, long number, long second, long third);

static inline long instr_perf_ioctl(const struct instr_perf *perf, unsigned long request,
                                    const void *argument)
{
    return instr_perf_call(perf, SYS_ioctl, (long)request, (long)argument);
}

/* Maps its first `size` bytes. Returns 0 or a negative errno. */
int instr_perf_map(const struct instr_perf *perf, size_t size, int protection, void **memory);

/* Whether the number still means this event. Harmless to any other file; safe in a handler. */
bool instr_perf_is_intact(const struct instr_perf *perf);

/* Returns a size or a negative errno. Not read(), which is a cancellation point and which other
 * tools wrap. Inline, as the processor mispredicts each return that follows a system call. */
static inline long instr_perf_read(const struct instr_perf *perf, void *buffer, long size)
{
    long result;
    if (__builtin_expect(perf->holder != NULL, 0))
        return instr_perf_call(perf, SYS_read, (long)buffer, size);
#if defined(__x86_64__) && !defined(__clang_analyzer__)
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "0"((long)SYS_read), "D"((long)perf->fd), "S"(buffer), "d"(size)
                     : "rcx", "r11", "memory");
#else
    if ((result = syscall(SYS_read, perf->fd, buffer, size)) < 0)
        result = -errno;
#endif
    return result;
}

/* Does nothing unless it is intact. */
void instr_perf_close(const struct instr_perf *perf);

/* Whether the event opens alone. */
bool instr_perf_opens(struct perf_event_attr attr, struct instr_place place);

/* Asks that the event, and its signals, end at exec, even if a child still holds the descriptor. */
void instr_perf_end_at_exec(struct perf_event_attr *attr);

/* Asks for the right to read this hardware event from user space. */
void instr_perf_allow_direct_reads(struct perf_event_attr *attr);

/* Turns a negative errno from instr_perf_open into an instr_error, with its cause and cure. */
int instr_perf_explain(int failure, const char *name, const struct perf_event_attr *attr,
                       struct instr_place place);

#endif
