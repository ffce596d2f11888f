/* Numbers that a launcher puts in a rank's environment. */
#ifndef INSTR_UTIL_LAUNCH_VARIABLES_H
#define INSTR_UTIL_LAUNCH_VARIABLES_H

#include <stdint.h>
#include <stdlib.h>

/* -1 unless the variable holds a number. */
static inline int number_of(const char *variable)
{
    const char *text = getenv(variable) ?: "";
    char *end;
    long number = strtol(text, &end, 10);
    return end != text && !*end && number >= 0 && number <= INT32_MAX ? (int)number : -1;
}

/* -1 if no launcher says. */
static inline int launched_rank(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMI_ID", "PMIX_RANK",
        "FLUX_TASK_RANK",       "SLURM_PROCID"};
    int rank = -1;
    for (size_t i = 0; rank < 0 && i < sizeof variables / sizeof *variables; i++)
        rank = number_of(variables[i]);
    return rank;
}

#endif
