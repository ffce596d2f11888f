#include "session/futex.h"

#include "session/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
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

bool instr_futex_await(unsigned *counter, unsigned value, int64_t deadline_ns)
{
    for (;;) {
        unsigned seen = instr_futex_read(counter);
        if ((int)(seen - value) >= 0)
            return true;
        int64_t left = deadline_ns - instr_clock_elapsed_ns();
        if (left <= 0)
            return false;
        struct timespec limit = {left / INSTR_SECOND, left % INSTR_SECOND};
        futex(counter, FUTEX_WAIT_PRIVATE, seen, deadline_ns == INSTR_NEVER ? NULL : &limit);
    }
}
