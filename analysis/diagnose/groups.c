#include "diagnose/groups.h"

#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

void *groups_get(struct groups *groups, const int64_t *key)
{
    size_t count = groups_count(groups), number = keyset_add(&groups->keys, key);
    if (number == count) {
        groups->records =
            memory_reserve(groups->records, &groups->capacity, count + 1, groups->record_size);
        memset(groups_at(groups, number), 0, groups->record_size);
    }
    return groups_at(groups, number);
}

void *groups_find(const struct groups *groups, const int64_t *key)
{
    ptrdiff_t number = keyset_find(&groups->keys, key);
    return number < 0 ? NULL : groups_at(groups, (size_t)number);
}

void groups_clear(struct groups *groups)
{
    keyset_clear(&groups->keys);
    free(groups->records);
    groups->records = NULL;
    groups->capacity = 0;
}
