#ifndef INSTR_INTERPOSE_SIGNALS_H
#define INSTR_INTERPOSE_SIGNALS_H

#include <stdbool.h>

/* Whether SIGURG is only a sample to the program: its own would be ignored. */
bool instr_program_ignores_samples(void) __attribute__((visibility("hidden")));

#endif
