#include "base/futex.h"

#include "util/read_clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void futex(unsigned *counter, int operation, unsigned value, const struct timespec *limit)
{
    int saved_errno = errno;
    syscall(SYS_futex, counter, operation, value, limit, NULL, 0);
    errno = saved_errno;
}

void instr_futex_raise_to(unsigned *counter, unsigned value)
{
    __atomic_store_n(counter, value, __ATOMIC_RELEASE);
    futex(counter, FUTEX_WAKE_PRIVATE, INT_MAX, NULL);
}

void instr_futex_raise(unsigned *counter)
{
    __atomic_add_fetch(counter, 1, __ATOMIC_RELEASE);
    futex(counter, FUTEX_WAKE_PRIVATE, INT_MAX, NULL);
}

bool instr_futex_await(unsigned *counter, unsigned value, int64_t limit_ns)
{
    for (int64_t began = instr_read_ns(CLOCK_MONOTONIC);;) {
        unsigned seen = instr_futex_read(counter);
        if ((int)(seen - value) >= 0)
            return true;
        int64_t left = limit_ns - (instr_read_ns(CLOCK_MONOTONIC) - began);
        if (left <= 0)
            return false;
        struct timespec limit = {left / INSTR_SECOND, left % INSTR_SECOND};
        futex(counter, FUTEX_WAIT_PRIVATE, seen, limit_ns == INSTR_NEVER ? NULL : &limit);
    }
}
