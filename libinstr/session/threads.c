#include "session/threads.h"

#include "base/fd_thread.h"
#include "base/heap.h"
#include "base/seccomp.h"
#include "schema/core.h"
#include "session/call_notes.h"
#include "session/clock.h"
#include "session/cost.h"
#include "session/memory.h"
#include "session/plugins.h"
#include "session/process.h"
#include "session/records.h"
#include "session/regions.h"
#include "session/rows.h"
#include "session/string_pool.h"
#include "session/suspension.h"

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_CORE_THREADS_COLUMNS);

static struct instr_thread_slot *slots, **slots_end = &slots;
static int slot_count, alive_count;
static instr_table *table;
static int64_t running_since_ns;             /* the start, or the end of the latest pause */
static uint64_t running_since, paused_since; /* the same in ticks, and when the clock stopped */

static int64_t *row_of(struct instr_thread_slot *slot)
{
    return instr_rows_find(table, &slot->layer.info, NULL);
}

static struct instr_thread_slot *free_slot(int kind)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (!slot->alive && slot->layer.info.kind == kind)
            return slot;
    struct instr_thread_slot *slot = instr_heap_get(sizeof *slot);
    if (!slot || !instr_plugins_allocate_state(slot)) {
        instr_heap_put(slot);
        return NULL;
    }
    slot->layer.info.index = slot_count++;
    if (slots)
        instr_budget_add_thread();
    *slots_end = slot;
    slots_end = &slot->next;
    return slot;
}

static void update_usage(void *pointer)
{
    struct instr_thread_slot *slot = pointer;
    instr_usage_update(&slot->usage, slot->layer.info.tid, !instr_clock_is_paused());
}

struct instr_thread_slot *instr_threads_add(instr_thread info, struct instr_stack_bounds stack,
                                            int64_t created_ns)
{
    static const char *const kinds[] = {"main", "application", "mpi"};
    if (!slots)
        running_since_ns = (int64_t)instr_monotonic_ticks();
    struct instr_thread_slot *slot = free_slot(info.kind);
    if (!slot) {
        instr_table_lose(table, 1);
        return NULL;
    }
    info.index = slot->layer.info.index;
    slot->layer.info = info;
    slot->layer.inside_mpi = 0;
    slot->layer.call.function = 0;
    __atomic_store_n(&slot->layer.idle, instr_clock_is_paused(), __ATOMIC_RELAXED);
    slot->layer.in_own_code = false;
    instr_call_notes_resume(slot);
    stack.thread = &slot->layer.info;
    slot->stack = stack;
    if (created_ns >= running_since_ns && !instr_clock_is_paused()) {
        instr_usage_begin_new(&slot->usage, created_ns);
    } else {
        created_ns = 0;
        instr_fd_thread_run(instr_fd_thread_first(), update_usage, slot);
    }
    /* A new thread's wait for a CPU is part of its life. */
    slot->counted_until =
        instr_clock_active(instr_ticks()) -
        (created_ns ? instr_clock_ticks_in((int64_t)instr_monotonic_ticks() - created_ns) : 0);
    slot->alive = true;
    alive_count++;
    int64_t *row = row_of(slot);
    if (instr_cell_get(&row[COL_CORE_THREADS_THREADS]) == 0)
        instr_cell_set(&row[COL_CORE_THREADS_KIND], instr_core_string(kinds[info.kind]));
    instr_cell_set(&row[COL_CORE_THREADS_TID], info.tid);
    instr_cell_add(&row[COL_CORE_THREADS_THREADS], 1);
    instr_plugins_thread_start(slot);
    return slot;
}

/* It costs a file to read, but on the thread itself. */
static void note_name(struct instr_thread_slot *slot)
{
    char name[16];
    /* Threads may be named by number, which would fill the pool of strings. */
    if (instr_cell_get(&row_of(slot)[COL_CORE_THREADS_THREADS]) <= 16 &&
        instr_seccomp_allows(INSTR_THREAD_NAMES) &&
        pthread_getname_np(slot->layer.info.handle, name, sizeof name) == 0)
        instr_cell_set(&row_of(slot)[COL_CORE_THREADS_NAME], instr_string(name));
}

/* Returns those of the calls that have returned. The thread may leave its call meanwhile. */
static int64_t read_mpi_ticks(const struct instr_layer_thread *thread, int64_t *open)
{
    uint64_t returned = __atomic_load_n(&thread->mpi_ticks, __ATOMIC_ACQUIRE);
    bool is_open = __atomic_load_n(&thread->call.function, __ATOMIC_ACQUIRE);
    uint64_t start = __atomic_load_n(&thread->call.start, __ATOMIC_ACQUIRE);
    is_open &= __atomic_load_n(&thread->call.end, __ATOMIC_ACQUIRE) <= start &&
               start >= running_since && (!instr_clock_is_paused() || start < paused_since);
    uint64_t until = instr_clock_is_paused() ? paused_since : instr_ticks();
    *open = is_open ? (int64_t)(until - start - instr_suspended_since(start)) : 0;
    *open = *open > 0 ? *open : 0;
    return (int64_t)returned;
}

