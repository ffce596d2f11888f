#include "session/rows.h"

#include "base/heap.h"
#include "session/memory.h"

enum {
    FIRST_BLOCK = 8 << 10,
    LARGEST_BLOCK = 64 << 10,
    FIRST_INDEX = 64,
    INDEX_PAGE = 512,
    /* Rows beyond max_rows and the budget, for folded keys that keep their INSTR_UNFOLDED parts. */
    FOLDED_ROWS = 256,
};

struct row {
    struct row *older;
    uint64_t seen_hash; /* of the cells as last flushed; cheaper than a copy of them */
    int64_t cells[];
};

struct store {
    struct instr_table_part part;
    struct row *newest;
    struct row *catch_all; /* all keys folded; it needs no look-up and no allocation */
    bool catch_all_used;
    bool busy; /* a handler, or another thread, must not meet a half-made row */
    uint32_t count, folded_count;
    struct row **index;
    size_t index_size;
    char *free_at, *free_end;
    size_t block_size;
    struct row *first_index[FIRST_INDEX];
};

static size_t row_size(const instr_table *table)
{
    return sizeof(struct row) + table->spec.column_count * sizeof(int64_t);
}

static uint64_t hash_cells(const int64_t *cells, size_t count)
{
    uint64_t hash = 0x243f6a8885a308d3u;
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ (uint64_t)cells[i]) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

static struct row *place_row(const instr_table *table, struct store *store, const int64_t *keys)
{
    struct row *row = (struct row *)store->free_at;
    store->free_at += row_size(table);
    for (uint32_t i = 0; i < table->spec.column_count; i++) {
        int merge = table->spec.columns[i].merge;
        row->cells[i] = merge == INSTR_SUM   ? 0
                        : merge != INSTR_KEY ? INSTR_NOT_MEASURED
                        : keys               ? keys[i]
                                             : INSTR_FOLDED;
    }
    return row;
}

static void prepare_store(const instr_table *table, void *part)
{
    struct store *store = part;
    store->index = store->first_index;
    store->index_size = FIRST_INDEX;
    store->free_at = (char *)(store + 1);
    store->free_end = (char *)store + FIRST_BLOCK;
    store->block_size = FIRST_BLOCK;
    store->catch_all = place_row(table, store, NULL);
}

static void *budgeted_pages(size_t size, bool outside_budget)
{
    return outside_budget || instr_budget_take(size) ? instr_pages_get(size) : NULL;
}

static struct row **index_entry(const instr_table *table, const struct store *store,
                                const int64_t *keys)
{
    size_t mask = store->index_size - 1;
    for (size_t at = hash_cells(keys, table->key_count) & mask;; at = (at + 1) & mask) {
        const struct row *row = store->index[at];
        uint32_t same = 0;
        while (row && same < table->key_count && row->cells[same] == keys[same])
            same++;
        if (!row || same == table->key_count)
            return &store->index[at];
    }
}

static bool grow_index(const instr_table *table, struct store *store, bool outside_budget)
{
    struct row **old = store->index;
    size_t old_size = store->index_size, size = old_size < INDEX_PAGE ? INDEX_PAGE : 2 * old_size;
    struct row **index = budgeted_pages(size * sizeof *index, outside_budget);
    if (!index)
        return false;
    store->index = index;
    store->index_size = size;
    for (struct row *row = store->newest; row; row = row->older)
        *index_entry(table, store, row->cells) = row;
    if (old != store->first_index) {
        instr_pages_put(old, old_size * sizeof *old);
        if (!outside_budget)
            instr_budget_return(old_size * sizeof *old);
    }
    return true;
}

static bool make_room(const instr_table *table, struct store *store, bool outside_budget)
{
    /* A folded row may fill the index further, so that it rarely needs a larger one. */
    size_t rows = store->count + store->folded_count + 1;
    size_t limit = outside_budget && !table->outside_budget ? store->index_size / 8 * 7
                                                            : store->index_size / 4 * 3;
    if (rows > limit && !grow_index(table, store, outside_budget))
        return false;
    if ((size_t)(store->free_end - store->free_at) >= row_size(table))
        return true;
    char *block = budgeted_pages(store->block_size, outside_budget);
    if (!block)
        return false;
    store->free_at = block;
    store->free_end = block + store->block_size;
    if (store->block_size < LARGEST_BLOCK)
        store->block_size *= 2;
    return true;
}

static struct row *find_or_add(const instr_table *table, struct store *store, const int64_t *keys,
                               bool folded)
{
    struct row *row = *index_entry(table, store, keys);
    if (row)
        return row;
    uint32_t *count = folded ? &store->folded_count : &store->count;
    if (*count >= (folded ? FOLDED_ROWS : table->spec.max_rows) ||
        !make_room(table, store, folded || table->outside_budget))
        return NULL;
    ++*count;
    row = *index_entry(table, store, keys) = place_row(table, store, keys);
    row->older = store->newest;
    __atomic_store_n(&store->newest, row, __ATOMIC_RELEASE);
    return row;
}

