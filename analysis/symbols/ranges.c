#include "symbols/ranges.h"

#include "store/memory.h"
#include "store/search.h"

#include <stdlib.h>

void ranges_add(struct ranges *ranges, uint64_t low, uint64_t high, uint64_t item)
{
    /* The linker moves the debugging entries of code that it discards to address 0 or 1. */
    if (low <= 1 || high <= low)
        return;
    ranges->all =
        memory_reserve(ranges->all, &ranges->capacity, ranges->count + 1, sizeof *ranges->all);
    ranges->all[ranges->count++] = (struct range){low, high, item};
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

void ranges_sort(struct ranges *ranges)
{
    if (ranges->count)
        qsort(ranges->all, ranges->count, sizeof *ranges->all, compare_ranges);
    uint64_t reach = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        reach = ranges->all[i].high > reach ? ranges->all[i].high : reach;
        ranges->all[i].reach = reach;
    }
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    size_t low = PARTITION_POINT(i, ranges->count, ranges->all[i].low <= address);
    while (low-- && ranges->all[low].reach > address)
        if (ranges->all[low].high > address)
            return &ranges->all[low];
    return NULL;
}

void ranges_clear(struct ranges *ranges)
{
    free(ranges->all);
    *ranges = (struct ranges){0};
}