static void set_if_mpi(int64_t *cell, int64_t value)
{
    instr_cell_set(cell, instr_session.process.uses_mpi ? value : INSTR_NOT_MEASURED);
}

static void account(struct instr_thread_slot *slot)
{
    int64_t *row = row_of(slot);
    uint64_t active = instr_clock_active(instr_ticks());
    instr_cell_add(&row[COL_CORE_THREADS_TIME], (int64_t)(active - slot->counted_until));
    slot->counted_until = active;
    int64_t open, returned = read_mpi_ticks(&slot->layer, &open);
    instr_cell_set(&row[COL_CORE_THREADS_MPI_TIME], returned);
    set_if_mpi(&row[COL_CORE_THREADS_IN_MPI], returned + open);
    set_if_mpi(&row[COL_CORE_THREADS_PREEMPTED_IN_CALLS],
               instr_cell_get(&slot->notes.preempted_in_calls));
    set_if_mpi(&row[COL_CORE_THREADS_PREEMPTED_BETWEEN_CALLS],
               instr_cell_get(&slot->notes.preempted_between_calls));
    instr_regions_publish(slot, returned + open);
}

static void end_measuring(struct instr_thread_slot *slot)
{
    __atomic_store_n(&slot->layer.idle, true, __ATOMIC_RELAXED);
    instr_plugins_thread_stop(slot);
    account(slot);
    slot->alive = false;
    alive_count--;
}

int instr_threads_remove(struct instr_thread_slot *slot)
{
    instr_regions_abandon(slot);
    instr_usage_end_own(&slot->usage, slot->layer.info.tid);
    note_name(slot);
    end_measuring(slot);
    return alive_count;
}

bool instr_threads_declare(void)
{
    table = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_THREAD,
                                    .name = SCHEMA_NAME(TABLE_CORE_THREADS), .version = 1,
                                    .description = "The threads that were measured"});
    return table != NULL;
}

void instr_threads_set_idle(bool idle)
{
    *(idle ? &paused_since : &running_since) = instr_ticks();
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive) {
            if (!idle)
                instr_call_notes_resume(slot);
            __atomic_store_n(&slot->layer.idle, idle, __ATOMIC_RELAXED);
        }
}

static void gather_here(void *was_measuring)
{
    static uint64_t readings;
    /* Names rarely change. */
    bool with_name = __builtin_popcountll(readings++) == 1 || instr_clock_is_paused();
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next) {
        if (!slot->alive)
            continue;
        update_usage(slot);
        if (with_name)
            note_name(slot);
    }
    instr_process_update(*(bool *)was_measuring);
}

void instr_threads_gather(bool was_measuring)
{
    instr_fd_thread_run(instr_fd_thread_first(), gather_here, &was_measuring);
}

static void add_living_children(void *unused)
{
    (void)unused;
    for (const struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive)
            instr_process_add_living_children(slot->layer.info.tid);
}

int64_t instr_threads_cpu_ns(void)
{
    int64_t sum = 0;
    for (const struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        sum += slot->usage.total.of[INSTR_CPU_NS] > 0 ? slot->usage.total.of[INSTR_CPU_NS] : 0;
    return sum;
}

void instr_threads_pause(bool paused)
{
    running_since_ns = (int64_t)instr_monotonic_ticks();
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive)
            INSTR_EACH_THREAD_HOOK(thread_pause, slot, paused);
}

void instr_threads_flush(void)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next) {
        instr_cost_of_thread(slot);
        if (!slot->alive)
            continue;
        instr_records_flush(slot, false);
        INSTR_EACH_THREAD_HOOK(thread_flush, slot);
        account(slot);
    }
    instr_cost_of_threads();
}

void instr_threads_stop(void)
{
    instr_fd_thread_run(instr_fd_thread_first(), add_living_children, NULL);
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive)
            end_measuring(slot);
}

int instr_threads_count_busy(void)
{
    enum { LEAST_NS = 1000000 };
    int64_t most = 0;
    int count = 0;
    for (const struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->usage.total.of[INSTR_CPU_NS] > most)
            most = slot->usage.total.of[INSTR_CPU_NS];
    for (const struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        count += slot->layer.info.kind != INSTR_THREAD_MPI &&
                 slot->usage.total.of[INSTR_CPU_NS] > LEAST_NS + most / 10;
    return count;
}
