#include "store/keyset.h"

#include "store/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* At least. A collision costs a mispredicted branch and a look at a distant key. */
enum { SLOTS_A_KEY = 4 };

static bool same_key(const int64_t *a, const int64_t *b, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

/* A slot holds a key's number plus 1, or 0 if it is free. */
__attribute__((always_inline)) static inline uint32_t *probe(const struct keyset *set,
                                                             const int64_t *key, size_t width)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) {
        hash = (hash ^ (uint64_t)key[i]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    for (size_t at = hash * 0xbf58476d1ce4e5b9U >> 32;; at++) {
        uint32_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (!*slot || same_key(set->keys + (*slot - 1) * width, key, width))
            return slot;
    }
}

/* The usual widths get code without loops. */
static uint32_t *slot_of(const struct keyset *set, const int64_t *key)
{
    switch (set->width) {
    case 1:
        return probe(set, key, 1);
    case 2:
        return probe(set, key, 2);
    case 3:
        return probe(set, key, 3);
    case 4:
        return probe(set, key, 4);
    default:
        return probe(set, key, set->width);
    }
}

void keyset_reserve(struct keyset *set, size_t count)
{
    if (SLOTS_A_KEY * count <= set->slot_count)
        return;
    free(set->slots);
    for (set->slot_count = 16; set->slot_count < SLOTS_A_KEY * count;)
        set->slot_count *= 2;
    set->slots = memory_array(set->slot_count, sizeof *set->slots);
    for (size_t i = 0; i < set->count; i++)
        *slot_of(set, keyset_key(set, i)) = i + 1;
}

void keyset_prefetch(const struct keyset *set, size_t count)
{
    memory_prefetch(set->slots, set->slot_count * sizeof *set->slots, count);
    memory_prefetch(set->keys, set->count * set->width * sizeof *set->keys, count);
}

size_t keyset_add(struct keyset *set, const int64_t *key)
{
    keyset_reserve(set, set->count + 1);
    uint32_t *slot = slot_of(set, key);
    if (!*slot) {
        size_t size = set->width * sizeof *key;
        set->keys = memory_reserve(set->keys, &set->key_capacity, set->count + 1, size);
        if (size)
            memcpy(set->keys + set->count * set->width, key, size);
        *slot = ++set->count;
    }
    return *slot - 1;
}

ptrdiff_t keyset_find(const struct keyset *set, const int64_t *key)
{
    return set->count ? (ptrdiff_t)*slot_of(set, key) - 1 : -1;
}

void keyset_clear(struct keyset *set)
{
    free(set->keys);
    free(set->slots);
    *set = (struct keyset){.width = set->width};
}
