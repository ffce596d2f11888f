#include "store/strings.h"

#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

struct entry {
    char *text;
    uint32_t size, hash;
};

static struct {
    struct entry *entries; /* id N is entry N - 1 */
    size_t count, capacity;
    uint32_t *slots; /* ids, by hash */
    size_t slot_count;
} pool;

static uint32_t hash_of(const char *bytes, size_t size)
{
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    for (word = 0; size; size--)
        word = word << 8 | (uint8_t)*bytes++;
    return (uint32_t)((hash ^ word) * 0x9e3779b97f4a7c15U >> 32);
}

static uint32_t *slot_of(const char *bytes, size_t size, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint32_t *slot = &pool.slots[at & (pool.slot_count - 1)];
        if (!*slot)
            return slot;
        const struct entry *entry = &pool.entries[*slot - 1];
        if (entry->hash == hash && entry->size == size && memcmp(entry->text, bytes, size) == 0)
            return slot;
    }
}

static void grow_slots(void)
{
    free(pool.slots);
    pool.slot_count = pool.slot_count ? 2 * pool.slot_count : 1024;
    pool.slots = memory_array(pool.slot_count, sizeof *pool.slots);
    for (size_t i = 0; i < pool.count; i++)
        *slot_of(pool.entries[i].text, pool.entries[i].size, pool.entries[i].hash) = i + 1;
}

int64_t string_id_of(const char *bytes, size_t size)
{
    size = strnlen(bytes, size);
    if (!size)
        return 0;
    if (2 * pool.count >= pool.slot_count)
        grow_slots();
    uint32_t hash = hash_of(bytes, size);
    uint32_t *slot = slot_of(bytes, size, hash);
    if (!*slot) {
        pool.entries =
            memory_reserve(pool.entries, &pool.capacity, pool.count + 1, sizeof *pool.entries);
        char *text = memcpy(memory_array(size + 1, 1), bytes, size);
        pool.entries[pool.count] = (struct entry){text, size, hash};
        *slot = ++pool.count;
    }
    return *slot;
}

int64_t string_id(const char *text)
{
    return text ? string_id_of(text, strlen(text)) : 0;
}

const char *string_text(int64_t id)
{
    static const char empty[] = "";
    return id > 0 && (size_t)id <= pool.count ? pool.entries[id - 1].text : empty;
}

const char *string_keep(const char *text)
{
    return string_text(string_id(text));
}

void strings_reset(void)
{
    for (size_t i = 0; i < pool.count; i++)
        free(pool.entries[i].text);
    free(pool.entries);
    free(pool.slots);
    memset(&pool, 0, sizeof pool);
}

bool string_starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}
