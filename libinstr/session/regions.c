#include "session/regions.h"

#include "base/error.h"
#include "schema/core.h"
#include "session/clock.h"
#include "session/logs.h"
#include "session/notes.h"
#include "session/plugins.h"
#include "session/region_tree.h"

#include <instr/instr.h>

enum {
    MAIN_THREAD_REGIONS = 4096,
    OTHER_THREAD_REGIONS = 1024,
    ALWAYS_LOGGED = 256,
    HOOKS_TIMED_EVERY = 61, /* a prime, so as not to keep step with a loop over a few regions */
    /* An interval of about 2^18 ticks, a tenth of a millisecond, is logged; a shorter one by
       chance. */
    LOGGED_TICKS_LOG2 = 18,
};

static const instr_column total_columns[] = SCHEMA_COLUMNS(TABLE_CORE_REGIONS_COLUMNS);
static const instr_column event_columns[] = SCHEMA_COLUMNS(TABLE_CORE_REGION_EVENTS_COLUMNS);

static instr_table *totals, *events;

/* Regions that began before the measurement did; their ends are no mistake. */
static INSTR_FAST_TLS int64_t unseen_depth;

bool instr_regions_declare(void)
{
    totals = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(total_columns), .scope = INSTR_PER_THREAD,
                                    .name = SCHEMA_NAME(TABLE_CORE_REGIONS), .version = 1,
                                    .description = "Time in the regions that the program named"});
    events = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(event_columns), .scope = INSTR_PER_THREAD,
                                    .name = SCHEMA_NAME(TABLE_CORE_REGION_EVENTS), .version = 1,
                                    .flags = INSTR_LOG_TABLE,
                                    .description = "Some single passes, the longer the likelier"});
    return totals && events;
}

static __attribute__((noinline)) struct instr_thread_slot *slot_with_regions(void)
{
    struct instr_thread_slot *slot = (struct instr_thread_slot *)instr_layer_adopt_thread();
    if (!slot || slot->regions)
        return slot;
    int room = slot->layer.info.index == 0 ? MAIN_THREAD_REGIONS : OTHER_THREAD_REGIONS;
    __atomic_store_n(&slot->regions, instr_region_tree_create(room), __ATOMIC_RELEASE);
    return slot->regions ? slot : NULL;
}

static inline struct instr_thread_slot *calling_slot(void)
{
    struct instr_thread_slot *slot = (struct instr_thread_slot *)instr_layer_self;
    if (__builtin_expect(slot && slot->regions, 1))
        return slot;
    return instr_phase() == INSTR_RUNNING ? slot_with_regions() : NULL;
}

static inline bool is_idle(const struct instr_thread_slot *slot)
{
    return __atomic_load_n(&slot->layer.idle, __ATOMIC_RELAXED);
}

static inline void open_node(struct instr_thread_slot *slot, struct instr_region_node *node)
{
    if (!is_idle(slot))
        instr_cell_add(&node->calls, 1);
    instr_cell_set(&node->mpi_before, (int64_t)slot->layer.mpi_ticks);
    instr_cell_set(&node->open_since, (int64_t)instr_clock_active(instr_ticks()));
}

static __attribute__((noinline)) void log_event(struct instr_thread_slot *slot,
                                                const struct instr_region_node *node, int level,
                                                uint64_t end, int64_t duration)
{
    instr_log_append(
        events, &slot->layer.info, level > 0 ? level : 0,
        (int64_t[]){(int64_t)end - duration, duration, node->region.path, node->region.name});
}

static inline void close_node(struct instr_thread_slot *slot, struct instr_region_node *node)
{
    uint64_t now = instr_ticks();
    int64_t duration = (int64_t)instr_clock_active(now) - node->open_since;
    instr_cell_set(&node->open_since, 0);
    if (duration <= 0)
        return;
    instr_cell_add(&node->time, duration);
    instr_cell_add(&node->mpi_time, (int64_t)slot->layer.mpi_ticks - node->mpi_before);
    uint64_t number = slot->work.regions;
    instr_work_add(&slot->work.regions, 1);
    int level = 63 - __builtin_clzll(duration) - LOGGED_TICKS_LOG2 + instr_level_of(number);
    if (level >= 0 || number < ALWAYS_LOGGED)
        log_event(slot, node, level, now, duration);
}

static __attribute__((noinline)) void begin_folded(struct instr_thread_slot *slot)
{
    instr_table_lose(totals, 1);
    if (slot->regions->folded_depth++ == 0)
        open_node(slot, slot->regions->folded);
}

/* Hooks that read counters cost a hundred times the rest, so some are timed for core/cost. The
 * least of two in a row is used, as either may have been preempted. */
static __attribute__((noinline)) void time_begin_hooks(struct instr_thread_slot *slot,
                                                       const struct instr_region_node *node)
{
    uint64_t start = instr_ticks();
    INSTR_EACH_REGION_HOOK(region_begin, slot, &node->region);
    uint64_t ticks = instr_ticks() - start, before = slot->regions->last_hook_ticks;
    slot->regions->last_hook_ticks = ticks;
    slot->regions->untimed_hooks = HOOKS_TIMED_EVERY - 1;
    instr_work_add(&slot->work.region_hook_ticks,
                   (ticks < before ? ticks : before) * 2 * HOOKS_TIMED_EVERY);
}

