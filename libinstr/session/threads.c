#include "session/threads.h"

#include "session/clock.h"
#include "session/cost.h"
#include "session/memory.h"
#include "session/plugins.h"
#include "session/regions.h"
#include "session/rows.h"
#include "session/string_pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OWN_THREAD = -1 };
enum { KIND, TID, NAME, THREADS, TIME, MPI_TIME };

static const instr_column columns[] = {
    {"kind", INSTR_STRING, INSTR_LAST, 0, NULL, "main, application, or mpi for MPI's own"},
    {"tid", INSTR_INTEGER, INSTR_LAST, 0, NULL, "The kernel's id of the latest thread"},
    {"name", INSTR_STRING, INSTR_LAST, 0, NULL, "The latest thread's name"},
    {"threads", INSTR_INTEGER, INSTR_SUM, 0, NULL,
     "Threads that had this index, one after another"},
    {"time", INSTR_DURATION, INSTR_SUM, 0, NULL, "Time alive while measuring"},
    {"mpi_time", INSTR_DURATION, INSTR_SUM, 0, NULL, "Time in MPI calls that have returned"},
};

/* A living thread, measured or not. */
struct note {
    instr_thread info;
    struct instr_layer_thread **self; /* its instr_layer_self */
    struct note *next, **from;
};

INSTR_FAST_TLS struct instr_layer_thread *instr_layer_self;

static __thread struct note *own_note;
static __thread bool never_note; /* it is instr's own, or it is ending */
static __thread bool in_mpi_start;

static struct note *notes;
static struct instr_thread_slot *slots, **slots_end = &slots;
static int slot_count, alive_count;
static pthread_key_t end_key;
static bool have_end_key;
static instr_table *table;
static void (*on_none_left)(void);

static int64_t *row_of(struct instr_thread_slot *slot)
{
    return instr_rows_find(table, &slot->layer.info, NULL);
}

static struct instr_thread_slot *free_slot(int kind)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (!slot->alive && slot->layer.info.kind == kind)
            return slot;
    /* On the heap, or a leak checker in the application would miss its pointers and fail the job.
     * Aligned, so that no two threads' hot fields share a cache line. */
    struct instr_thread_slot *slot;
    if (posix_memalign((void **)&slot, 128, sizeof *slot) != 0)
        return NULL;
    memset(slot, 0, sizeof *slot);
    if (!instr_plugins_equip(slot)) {
        free(slot);
        return NULL;
    }
    slot->layer.info.index = slot_count++;
    if (slots)
        instr_budget_add_thread();
    *slots_end = slot;
    slots_end = &slot->next;
    return slot;
}

static void begin_measuring(struct note *note)
{
    static const char *const kinds[] = {"main", "application", "mpi"};
    struct instr_thread_slot *slot = free_slot(note->info.kind);
    if (!slot) {
        instr_table_lose(table, 1);
        return;
    }
    note->info.index = slot->layer.info.index;
    slot->layer.info = note->info;
    slot->layer.inside_mpi = 0;
    slot->layer.call.function = 0;
    __atomic_store_n(&slot->layer.idle, instr_clock_is_paused(), __ATOMIC_RELAXED);
    slot->stack = instr_unwind_bounds_of(note->info.handle);
    slot->counted_until = instr_clock_active(instr_ticks());
    slot->alive = true;
    alive_count++;
    int64_t *row = row_of(slot);
    instr_cell_set(&row[KIND], instr_core_string(kinds[note->info.kind]));
    instr_cell_set(&row[TID], note->info.tid);
    instr_cell_add(&row[THREADS], 1);
    instr_plugins_thread_start(slot);
    __atomic_store_n(note->self, &slot->layer, __ATOMIC_RELEASE);
}

/* It costs a file to read, but on the thread itself. */
static void note_name(struct instr_thread_slot *slot)
{
    char name[16];
    if (pthread_getname_np(slot->layer.info.handle, name, sizeof name) == 0)
        instr_cell_set(&row_of(slot)[NAME], instr_string(name));
}

static void account(struct instr_thread_slot *slot)
{
    int64_t *row = row_of(slot);
    uint64_t active = instr_clock_active(instr_ticks());
    instr_cell_add(&row[TIME], (int64_t)(active - slot->counted_until));
    slot->counted_until = active;
    instr_cell_set(&row[MPI_TIME],
                   (int64_t)__atomic_load_n(&slot->layer.mpi_ticks, __ATOMIC_RELAXED));
    instr_regions_publish(slot);
    instr_cost_of_thread(slot);
}

