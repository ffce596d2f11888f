#include "diagnose/rank_list.h"

#include "base/ranges.h"
#include "store/memory.h"
#include "store/search.h"
#include "store/strings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the rank is, or would go. */
static size_t position_of(const struct rank_list *list, int rank)
{
    return PARTITION_POINT(i, list->count, list->ranks[i] < rank);
}

bool rank_list_has(const struct rank_list *list, int rank)
{
    size_t at = position_of(list, rank);
    return at < list->count && list->ranks[at] == rank;
}

void rank_list_add(struct rank_list *list, int rank)
{
    if (rank_list_has(list, rank))
        return;
    size_t at = position_of(list, rank);
    list->ranks = memory_reserve(list->ranks, &list->capacity, list->count + 1, sizeof(int));
    memmove(list->ranks + at + 1, list->ranks + at, (list->count++ - at) * sizeof(int));
    list->ranks[at] = rank;
}

void rank_list_clear(struct rank_list *list)
{
    free(list->ranks);
    *list = (struct rank_list){0};
}

static int compare_ranks(const void *first, const void *second)
{
    int a = *(const int *)first, b = *(const int *)second;
    return (a > b) - (a < b);
}

size_t ranks_sort(int *ranks, size_t count)
{
    if (count == 0)
        return 0;
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (ranks[i] != ranks[kept - 1])
            ranks[kept++] = ranks[i];
    return kept;
}

const char *rank_list_ranges(const struct rank_list *list)
{
    enum { LONGEST_NUMBER = 12 };
    char *text = memory_array(list->count + 1, LONGEST_NUMBER), *end = text;
    for (size_t i = 0; i < list->count; i++) {
        bool follows = i && list->ranks[i - 1] == list->ranks[i] - 1;
        bool precedes = i + 1 < list->count && list->ranks[i + 1] == list->ranks[i] + 1;
        if (!follows || !precedes)
            end += snprintf(end, LONGEST_NUMBER, "%s%d",
                            follows ? "-"
                            : i     ? ","
                                    : "",
                            list->ranks[i]);
    }
    const char *kept = string_keep(text);
    free(text);
    return kept;
}

struct rank_list rank_list_parse(const char *ranges, int limit)
{
    struct rank_list list = {0};
    for (long rank, last; next_range(&ranges, limit, &rank, &last);)
        for (; rank <= last; rank++)
            rank_list_add(&list, (int)rank);
    return list;
}
