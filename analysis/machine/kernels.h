/* Loops whose every round does a known amount of work, for `instr doctor --validate`. */
#ifndef INSTR_MACHINE_KERNELS_H
#define INSTR_MACHINE_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kernel {
    const char *description;
    int64_t rounds;
    /* Optional, and not measured. Returns how many of its units, such as a vector's elements, make
     * a round; or 0 if this machine cannot run it. */
    int (*prepare)(void);
    void (*run)(int64_t rounds);
};

/* What a round does is in each description. */
extern const struct kernel kernel_pages, kernel_writes, kernel_countdown, kernel_chain,
    kernel_branches, kernel_copy, kernel_scalar_doubles, kernel_vector_doubles,
    kernel_vector_singles, kernel_lines;

/* What kernel_writes writes to. */
extern volatile int64_t kernel_word;

#endif
