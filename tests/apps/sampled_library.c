/* A library to load and unload. -DWORK=NAME tells copies apart, and changes nothing else. */
#include <time.h>

#ifndef WORK
#define WORK work
#endif

static long thread_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) void WORK(long microseconds)
{
    for (long end = thread_microseconds() + microseconds; thread_microseconds() < end;)
        for (int i = 0; i < 50000; i++)
            __asm__ volatile("");
}

void enter_library(long microseconds)
{
    WORK(microseconds);
    __asm__ volatile("");
}
