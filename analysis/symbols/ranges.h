/* Finds what covers an address, among many ranges. */
#ifndef INSTR_SYMBOLS_RANGES_H
#define INSTR_SYMBOLS_RANGES_H

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t low, high; /* `high` is past the end */
    uint64_t item;      /* the owner's; of ranges that start together, the highest is found first */
    uint64_t reach;     /* the furthest end among this and the earlier ones */
};

/* Start one as all zeros, add, sort, then find. */
struct ranges {
    struct range *all;
    size_t count, capacity;
};

void ranges_add(struct ranges *ranges, uint64_t low, uint64_t high, uint64_t item);
void ranges_sort(struct ranges *ranges);

/* Of those that hold the address, the one that starts last; or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

void ranges_clear(struct ranges *ranges);

#endif
