/* Records of one size, found by a key of cells. */
#ifndef INSTR_DIAGNOSE_GROUPS_H
#define INSTR_DIAGNOSE_GROUPS_H

#include "store/keyset.h"

struct groups {
    struct keyset keys;
    size_t record_size, capacity;
    char *records;
};

#define GROUPS_OF(type, key_cells)                                                                 \
    ((struct groups){.keys = {.width = (key_cells)}, .record_size = sizeof(type)})

static inline size_t groups_count(const struct groups *groups)
{
    return groups->keys.count;
}

/* Records are numbered in the order first seen. */
static inline void *groups_at(const struct groups *groups, size_t number)
{
    return groups->records + number * groups->record_size;
}

static inline size_t groups_number(const struct groups *groups, const void *record)
{
    return (size_t)((const char *)record - groups->records) / groups->record_size;
}

static inline const int64_t *groups_key(const struct groups *groups, size_t number)
{
    return keyset_key(&groups->keys, number);
}

/* The key's record, zeroed if it is new. Valid until the next new one. */
void *groups_get(struct groups *groups, const int64_t *key) __attribute__((returns_nonnull));

/* NULL if there is none. */
void *groups_find(const struct groups *groups, const int64_t *key);

/* Leaves it empty, ready for use. */
void groups_clear(struct groups *groups);

#endif
