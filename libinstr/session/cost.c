#include "session/cost.h"

#include "session/clock.h"
#include "session/rows.h"
#include "session/string_pool.h"

/* From `make bench` on the machine that docs/performance.md names. The kernel's part of a sample
 * cannot be timed from inside, and timing a call would double its cost. */
enum { NS_PER_MPI_CALL = 45, NS_PER_SAMPLE = 21000, NS_PER_REGION = 35 };

static const instr_column columns[] = {
    {"part", INSTR_STRING, INSTR_KEY, 0, NULL, "MPI calls, samples, regions, flushes or start"},
    {"count", INSTR_INTEGER, INSTR_SUM, 0, NULL, "How many there were"},
    {"time", INSTR_INTEGER, INSTR_SUM, 0, "ns", "What they cost: an estimate for the first three"},
};

static instr_table *table;

bool instr_cost_declare(void)
{
    table = instr_table_declare("core", &(instr_table_spec){INSTR_TABLE_OF(columns),
                                                            .scope = INSTR_PER_RANK, .name = "cost",
                                                            .version = 1,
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

static int64_t rise(const uint64_t *total, uint64_t *seen)
{
    uint64_t before = *seen;
    *seen = __atomic_load_n(total, __ATOMIC_RELAXED);
    return (int64_t)(*seen - before);
}

void instr_cost_of_thread(struct instr_thread_slot *slot)
{
    int64_t calls = rise(&slot->layer.call.sequence, &slot->costed_calls);
    int64_t samples = rise(&slot->work.samples, &slot->costed.samples);
    int64_t regions = rise(&slot->work.regions, &slot->costed.regions);
    int64_t hook_ticks = rise(&slot->work.region_hook_ticks, &slot->costed.region_hook_ticks);
    add("MPI calls", calls, calls * NS_PER_MPI_CALL);
    add("samples", samples, samples * NS_PER_SAMPLE);
    add("regions", regions,
        regions * NS_PER_REGION +
            (int64_t)((double)hook_ticks * 1e9 / instr_clock_ticks_per_second()));
}

void instr_cost_of_background(int flushes)
{
    static __thread int64_t costed_ns;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    int64_t used_ns = used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
    add("flushes", flushes, used_ns - costed_ns);
    costed_ns = used_ns;
}
