/* What the sampler's test programs share. With WITHOUT_MPI they start the measurement themselves.
 */
#ifndef INSTR_TESTS_SAMPLED_H
#define INSTR_TESTS_SAMPLED_H

#include "burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITHOUT_MPI
#include <instr/instr.h>
#define BEGIN_MEASUREMENT() instr_start()
#define END_MEASUREMENT() instr_stop()
#else
#include <mpi.h>
#define BEGIN_MEASUREMENT() MPI_Init(NULL, NULL)
#define END_MEASUREMENT() MPI_Finalize()
#endif

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

/* The line number keeps the compiler from merging two of them. */
#define BURNER(name)                                                                               \
    __attribute__((noinline)) void name(double seconds)                                            \
    {                                                                                              \
        burn(seconds);                                                                             \
        __asm__ volatile("" : : "r"(__LINE__));                                                    \
    }

/* A scenario's `before` and `after` run outside the measurement, and may be NULL. */
struct scenario {
    const char *name;
    void (*during)(void), (*before)(void), (*after)(void);
};

static inline int play(const struct scenario *scenario, const char *name)
{
    while (scenario->name && strcmp(scenario->name, name) != 0)
        scenario++;
    REQUIRE(scenario->name);
    if (scenario->before)
        scenario->before();
    BEGIN_MEASUREMENT();
    scenario->during();
    END_MEASUREMENT();
    if (scenario->after)
        scenario->after();
    puts("done");
    return 0;
}

#endif
