#include "session/cost.h"

#include "schema/core.h"
#include "session/clock.h"
#include "session/rows.h"
#include "session/string_pool.h"
#include "signals/sample_signal.h"

/* From `make bench` on the machine that docs/performance.md names: the kernel's part of a sample,
 * which cannot be timed from inside, on the tick and with an interrupt of its own; and a region
 * without its hooks. */
enum { NS_PER_TICK_SIGNAL = 5000, NS_PER_INTERRUPT = 25000, NS_PER_REGION = 35 };

/* A thread that takes longer has probably lost its CPU meanwhile. */
enum { LONGEST_CALL_NS = 20000, LONGEST_SAMPLE_NS = 500000 };

enum { MOST_UNTIMED_CALLS = 512, LONGEST_ENTRY_NS = 60 };

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_CORE_COST_COLUMNS);

static instr_table *table;
static uint64_t thread_changes, thread_change_ticks;

bool instr_cost_declare(void)
{
    table = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_RANK,
                                    .name = SCHEMA_NAME(TABLE_CORE_COST), .version = 1,
                                    .description = "instr's own cost"});
    return table != NULL;
}

static void add(const char *part, int64_t count, int64_t ns)
{
    if (count > 0 || ns > 0)
        instr_rows_record(table, NULL, (int64_t[]){instr_core_string(part), count, ns});
}

void instr_cost_started(void)
{
    add("start", 1, instr_clock_elapsed_ns());
}

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static int64_t ns_in(int64_t ticks, double ticks_per_second)
{
    return (int64_t)((double)ticks * 1e9 / ticks_per_second);
}

/* Long twice in a row, it is no accident but a slow plugin. */
static uint64_t credible(uint64_t ticks, int64_t longest_ns, uint64_t *latest)
{
    return *latest = at_most(ticks, instr_clock_ticks_in(longest_ns) + 2 * *latest);
}

void instr_layer_time_call(struct instr_layer_thread *thread, uint64_t ticks)
{
    struct instr_thread_slot *slot = (struct instr_thread_slot *)thread;
    if (slot->last_noted > thread->call.end) {
        uint64_t counted = slot->last_noted - thread->call.end;
        ticks -= at_most(counted, ticks);
    }
    ticks = credible(ticks, LONGEST_CALL_NS, &slot->timed_call_ticks);
    /* The way into a call is not timed. It is half as long, and runs no plugins. */
    ticks += at_most(ticks / 2, instr_clock_ticks_in(LONGEST_ENTRY_NS));
    uint64_t calls = thread->call.sequence + 1;
    instr_work_add(&slot->work.call_ticks,
                   ticks * at_most(calls - slot->timed_calls, MOST_UNTIMED_CALLS));
    slot->timed_calls = calls;
    /* At no regular distance, which a loop could match. The first calls cost most, so each of them
     * may stand for only a few. */
    uint64_t scattered = calls * 0x9e3779b97f4a7c15u >> 32;
    thread->call_to_time = calls + scattered % at_most(calls / 16 + 1, MOST_UNTIMED_CALLS);
}

void instr_cost_of_drain(struct instr_thread_slot *slot, uint64_t began)
{
    slot->last_noted = instr_ticks();
    instr_work_add(&slot->work.call_ticks,
                   credible(slot->last_noted - began, LONGEST_SAMPLE_NS, &slot->timed_drain_ticks));
}

uint64_t instr_cost_of_notes(struct instr_thread_slot *slot, uint64_t began)
{
    began = slot->last_noted > began ? slot->last_noted : began;
    slot->last_noted = instr_ticks();
    instr_work_add(&slot->work.call_ticks,
                   at_most(slot->last_noted - began, instr_clock_ticks_in(LONGEST_SAMPLE_NS)));
    return slot->last_noted;
}

static void add_signal(struct instr_thread_slot *slot, uint64_t began, uint64_t *latest)
{
    int64_t delivery_ns = instr_sample_signal_is_on_tick() ? NS_PER_TICK_SIGNAL : NS_PER_INTERRUPT;
    instr_work_add(&slot->work.sample_ticks,
                   instr_clock_ticks_in(delivery_ns) +
                       credible(instr_ticks() - began, LONGEST_SAMPLE_NS, latest));
}

void instr_cost_of_signal(struct instr_thread_slot *slot, uint64_t began)
{
    add_signal(slot, began, &(uint64_t){0});
}

void instr_cost_of_sample(struct instr_thread_slot *slot, uint64_t began)
{
    instr_work_add(&slot->work.samples, 1);
    add_signal(slot, began, &slot->timed_sample_ticks);
}

void instr_cost_of_thread_change(uint64_t began)
{
    static uint64_t latest;
    if (instr_phase() != INSTR_RUNNING)
        return;
    thread_changes++;
    thread_change_ticks += credible(instr_ticks() - began, LONGEST_SAMPLE_NS, &latest);
}

void instr_cost_of_threads(void)
{
    add("threads", (int64_t)thread_changes,
        ns_in((int64_t)thread_change_ticks, instr_clock_ticks_per_second()));
    thread_changes = thread_change_ticks = 0;
}

static int64_t rise(const uint64_t *total, uint64_t *seen)
{
    uint64_t before = *seen;
    *seen = __atomic_load_n(total, __ATOMIC_RELAXED);
    return (int64_t)(*seen - before);
}

void instr_cost_of_thread(struct instr_thread_slot *slot)
{
    struct instr_work *work = &slot->work, *costed = &slot->costed;
    int64_t calls = rise(&slot->layer.call.sequence, &slot->costed_calls);
    int64_t samples = rise(&work->samples, &costed->samples);
    int64_t regions = rise(&work->regions, &costed->regions);
    double rate = instr_clock_ticks_per_second();
    add("MPI calls", calls, ns_in(rise(&work->call_ticks, &costed->call_ticks), rate));
    add("file calls", rise(&slot->layer.file_calls, &slot->costed_file_calls),
        ns_in(rise(&slot->layer.file_call_ticks, &slot->costed_file_call_ticks), rate));
    add("samples", samples, ns_in(rise(&work->sample_ticks, &costed->sample_ticks), rate));
    add("regions", regions,
        regions * NS_PER_REGION +
            ns_in(rise(&work->region_hook_ticks, &costed->region_hook_ticks), rate));
}

void instr_cost_of_background(void)
{
    static int64_t costed_ns;
    int64_t used_ns = instr_own_threads_cpu_ns();
    add("flushes", 1, used_ns - costed_ns);
    costed_ns = used_ns;
}
