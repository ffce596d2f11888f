/* The imaginary program that synth-run profiles. Its functions are real ones in synth-run itself,
 * so that the merge has real symbols and lines to look up. */
#ifndef SYNTH_PROGRAM_H
#define SYNTH_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

enum { PROGRAM_SITES = 100 };

struct program_frame {
    int parent; /* frame 0 is none */
    int64_t address;
};

struct program_site {
    const char *function;
    int frame;
    int64_t size;
};

struct program {
    char path[4096], build_id[129];
    struct program_frame *frames; /* parents first; the sites' frames are the last */
    int frame_count;
    int first_leaf, leaf_count;
    struct program_site sites[PROGRAM_SITES]; /* the first ends each step */
};

void program_create(struct program *program, int leaf_count);

/* splitmix64, reduced to below `limit`. */
static inline int64_t random_below(uint64_t *state, int64_t limit)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (int64_t)((bits ^ bits >> 31) % (uint64_t)limit);
}

#endif
