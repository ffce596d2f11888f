#include "session/clock.h"

#include "util/read_clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool instr_layer_cycle_clock;
struct instr_clock instr_clock;

/* The kernel lists the time-stamp counter only if it found it steady and alike on all CPUs. */
static bool cycle_counter_is_sound(void)
{
#if defined(__x86_64__)
    char sources[256] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, sources, sizeof sources - 1);
    close(fd);
    return size > 0 && (strncmp(sources, "tsc ", 4) == 0 || strstr(sources, " tsc "));
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

void instr_clock_start(void)
{
    instr_layer_cycle_clock = cycle_counter_is_sound();
    /* Being preempted between the readings would skew the rate for good. */
    for (int attempt = 0; attempt < 8; attempt++) {
        instr_clock.start_ns = instr_read_ns(CLOCK_MONOTONIC);
        instr_clock.start_ticks = instr_ticks();
        instr_clock.start_unix_ns = instr_read_ns(CLOCK_REALTIME);
        if (instr_clock_elapsed_ns() < 2000)
            break;
    }
    instr_clock.skipped = instr_clock.start_ticks;
}

int64_t instr_clock_elapsed_ns(void)
{
    return instr_read_ns(CLOCK_MONOTONIC) - instr_clock.start_ns;
}

void instr_clock_read(int64_t *ticks, int64_t *ns)
{
    for (int attempt = 0; attempt < 8; attempt++) {
        *ns = instr_clock_elapsed_ns();
        *ticks = (int64_t)(instr_ticks() - instr_clock.start_ticks);
        if (instr_clock_elapsed_ns() - *ns < 2000)
            break;
    }
}

double instr_clock_ticks_per_second(void)
{
    int64_t ticks, ns;
    instr_clock_read(&ticks, &ns);
    return ns > 0 && ticks > 0 ? 1e9 * (double)ticks / (double)ns : 1e9;
}

void instr_clock_calibrate(void)
{
    __atomic_store_n(&instr_clock.ticks_in_2_20_ns,
                     (uint64_t)(instr_clock_ticks_per_second() * 1e-9 * (1 << 20)),
                     __ATOMIC_RELAXED);
}

void instr_clock_pause(bool paused)
{
    uint64_t now = instr_ticks(), active = instr_clock_active(now);
    if (!paused)
        __atomic_store_n(&instr_clock.skipped, now - active, __ATOMIC_RELAXED);
    __atomic_store_n(&instr_clock.frozen_at, paused ? active + !active : 0, __ATOMIC_RELEASE);
}
