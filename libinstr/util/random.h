/* Random numbers without state, so that ranks which give the same seed agree. */
#ifndef INSTR_UTIL_RANDOM_H
#define INSTR_UTIL_RANDOM_H

#include <stdint.h>

static inline uint64_t instr_random_from(uint64_t seed)
{
    seed *= 0x9e3779b97f4a7c15u;
    seed = (seed ^ seed >> 31) * 0xbf58476d1ce4e5b9u;
    return seed ^ seed >> 29;
}

#endif
