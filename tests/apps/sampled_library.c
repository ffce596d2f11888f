/* A library to load and unload. -DWORK=NAME tells copies apart, and changes nothing else. */
#include "burn.h"

#ifndef WORK
#define WORK work
#endif

__attribute__((noinline)) void WORK(long microseconds)
{
    burn(1e-6 * (double)microseconds);
}

void enter_library(long microseconds)
{
    WORK(microseconds);
    __asm__ volatile("");
}