static bool all_folded(const instr_table *table, const int64_t *keys)
{
    for (uint32_t i = 0; i < table->key_count; i++)
        if (keys[i] != INSTR_FOLDED)
            return false;
    return true;
}

/* NULL stands for the catch-all row, which is also the one row of a table without keys. */
static struct row *find_or_fold(instr_table *table, struct store *store, const int64_t *keys)
{
    if (all_folded(table, keys)) {
        instr_table_lose(table, table->key_count > 0);
        return NULL;
    }
    struct row *row = find_or_add(table, store, keys, false);
    if (row)
        return row;
    instr_table_lose(table, 1);
    int64_t folded[INSTR_MAX_COLUMNS] = {0};
    for (uint32_t i = 0; i < table->key_count; i++)
        folded[i] = table->spec.columns[i].flags & INSTR_UNFOLDED ? keys[i] : INSTR_FOLDED;
    return all_folded(table, folded) ? NULL : find_or_add(table, store, folded, true);
}

static int64_t *find_unlocked(instr_table *table, const instr_thread *thread, const int64_t *keys)
{
    struct store *store = instr_table_is_log(table)
                              ? NULL
                              : instr_table_part(table, thread, FIRST_BLOCK, prepare_store);
    if (!store) {
        instr_table_lose(table, 1);
        return table->spare_row;
    }
    struct row *row = NULL;
    if (__atomic_exchange_n(&store->busy, true, __ATOMIC_ACQUIRE)) {
        instr_table_lose(table, table->key_count > 0);
    } else {
        row = find_or_fold(table, store, keys);
        __atomic_store_n(&store->busy, false, __ATOMIC_RELEASE);
    }
    if (row)
        return row->cells;
    __atomic_store_n(&store->catch_all_used, true, __ATOMIC_RELAXED);
    return store->catch_all->cells;
}

int64_t *instr_rows_find(instr_table *table, const instr_thread *thread, const int64_t *keys)
{
    instr_table_lock(table);
    int64_t *cells = find_unlocked(table, thread, keys);
    instr_table_unlock(table);
    return cells;
}

void instr_cell_merge(int64_t *cell, int merge, int64_t value)
{
    int64_t old = instr_cell_get(cell);
    if (value == INSTR_NOT_MEASURED) {
        /* A sum of nothing but unmeasured values must not read 0. */
        if (merge == INSTR_SUM && old == 0)
            instr_cell_set(cell, value);
    } else if (merge == INSTR_LAST || old == INSTR_NOT_MEASURED) {
        instr_cell_set(cell, value);
    } else if (merge == INSTR_SUM) {
        instr_cell_add(cell, value);
    } else if (merge == INSTR_MIN) {
        instr_cell_min(cell, value);
    } else if (merge == INSTR_MAX) {
        instr_cell_max(cell, value);
    }
}

void instr_rows_record(instr_table *table, const instr_thread *thread, const int64_t *cells)
{
    instr_table_lock(table);
    int64_t *row = find_unlocked(table, thread, cells);
    for (uint32_t i = table->key_count; i < table->spec.column_count; i++)
        instr_cell_merge(&row[i], table->spec.columns[i].merge, cells[i]);
    instr_table_unlock(table);
}

/* Copies the row, and says whether it is chosen. */
static bool choose(const instr_table *table, struct row *row, enum instr_row_choice choice,
                   int64_t *cells)
{
    for (uint32_t i = 0; i < table->spec.column_count; i++)
        cells[i] = instr_cell_get(&row->cells[i]);
    if (choice == INSTR_ROWS_PEEK)
        return true;
    uint64_t hash = hash_cells(cells, table->spec.column_count) | 1;
    bool changed = hash != row->seen_hash;
    row->seen_hash = hash;
    return changed || choice == INSTR_ROWS_ALL;
}

void instr_rows_visit(instr_table *table, enum instr_row_choice choice, instr_row_visitor visit,
                      void *user)
{
    int64_t cells[INSTR_MAX_COLUMNS];
    for (struct instr_table_part *part = __atomic_load_n(&table->parts, __ATOMIC_ACQUIRE); part;
         part = part->next) {
        struct store *store = (struct store *)part;
        for (struct row *row = __atomic_load_n(&store->newest, __ATOMIC_ACQUIRE); row;
             row = row->older)
            if (choose(table, row, choice, cells))
                visit(table, part->thread, cells, user);
        if (__atomic_load_n(&store->catch_all_used, __ATOMIC_RELAXED) &&
            choose(table, store->catch_all, choice, cells))
            visit(table, part->thread, cells, user);
    }
}
