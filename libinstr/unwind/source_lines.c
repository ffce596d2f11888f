#include "unwind/source_lines.h"

#include "unwind/reserve.h"

#include <string.h>

enum { TEXT_BYTES = 512 << 10, SLOTS = 4 * INSTR_MAX_SOURCE_LINES, MOST_PROBES = 64 };

static struct store {
    size_t line_count, text_used;
    instr_source_line lines[INSTR_MAX_SOURCE_LINES]; /* whole once `language` is set */
    /* By hash; each is a position plus 1. Two threads may store one thing twice. */
    uint32_t line_slots[SLOTS], text_slots[SLOTS];
    char texts[TEXT_BYTES];
} * store;

bool instr_source_lines_start(void *(*allocate)(size_t size))
{
    if (!store)
        __atomic_store_n(&store, allocate(sizeof *store), __ATOMIC_RELEASE);
    return store;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

/* NULL if there is no room. */
static const char *kept_text(const char *text)
{
    uint64_t hash = 0;
    size_t size = strlen(text) + 1, start;
    for (size_t i = 0; i < size; i++)
        hash = mix(hash, (unsigned char)text[i]);
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t *slot = &store->text_slots[(hash + probe) % SLOTS];
        uint32_t found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (found && strcmp(store->texts + found - 1, text) == 0)
            return store->texts + found - 1;
        if (found)
            continue;
        if (!reserve(&store->text_used, size, TEXT_BYTES, &start))
            break;
        memcpy(store->texts + start, text, size);
        __atomic_store_n(slot, (uint32_t)start + 1, __ATOMIC_RELEASE);
        return store->texts + start;
    }
    return NULL;
}

uintptr_t instr_source_line_address(const instr_source_line *given)
{
    if (!store)
        return 0;
    instr_source_line line = {kept_text(given->language), kept_text(given->function),
                              kept_text(given->file), given->first_line, given->line};
    uint64_t hash = mix(mix(mix(0, (uintptr_t)line.function), (uintptr_t)line.file), line.line);
    for (int probe = 0; line.language && line.function && line.file && probe < MOST_PROBES;
         probe++) {
        uint32_t *slot = &store->line_slots[(hash + probe) % SLOTS];
        uint32_t found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        size_t number;
        if (found && memcmp(&store->lines[found - 1], &line, sizeof line) == 0)
            return (uintptr_t)&store->lines[found - 1];
        if (found)
            continue;
        if (!reserve(&store->line_count, 1, INSTR_MAX_SOURCE_LINES, &number))
            break;
        instr_source_line *kept = &store->lines[number];
        kept->function = line.function;
        kept->file = line.file;
        kept->first_line = line.first_line;
        kept->line = line.line;
        __atomic_store_n(&kept->language, line.language, __ATOMIC_RELEASE);
        __atomic_store_n(slot, (uint32_t)number + 1, __ATOMIC_RELEASE);
        return (uintptr_t)kept;
    }
    return 0;
}

int64_t instr_source_line_cell(uintptr_t address)
{
    const struct store *all = __atomic_load_n(&store, __ATOMIC_ACQUIRE);
    if (!all || address - (uintptr_t)all->lines >= sizeof all->lines)
        return 0;
    size_t number = (address - (uintptr_t)all->lines) / sizeof *all->lines;
    return (int64_t)INSTR_SOURCE_MODULE << INSTR_MODULE_SHIFT | (int64_t)(number + 1);
}

size_t instr_source_lines_count(void)
{
    return store ? __atomic_load_n(&store->line_count, __ATOMIC_RELAXED) : 0;
}

const instr_source_line *instr_source_line_numbered(size_t number)
{
    return __atomic_load_n(&store->lines[number].language, __ATOMIC_ACQUIRE) ? &store->lines[number]
                                                                             : NULL;
}