static inline void mark_own_code(struct instr_thread_slot *slot, bool is_own)
{
    __atomic_store_n(&slot->layer.in_own_code, is_own, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void begin(struct instr_thread_slot *slot, const char *name)
{
    struct instr_regions *tree = slot->regions;
    struct instr_region_node *node =
        tree->folded_depth ? NULL : instr_region_tree_find(tree, name ? name : "");
    if (!node)
        return begin_folded(slot);
    tree->innermost = node;
    /* Plugins go first here and last at the end, which keeps their cost out of the region's time.
     */
    node->observed = instr_running.region_observer_count && !is_idle(slot);
    if (node->observed && __builtin_expect(tree->untimed_hooks-- == 0, 0))
        time_begin_hooks(slot, node);
    else if (node->observed)
        INSTR_EACH_REGION_HOOK(region_begin, slot, &node->region);
    open_node(slot, node);
}

void instr_region_begin(const char *name)
{
    struct instr_thread_slot *slot = calling_slot();
    if (!slot) {
        unseen_depth++;
        return;
    }
    mark_own_code(slot, true);
    begin(slot, name);
    mark_own_code(slot, false);
}

static inline void end_innermost(struct instr_thread_slot *slot)
{
    struct instr_region_node *node = slot->regions->innermost;
    close_node(slot, node);
    slot->regions->innermost = node->parent;
    if (node->observed && __atomic_load_n(&slot->plugins_ready, __ATOMIC_RELAXED))
        INSTR_EACH_REGION_HOOK(region_end, slot, &node->region);
}

static __attribute__((noinline)) int end_mismatched(struct instr_thread_slot *slot,
                                                    const char *name)
{
    struct instr_regions *tree = slot->regions;
    struct instr_region_node *open = tree->innermost, *named = open;
    while (named && strcmp(named->name, name) != 0)
        named = named->parent;
    if (!open && unseen_depth > 0) {
        unseen_depth--;
        return 0;
    }
    if (open)
        instr_fail(INSTR_ESTATE,
                   "region '%s' was ended while '%s' was open; end the innermost first", name,
                   open->name);
    else
        instr_fail(INSTR_ESTATE, "region '%s' was ended, but no region was open", name);
    struct instr_region_node *blamed = named ? named : instr_region_tree_search(tree, name);
    blamed = blamed ? blamed : tree->folded;
    if (blamed->mismatches == 0 && instr_phase() == INSTR_RUNNING)
        instr_warn_per_node("%s", instr_last_error());
    instr_cell_add(&blamed->mismatches, 1);
    while (named && tree->innermost != named->parent)
        end_innermost(slot);
    return INSTR_ESTATE;
}

static inline int end(struct instr_thread_slot *slot, const char *name)
{
    struct instr_regions *tree = slot->regions;
    if (tree->folded_depth) {
        if (--tree->folded_depth == 0)
            close_node(slot, tree->folded);
        return 0;
    }
    name = name ? name : "";
    if (!tree->innermost || strcmp(tree->innermost->name, name) != 0)
        return end_mismatched(slot, name);
    end_innermost(slot);
    return 0;
}

int instr_region_end(const char *name)
{
    struct instr_thread_slot *slot = calling_slot();
    if (!slot) {
        unseen_depth -= unseen_depth > 0;
        return 0;
    }
    mark_own_code(slot, true);
    int result = end(slot, name);
    mark_own_code(slot, false);
    return result;
}

void instr_regions_abandon(struct instr_thread_slot *slot)
{
    struct instr_regions *tree = slot->regions;
    if (tree && tree->folded_depth) {
        tree->folded_depth = 0;
        close_node(slot, tree->folded);
    }
    while (tree && tree->innermost)
        end_innermost(slot);
}

static void publish_node(struct instr_thread_slot *slot, struct instr_region_node *node,
                         int64_t active, int64_t mpi_ticks)
{
    int64_t calls = instr_cell_get(&node->calls), mismatches = instr_cell_get(&node->mismatches);
    int64_t time = instr_cell_get(&node->time), mpi_time = instr_cell_get(&node->mpi_time);
    int64_t open_since = instr_cell_get(&node->open_since);
    if (open_since && active > open_since) {
        time += active - open_since;
        mpi_time += mpi_ticks - instr_cell_get(&node->mpi_before);
    }
    if (!calls && !time && !mismatches)
        return;
    /* A pass that began in a pause and outlasted it has time, but was not counted on entry. */
    calls += !calls && time;
    int64_t *row = instr_rows_find(totals, &slot->layer.info, &node->region.path);
    bool folded = row[0] == INSTR_FOLDED;
    int64_t values[] = {calls, time, mpi_time, mismatches};
    instr_cell_set(&row[1], folded ? INSTR_FOLDED : node->region.name);
    instr_cell_set(&row[2], !folded && node->parent ? node->parent->region.path : 0);
    /* Added as changes, since several nodes can share a row: a folded one, or names with a '/'. */
    for (int i = 0; i < 4; i++) {
        instr_cell_add(&row[3 + i], values[i] - node->published[i]);
        node->published[i] = values[i];
    }
}

void instr_regions_publish(struct instr_thread_slot *slot, int64_t mpi_ticks)
{
    struct instr_regions *tree = __atomic_load_n(&slot->regions, __ATOMIC_ACQUIRE);
    if (!tree)
        return;
    int64_t active = (int64_t)instr_clock_active(instr_ticks());
    for (struct instr_region_node *node = __atomic_load_n(&tree->newest, __ATOMIC_ACQUIRE); node;
         node = node->older)
        publish_node(slot, node, active, mpi_ticks);
}
