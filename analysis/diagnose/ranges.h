/* Reads lists of ranks or CPUs, such as "0-3,8". */
#ifndef INSTR_DIAGNOSE_RANGES_H
#define INSTR_DIAGNOSE_RANGES_H

#include <stdbool.h>
#include <stdlib.h>

/* Takes the next range off the list, cut to the numbers below `limit`. */
static inline bool next_range(const char **list, int limit, long *first, long *last)
{
    char *end;
    *first = *last = strtol(*list, &end, 10);
    if (end == *list || *first < 0)
        return false;
    if (*end == '-')
        *last = strtol(end + 1, &end, 10);
    *last = *last < limit ? *last : limit - 1;
    *list = end + (*end == ',');
    return true;
}

#endif
