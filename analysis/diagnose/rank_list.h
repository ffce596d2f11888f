/* A sorted set of ranks. */
#ifndef INSTR_DIAGNOSE_RANK_LIST_H
#define INSTR_DIAGNOSE_RANK_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
struct rank_list {
    int *ranks;
    size_t count, capacity;
};

/* Keeps it sorted and free of repeats; quickest in rising order. */
void rank_list_add(struct rank_list *list, int rank);
bool rank_list_has(const struct rank_list *list, int rank);
void rank_list_clear(struct rank_list *list);

/* Sorts an array, drops its repeats, and returns how many are left. */
size_t ranks_sort(int *ranks, size_t count);

/* All of them as "0-3,8", pooled; and back, for those below `limit`. */
const char *rank_list_ranges(const struct rank_list *list);
struct rank_list rank_list_parse(const char *ranges, int limit);

#endif
