/* Numbers distinct tuples of cells 0, 1, 2... in the order first seen: the way to group rows. */
#ifndef INSTR_STORE_KEYSET_H
#define INSTR_STORE_KEYSET_H

#include <stddef.h>
#include <stdint.h>

/* Start one as `struct keyset set = {.width = 2}`. */
struct keyset {
    size_t width; /* cells in a key; may be 0 */
    size_t count;
    int64_t *keys;
    size_t key_capacity;
    uint32_t *slots;
    size_t slot_count;
};

/* The key's number, which is the former `count` if it is new. */
size_t keyset_add(struct keyset *set, const int64_t *key);

/* Optional: makes room for so many keys at once. */
void keyset_reserve(struct keyset *set, size_t count);

/* Optional, before so many look-ups: see memory_prefetch. */
void keyset_prefetch(const struct keyset *set, size_t count);

/* The key's number, or -1. */
ptrdiff_t keyset_find(const struct keyset *set, const int64_t *key);

static inline const int64_t *keyset_key(const struct keyset *set, size_t number)
{
    return set->keys + number * set->width;
}

/* Frees its memory and leaves it empty, ready for use. */
void keyset_clear(struct keyset *set);

#endif
