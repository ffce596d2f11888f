#include "report/counter_shares.h"

#include "present/units.h"
#include "schema/counters.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS_READ = 16, FEWEST_PAIRS = 20 };

/* Parts of the counter that may be in doubt, that may be missing from the samples, and by which
 * neighbouring samples of one function may differ. */
static const double MOST_IN_DOUBT = 0.08, MOST_MISSING = 0.1, MOST_UNEVEN = 0.5;

/* A function that samples only glimpse also runs unseen between them, and may have all the events.
 */
static const double MOST_GLIMPSES = 0.01;

/* Sums over pairs of neighbouring samples. */
struct pair_sums {
    double pairs, count;
    double across_functions, across_mpi, unevenness, glimpses;
};

struct neighbour {
    struct row row;
    uint32_t node;
    double count;
};

static uint32_t function_of(const struct profile_code *code, uint32_t node)
{
    return code->nodes[node].function;
}

static bool is_within(const struct profile_code *code, uint32_t node, uint32_t function)
{
    while (node && function_of(code, node) != function)
        node = code->nodes[node].parent;
    return node;
}

/* In a thinned log, a row's predecessor may be any earlier sample. */
static bool follows(const struct neighbour *before, const struct neighbour *now)
{
    const struct table *log = now->row.table;
    if (!before->row.table || row_cell(before->row, "thread") != row_cell(now->row, "thread"))
        return false;
    return log->kept_level == 0 ||
           (double)row_cell(now->row, "time") - (double)row_cell(before->row, "time") <
               1.5 * (double)row_cell(now->row, "weight");
}

/* `three` are in order, and the first may be absent. */
static void add_pair(struct pair_sums *sums, const struct profile_code *code,
                     const struct neighbour three[3])
{
    const struct neighbour *before = &three[1], *now = &three[2];
    uint32_t function = function_of(code, now->node);
    bool across_mpi = row_cell(before->row, "mpi_sequence") != row_cell(now->row, "mpi_sequence") ||
                      row_cell(before->row, "mpi_function") != row_cell(now->row, "mpi_function");
    bool is_same = function_of(code, before->node) == function;
    bool was_same = three[0].row.table && function_of(code, three[0].node) == function;
    sums->pairs++;
    sums->count += now->count;
    sums->across_mpi += across_mpi ? now->count : 0;
    sums->across_functions += across_mpi || !is_same ? now->count : 0;
    if (is_same && was_same)
        sums->unevenness += fmax(fabs(now->count - before->count) - 1, 0);
    sums->glimpses += was_same && !is_same && !is_within(code, before->node, function);
}

static void add_rank(struct pair_sums *sums, struct report *report, const char *column, int rank)
{
    const struct profile_code *code = profile_code(report->profile);
    struct table *log = profile_rank_table(report->profile, TABLE_SAMPLER_SAMPLES, rank);
    int64_t event = string_id(report_main_event(report));
    /* Its first columns are rank, thread and time. */
    if (table_rows(log) > 0 && log->column_count >= 3)
        table_sort(log, 3);
    struct neighbour three[3] = {0};
    EACH_ROW (row, log) {
        uint64_t stack = (uint64_t)row_cell(row, "stack");
        if (row_cell(row, "event") != event || stack >= code->stack_count ||
            !report_shows(report, rank, row_cell(row, "thread")))
            continue;
        three[0] = three[1];
        three[1] = three[2];
        three[2] = (struct neighbour){row, code->stacks[stack].node,
                                      fmax(cell_value(row_cell(row, column)), 0)};
        if (follows(&three[1], &three[2]))
            add_pair(sums, code, three);
        else
            three[1].row.table = NULL;
    }
    table_destroy(log);
}

static struct pair_sums sum_pairs(struct report *report, const char *column)
{
    struct pair_sums sums = {0};
    int ranks = report->run->ranks, step = (ranks + RANKS_READ - 1) / RANKS_READ;
    if (report->rank != PROFILE_ALL)
        add_rank(&sums, report, column, report->rank);
    for (int rank = 0; report->rank == PROFILE_ALL && rank < ranks; rank += step)
        add_rank(&sums, report, column, rank);
    return sums;
}

static double total_of(struct report *report, const char *counter)
{
    struct row row =
        row_where(report_totals(report, TABLE_COUNTERS_TOTALS), "event", string_id(counter));
    return cell_value(row_cell(row, "value"));
}

