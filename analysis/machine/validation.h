/* Counts events in kernels whose counts are known. It needs only libinstr, so that the emulated
 * guest of the tests can run it too. */
#ifndef INSTR_MACHINE_VALIDATION_H
#define INSTR_MACHINE_VALIDATION_H

#include <stdbool.h>
#include <stdint.h>

struct validation {
    const char *event, *kernel;
    int64_t threshold; /* if not 0, the counts are of overflows */
    /* These are INSTR_NOT_MEASURED if there is a reason. */
    int64_t expected, least, most, measured;
    const char *status; /* "ok", "wrong" or "unavailable" */
    char reason[256];
};

/* Runs one test, on the calling thread. False past the last. */
bool validation_run(int index, struct validation *result);

#endif
