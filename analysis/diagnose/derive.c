#include "diagnose/derive.h"

#include "diagnose/derived.h"
#include "diagnose/efficiency.h"
#include "diagnose/transfer.h"
#include "store/memory.h"

#include <math.h>
#include <stdlib.h>

/* In a shorter run, starting up and chance outweigh whatever the program does. */
static const double LEAST_RUN_NS = 1e8;

#define COLUMN(name, type, unit, description)                                                      \
    {                                                                                              \
        name, type, INSTR_LAST, 0, unit, description                                               \
    }
#define SITE_COLUMNS(function)                                                                     \
    COLUMN(function, INSTR_STRING, NULL, "the MPI function"),                                      \
        COLUMN("site", INSTR_ADDRESS, NULL, "where it was called")
#define WAIT_COLUMNS                                                                               \
    COLUMN("wait", INSTR_DURATION, "ns", "estimated waiting for other ranks"),                     \
        COLUMN("instances", INSTR_INTEGER, NULL, "the calls that the estimate rests on"),          \
        COLUMN("time", INSTR_DURATION, "ns", "in the calls whose waiting was estimated")

static struct table *tabulate_ranks(const struct study *study)
{
    static const instr_column columns[] = {COLUMN("world_rank", INSTR_RANK, NULL, "the rank"),
                                           WAIT_COLUMNS};
    struct table *table = TABLE_CREATE(DERIVED_RANKS, "Waiting, by rank", columns);
    for (int rank = 0; rank < study->run->ranks; rank++) {
        const struct wait_sums *sums = &study->rank[rank].waits;
        if (sums->instances > 0)
            table_append(table,
                         (int64_t[]){rank, cell_of_time(sums->wait), cell_of_time(sums->instances),
                                     cell_of_time(sums->time)});
    }
    return table;
}

static struct table *tabulate_sites(const struct study *study)
{
    static const instr_column columns[] = {SITE_COLUMNS("function"), WAIT_COLUMNS};
    struct table *table = TABLE_CREATE(DERIVED_SITES, "Waiting, by call site", columns);
    for (size_t i = 0; i < groups_count(&study->sites); i++) {
        const struct site_times *times = groups_at(&study->sites, i);
        const int64_t *key = groups_key(&study->sites, i);
        table_append(table, (int64_t[]){key[0], key[1], cell_of_time(times->waits.wait),
                                        cell_of_time(times->waits.instances),
                                        cell_of_time(times->waits.time)});
    }
    table_sort(table, SITE_KEY_CELLS);
    return table;
}

static struct table *tabulate_transfer(const struct transfer *transfer)
{
    static const instr_column columns[] = {
        SITE_COLUMNS("function"),
        COLUMN("role", INSTR_STRING, NULL, "as in waits/calls"),
        COLUMN("members", INSTR_INTEGER, NULL, "as in waits/calls"),
        COLUMN("size", INSTR_INTEGER, "bytes", "as in waits/calls"),
        COLUMN("per_call", TABLE_REAL, "ns", "what a call takes when it need not wait"),
        COLUMN("calls", INSTR_INTEGER, NULL, "on all ranks"),
        COLUMN("instances", INSTR_INTEGER, NULL, "the calls that the estimate rests on"),
    };
    struct table *table =
        TABLE_CREATE(DERIVED_TRANSFER, "The cost of calls, less waiting", columns);
    for (size_t i = 0; i < groups_count(&transfer->classes); i++) {
        const union call_class *class = (const union call_class *)groups_key(&transfer->classes, i);
        const struct class_cost *cost = groups_at(&transfer->classes, i);
        if (cost->instances)
            table_append(table, (int64_t[]){class->function, class->site,
                                            string_id(role_name(class->role)), class->members,
                                            class->size, cell_of_real(cost->per_call),
                                            cell_of_time(cost->calls), cost->instances});
    }
    table_sort(table, CLASS_KEY_CELLS);
    return table;
}

static void append_efficiency(struct table *table, int64_t path, struct usefulness sums)
{
    struct efficiency efficiency = efficiency_of(sums);
    table_append(table, (int64_t[]){path, cell_of_real(efficiency.parallel),
                                    cell_of_real(efficiency.load_balance),
                                    cell_of_real(efficiency.communication)});
}

static struct table *tabulate_efficiencies(const struct study *study)
{
    static const instr_column columns[] = {
        COLUMN("path", INSTR_STRING, NULL, "a region's path; empty for the whole run"),
        COLUMN("parallel", TABLE_REAL, NULL, "load balance times communication"),
        COLUMN("load_balance", TABLE_REAL, NULL, "mean over greatest time outside MPI"),
        COLUMN("communication", TABLE_REAL, NULL, "greatest time outside MPI over the whole time"),
    };
    struct table *table = TABLE_CREATE(DERIVED_EFFICIENCIES, "POP efficiencies", columns);
    struct usefulness whole = run_usefulness(study);
    /* One rank of several would be perfectly balanced with itself. */
    if ((whole.ranks < 2 && study->run->ranks > 1) || mpi_was_bypassed(study)) {
        append_efficiency(table, 0, (struct usefulness){0});
        return table;
    }
    append_efficiency(table, 0, whole);
    struct groups regions = region_usefulness(study);
    for (size_t i = 0; i < groups_count(&regions); i++)
        if (*groups_key(&regions, i))
            append_efficiency(table, *groups_key(&regions, i),
                              *(struct usefulness *)groups_at(&regions, i));
    groups_clear(&regions);
    table_sort(table, 1);
    return table;
}