/* They happen where a thread leaves the CPU, which is never where it is sampled. */
static bool counts_switches(const char *counter)
{
    return strcasestr(counter, "switches") || strcasecmp(counter, "cs") == 0;
}

static bool covers(const struct profile_costs *costs, double total)
{
    return costs && !((double)costs->total < (1 - MOST_MISSING) * total);
}

static bool is_clock(struct report *report, const char *counter)
{
    struct row listed =
        row_where(report_totals(report, TABLE_COUNTERS_EVENTS), "event", string_id(counter));
    return strcmp(row_text(listed, "unit"), "ns") == 0;
}

enum { SOUND_BY_FUNCTION = 1, SOUND_FOR_MPI = 2 };

static int judge(struct report *report, const char *counter, const char *column)
{
    const struct profile_costs *costs =
        report_costs(report, report_main_event(report), column, PROFILE_ANYWHERE);
    double total = total_of(report, counter);
    /* Samples of another event say nothing of what ran between them. */
    if (!profile_time_event(report->profile) || !covers(costs, total))
        return 0;
    if (total == 0)
        return SOUND_BY_FUNCTION | SOUND_FOR_MPI;
    struct pair_sums sums = sum_pairs(report, column);
    if (sums.pairs < FEWEST_PAIRS || sums.count <= 0)
        return 0;
    bool by_function =
        !counts_switches(counter) && sums.across_functions <= MOST_IN_DOUBT * sums.count &&
        sums.unevenness <= MOST_UNEVEN * sums.count && sums.glimpses <= MOST_GLIMPSES * sums.pairs;
    return (by_function ? SOUND_BY_FUNCTION : 0) |
           (sums.across_mpi <= MOST_IN_DOUBT * sums.count ? SOUND_FOR_MPI : 0);
}

struct counter_source counter_source(struct report *report, const char *counter, bool by_function)
{
    const char *time = profile_time_event(report->profile), *main_event = report_main_event(report);
    const char *column = memory_format("counter:%s", counter);
    if (report_costs(report, counter, "weight", PROFILE_ANYWHERE))
        return (struct counter_source){counter, "weight"};
    if (!report_costs(report, main_event, column, PROFILE_ANYWHERE))
        return (struct counter_source){0};
    if (time && is_clock(report, counter)) {
        bool is_whole = covers(report_time_costs(report, "weight", PROFILE_ANYWHERE),
                               total_of(report, counter));
        return (struct counter_source){time, is_whole || by_function ? "weight" : NULL};
    }
    if (!json_object_get(report->counter_verdicts, column))
        json_object_set_new_nocheck(report->counter_verdicts, column,
                                    json_integer(judge(report, counter, column)));
    bool is_sound = json_integer_value(json_object_get(report->counter_verdicts, column)) &
                    (by_function ? SOUND_BY_FUNCTION : SOUND_FOR_MPI);
    return (struct counter_source){main_event, is_sound ? column : NULL};
}

static const struct profile_costs *costs_from(struct report *report, struct counter_source source,
                                              enum profile_where where)
{
    return source.column ? report_costs(report, source.event, source.column, where) : NULL;
}

const struct profile_costs *counter_costs(struct report *report, const char *counter)
{
    return costs_from(report, counter_source(report, counter, true), PROFILE_ANYWHERE);
}

const struct profile_costs *counter_part(struct report *report, const char *counter,
                                         enum profile_where where)
{
    return costs_from(report, counter_source(report, counter, false), where);
}

/* Gives about as many samples as CPU time has, and at least a few hundred. */
static double period_for(struct report *report, const char *counter)
{
    const struct profile_costs *samples = report_time_costs(report, "samples", PROFILE_ANYWHERE);
    double period =
        fmax(total_of(report, counter) / fmax(samples ? (double)samples->total : 0, 300), 1);
    double unit = pow(10, floor(log10(period)));
    return round(period / unit) * unit;
}

const char *counter_next_command(struct report *report, const char *counter)
{
    struct counter_source source = counter_source(report, counter, true);
    if (source.column || !source.event)
        return NULL;
    if (counts_switches(counter))
        return report_time_costs(report, PROFILE_BLOCKED, PROFILE_ANYWHERE)
                   ? "instr report --event blocked-time"
                   : "instr run --sample 250Hz";
    if (is_clock(report, counter))
        return "instr run --sample 250Hz";
    return memory_format("instr run --sample 250Hz,%s@%.0f", counter, period_for(report, counter));
}
