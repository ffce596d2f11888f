/* Reads lists of ranks, CPUs or bits, such as "0-3,8". */
#ifndef INSTR_BASE_RANGES_H
#define INSTR_BASE_RANGES_H

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

/* Takes the next range off the list, cut to the numbers below `limit`. When it returns false,
 * `list` is at what is not a range: the end, if all was well formed. */
static inline bool next_range(const char **list, int limit, long *first, long *last)
{
    if (!isdigit((unsigned char)**list))
        return false;
    char *end;
    *first = *last = strtol(*list, &end, 10);
    if (*end == '-' && isdigit((unsigned char)end[1]))
        *last = strtol(end + 1, &end, 10);
    *last = *last < limit ? *last : limit - 1;
    *list = end + (*end == ',' && isdigit((unsigned char)end[1]));
    return true;
}

#endif
