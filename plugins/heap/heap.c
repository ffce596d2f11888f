/* Which call paths allocate memory, and which keep it. */
#include "schema/heap.h"
#include "blocks.h"
#include "common/mpi_cells.h"

#include <dlfcn.h>
#include <instr/service_heap.h>
#include <stdbool.h>
#include <stdlib.h>

enum { PATH_BITS = 12, PATHS = 1 << PATH_BITS, PROBES = 32 };
enum { LEAST_SHARE_IN_HISTORY = 256, HISTORY_ROWS = 8192 };

static const instr_column path_columns[] = SCHEMA_COLUMNS(TABLE_HEAP_PATHS_COLUMNS);
static const instr_column history_columns[] = SCHEMA_COLUMNS(TABLE_HEAP_HISTORY_COLUMNS);

/* Any thread may free a block, so these are not table rows, which have one writer. The last takes
 * what has no room, and what threads allocate that are not measured. */
static struct path {
    int64_t stack, allocated, live;
} paths[PATHS + 1];

static const instr_host *host;
static const struct instr_heap_service *service;
static instr_table *path_table, *history;

static struct path *path_of(int64_t stack)
{
    for (size_t step = 0; stack > 0 && step < PROBES; step++) {
        struct path *path = &paths[hash_to_bits((uint64_t)stack, PATH_BITS) ^ step];
        int64_t found = 0;
        if (__atomic_compare_exchange_n(&path->stack, &found, stack, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == stack)
            return path;
    }
    return &paths[PATHS];
}

static void sampled(void *block, int64_t weight)
{
    struct path *path = path_of(host->stack(host->thread(), NULL));
    __atomic_fetch_add(&path->allocated, weight, __ATOMIC_RELAXED);
    blocks_add(block, weight, &path->live);
}

static void flush(void)
{
    static uint64_t flushes;
    int64_t total = 0, rest = 0, now = (int64_t)host->ticks();
    /* Thinning then leaves evenly spaced flushes. */
    int level = __builtin_ctzll(flushes++ | UINT64_C(1) << 62);
    for (const struct path *path = paths; path <= paths + PATHS; path++)
        total += instr_cell_get(&path->live);
    for (const struct path *path = paths; path <= paths + PATHS; path++) {
        int64_t allocated = instr_cell_get(&path->allocated), live = instr_cell_get(&path->live);
        if (!allocated)
            continue;
        int64_t stack = instr_cell_get(&path->stack), *row = host->row(path_table, NULL, &stack);
        instr_cell_set(&row[COL_HEAP_PATHS_ALLOCATED], allocated);
        instr_cell_set(&row[COL_HEAP_PATHS_LIVE], live);
        if (stack != INSTR_FOLDED && live > total / LEAST_SHARE_IN_HISTORY)
            host->append(history, NULL, level, (int64_t[]){now, stack, live});
        else
            rest += live;
    }
    host->append(history, NULL, level, (int64_t[]){now, INSTR_FOLDED, rest});
}

static bool has_seen_a_block;

static void note_block(void *block, int64_t weight)
{
    (void)block, (void)weight;
    __atomic_store_n(&has_seen_a_block, true, __ATOMIC_RELAXED);
}

static bool malloc_is_interposed(void)
{
    static const struct instr_heap_observer trial = {note_block, blocks_remove};
    service->observe(&trial);
    void *volatile block = malloc(INSTR_HEAP_SAMPLE_BYTES);
    /* Freed whole, it would make glibc raise its threshold for mapping the program's blocks. */
    free(realloc(block, 1) ?: block);
    service->observe(NULL);
    return __atomic_load_n(&has_seen_a_block, __ATOMIC_RELAXED);
}

static int start(const instr_host *given)
{
    static const struct instr_heap_observer observer = {sampled, blocks_remove};
    host = given;
    service = dlsym(RTLD_DEFAULT, INSTR_HEAP_SERVICE_SYMBOL);
    if (!service) {
        dlerror();
        return host->fail(host, "it needs libinstr-heap.so preloaded; start the program with "
                                "'instr run --plugins heap'");
    }
    if (!malloc_is_interposed())
        return host->fail(host, "another malloc comes before libinstr-heap.so; link the allocator "
                                "as a shared library, or put it later in LD_PRELOAD");
    path_table =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(path_columns), .scope = INSTR_PER_RANK,
                                              .name = SCHEMA_NAME(TABLE_HEAP_PATHS), .version = 1,
                                              .description = "Allocations by call path, sampled"});
    history = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(history_columns), .scope = INSTR_PER_RANK,
                                  .name = SCHEMA_NAME(TABLE_HEAP_HISTORY), .version = 1,
                                  .flags = INSTR_LOG_TABLE, .max_rows = HISTORY_ROWS,
                                  .description = "What each call path held at each flush"});
    paths[PATHS].stack = INSTR_FOLDED;
    service->observe(&observer);
    return 0;
}

static void stop(void)
{
    service->observe(NULL);
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "heap",
        .description = "Memory that each call path allocates and keeps, sampled",
        .start = start,
        .stop = stop,
        .flush = flush,
    };
    return &plugin;
}