/* Its place when findings are ranked by cost, and otherwise left in the order found. */
static size_t place_of(const struct study *study, size_t finding)
{
    size_t place = 0;
    int64_t cost = study->findings[finding].cost_ns;
    for (size_t i = 0; i < study->finding_count; i++)
        place += study->findings[i].cost_ns > cost ||
                 (study->findings[i].cost_ns == cost && i < finding);
    return place;
}

static struct table *tabulate_findings(const struct study *study)
{
    static const instr_column columns[] = {
        COLUMN("finding", INSTR_INTEGER, NULL, "its place, costliest first"),
        COLUMN("kind", INSTR_STRING, NULL, "such as late_arrival"),
        COLUMN("text", INSTR_STRING, NULL, "the evidence, and what to try"),
        COLUMN("cost", INSTR_DURATION, "ns", "time lost, over all ranks"),
        COLUMN("function", INSTR_STRING, NULL, "the cause"),
        COLUMN("file", INSTR_STRING, NULL, "the source to look at first"),
        COLUMN("line", INSTR_INTEGER, NULL, "the line in it"),
        SITE_COLUMNS("mpi_call"),
        COLUMN("evidence", INSTR_INTEGER, NULL, "the part of a report that bears it out"),
    };
    struct table *table = TABLE_CREATE(DERIVED_FINDINGS, "What to fix", columns);
    for (size_t i = 0; i < study->finding_count; i++) {
        const struct finding *finding = &study->findings[i];
        table_append(table, (int64_t[]){(int64_t)place_of(study, i), string_id(finding->kind),
                                        string_id(finding->text), finding->cost_ns,
                                        string_id(finding->function), string_id(finding->file),
                                        finding->line, study->finding_sites[2 * i],
                                        study->finding_sites[2 * i + 1], finding->evidence});
    }
    table_sort(table, 1);
    return table;
}

static struct table *tabulate_finding_ranks(const struct study *study)
{
    static const instr_column columns[] = {
        COLUMN("finding", INSTR_INTEGER, NULL, "as in " DERIVED_FINDINGS),
        COLUMN("world_rank", INSTR_RANK, NULL, "a rank that it is about"),
    };
    struct table *table = TABLE_CREATE(DERIVED_FINDING_RANKS, "The ranks of each finding", columns);
    for (size_t i = 0; i < study->finding_count; i++) {
        int64_t place = (int64_t)place_of(study, i);
        for (size_t j = 0; j < study->findings[i].rank_count; j++)
            table_append(table, (int64_t[]){place, study->findings[i].ranks[j]});
    }
    table_sort(table, 2);
    return table;
}

static int find_all(struct study *study, const struct transfer *transfer)
{
    int error = find_deadlocks(study);
    find_suspensions(study);
    if (study->run_time >= LEAST_RUN_NS) {
        find_unmeasured_time(study);
        find_slow_hosts(study);
        find_lateness(study, transfer);
        find_polling(study);
        find_small_messages(study);
        find_bad_placement(study);
        find_load_imbalance(study);
    }
    find_gaps_in_data(study);
    name_pinning_in_findings(study);
    return error;
}

static int store_all(struct study *study, const struct transfer *transfer)
{
    struct table *tables[] = {tabulate_ranks(study),       tabulate_sites(study),
                              tabulate_transfer(transfer), tabulate_efficiencies(study),
                              tabulate_findings(study),    tabulate_finding_ranks(study)};
    int error = 0;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (error < 0)
            table_destroy(tables[i]);
        else
            error = profile_store(study->profile, tables[i]);
    }
    return error;
}

int diagnose_derive(profile *run)
{
    struct study study = {.profile = run,
                          .run = profile_run(run),
                          .code = profile_code(run),
                          .listeners = {.width = 2},
                          .sites = GROUPS_OF(struct site_times, SITE_KEY_CELLS)};
    measure_ranks(&study);
    struct transfer *transfer = transfer_estimate(&study);
    transfer_split(transfer, &study);
    int error = find_all(&study, transfer);
    if (error >= 0)
        error = store_all(&study, transfer);

    transfer_destroy(transfer);
    for (size_t i = 0; i < study.finding_count; i++)
        free(study.findings[i].ranks);
    free(study.findings);
    free(study.finding_sites);
    free(study.rank);
    groups_clear(&study.sites);
    keyset_clear(&study.listeners);
    return error;
}