static void end_measuring(struct instr_thread_slot *slot)
{
    __atomic_store_n(&slot->layer.idle, true, __ATOMIC_RELAXED);
    instr_plugins_thread_stop(slot);
    /* Threads may be named by number, which would fill the pool of strings. */
    if (instr_cell_get(&row_of(slot)[THREADS]) <= 16)
        note_name(slot);
    account(slot);
    slot->alive = false;
    alive_count--;
}

static void thread_ended(void *pointer)
{
    struct note *note = pointer;
    never_note = true;
    own_note = NULL;
    instr_session_lock();
    struct instr_thread_slot *slot = (struct instr_thread_slot *)instr_layer_self;
    bool was_measured = slot && slot->alive;
    if (was_measured) {
        instr_regions_abandon(slot);
        end_measuring(slot);
    }
    instr_layer_self = NULL;
    if ((*note->from = note->next))
        note->next->from = note->from;
    bool none_left = was_measured && alive_count == 0;
    instr_session_unlock();
    free(note);
    if (none_left)
        on_none_left();
}

static void link_note(struct note *note)
{
    note->info.tid = (int)syscall(SYS_gettid);
    if ((note->next = notes))
        notes->from = &note->next;
    note->from = &notes;
    notes = note;
}

static void note_caller(int kind)
{
    if (!have_end_key)
        have_end_key = pthread_key_create(&end_key, thread_ended) == 0;
    struct note *note = have_end_key ? calloc(1, sizeof *note) : NULL;
    if (!note || pthread_setspecific(end_key, note) != 0) {
        free(note);
        return;
    }
    note->info = (instr_thread){.kind = kind, .handle = pthread_self()};
    note->self = &instr_layer_self;
    link_note(own_note = note);
}

void instr_layer_thread_began(enum instr_thread_kind kind)
{
    never_note |= (int)kind == OWN_THREAD;
    if (never_note || own_note || instr_phase() == INSTR_ENDED || instr_session_is_entered())
        return;
    int saved_errno = errno;
    instr_session_lock();
    note_caller(kind);
    if (own_note && instr_phase() == INSTR_RUNNING)
        begin_measuring(own_note);
    instr_session_unlock();
    errno = saved_errno;
}

struct instr_layer_thread *instr_layer_adopt_thread(void)
{
    if (instr_phase() == INSTR_RUNNING)
        instr_layer_thread_began(INSTR_THREAD_APPLICATION);
    return instr_layer_self;
}

enum instr_thread_kind instr_layer_child_kind(void)
{
    /* One that a hook makes is a plugin's, and must not wait for the lock that the hook holds. */
    if (instr_session_is_entered())
        return (enum instr_thread_kind)OWN_THREAD;
    bool by_mpi = in_mpi_start || (own_note && own_note->info.kind == INSTR_THREAD_MPI) ||
                  (instr_layer_self && instr_layer_self->inside_mpi);
    return by_mpi ? INSTR_THREAD_MPI : INSTR_THREAD_APPLICATION;
}

void instr_layer_mpi_starting(bool starting)
{
    in_mpi_start = starting;
}

bool instr_threads_declare(void)
{
    table = instr_table_declare(
        "core",
        &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_THREAD, .name = "threads",
                            .version = 1, .description = "The threads that were measured"});
    return table != NULL;
}

void instr_threads_start(void (*none_left)(void))
{
    on_none_left = none_left;
    if (!own_note)
        note_caller(INSTR_THREAD_MAIN);
    if (own_note) {
        own_note->info.kind = INSTR_THREAD_MAIN;
        begin_measuring(own_note);
    }
    for (struct note *note = notes; note; note = note->next)
        if (note != own_note)
            begin_measuring(note);
}

void instr_threads_set_idle(bool idle)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive)
            __atomic_store_n(&slot->layer.idle, idle, __ATOMIC_RELAXED);
}

void instr_threads_pause(bool paused)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive)
            INSTR_EACH_THREAD_HOOK(thread_pause, slot, paused);
}

void instr_threads_gather(void)
{
    static uint64_t flushes;
    bool with_name = __builtin_popcountll(flushes++) == 1; /* names rarely change */
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next) {
        if (!slot->alive)
            continue;
        instr_plugins_thread_gather(slot);
        if (with_name)
            note_name(slot);
    }
}

void instr_threads_flush(void)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next) {
        if (!slot->alive)
            continue;
        INSTR_EACH_THREAD_HOOK(thread_flush, slot);
        account(slot);
    }
}

void instr_threads_stop(void)
{
    for (struct instr_thread_slot *slot = slots; slot; slot = slot->next)
        if (slot->alive)
            end_measuring(slot);
}

void instr_threads_forked(void)
{
    instr_layer_self = NULL;
    notes = NULL;
    if (own_note)
        link_note(own_note);
}
