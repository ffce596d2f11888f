/* What the page holds about each rank, and about groups of neighbouring ranks. */
#include "html/data.h"
#include "schema/core.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROUPS = 256,
    MOST_LISTED_RANKS = 10240,
    RANKS_SHOWN_FOR_A_FINDING = 2,
    MOST_LAYOUTS = 32,
};

/* Where hosts hold blocks of ranks, a group does not straddle two hosts' blocks. */
static int choose_group_size(const struct profile_run *run)
{
    int size = (run->ranks + MOST_GROUPS - 1) / MOST_GROUPS, block = 1;
    while (block < run->ranks && strcmp(run->rank[block].host, run->rank[0].host) == 0)
        block++;
    if (size <= 1 || block == run->ranks)
        return size > 1 ? size : 1;
    if (size > block)
        return (size + block - 1) / block * block;
    int divisor = size;
    while (block % divisor)
        divisor++;
    return divisor <= 4 * size ? divisor : size;
}

static void offer(struct keyset *order, const struct profile_run *run, int rank)
{
    if (rank >= 0 && rank < run->ranks)
        keyset_add(order, (int64_t[]){rank});
}

struct extremes {
    int busiest, idlest;
    double most, least;
};

static void compare_rank(json_t *row, void *user)
{
    struct extremes *extremes = user;
    double busy = number_at(row, "compute_s");
    if (busy > extremes->most)
        *extremes =
            (struct extremes){(int)number_at(row, "rank"), extremes->idlest, busy, extremes->least};
    if (busy < extremes->least)
        *extremes =
            (struct extremes){extremes->busiest, (int)number_at(row, "rank"), extremes->most, busy};
    json_decref(row);
}

static void offer_extremes(struct keyset *order, const struct html_source *source)
{
    struct extremes extremes = {-1, -1, -INFINITY, INFINITY};
    data_ranks(source->report, (struct sink){compare_rank, &extremes});
    offer(order, source->run, extremes.busiest);
    offer(order, source->run, extremes.idlest);
}

static void offer_findings(struct keyset *order, const struct html_source *source, size_t each)
{
    EACH_JSON (finding, report_get(source->report, "findings")) {
        const json_t *ranks = json_object_get(finding, "ranks");
        for (size_t i = 0; i < json_array_size(ranks) && i < each; i++)
            offer(order, source->run, (int)json_integer_value(json_array_get(ranks, i)));
    }
}

void html_arrange_ranks(struct html_source *source, int chosen_rank)
{
    const struct profile_run *run = source->run;
    source->group_size = choose_group_size(run);
    source->group_count = (run->ranks + source->group_size - 1) / source->group_size;

    struct keyset order = {.width = 1};
    offer(&order, run, chosen_rank);
    offer_findings(&order, source, RANKS_SHOWN_FOR_A_FINDING);
    offer_extremes(&order, source);
    offer(&order, run, 0);
    /* Ever finer strides, so that the ranks that get room are spread over the job. */
    for (int stride = 1 << 30; stride > 0; stride /= 2) {
        if (stride < run->ranks / MOST_GROUPS)
            offer_findings(&order, source, MOST_GROUPS);
        for (int64_t rank = stride; rank < run->ranks; rank += stride)
            offer(&order, run, (int)rank);
    }
    source->ranks_by_interest = memory_array((size_t)run->ranks, sizeof(int));
    for (size_t i = 0; i < order.count; i++)
        source->ranks_by_interest[i] = (int)*keyset_key(&order, i);
    keyset_clear(&order);
}

void html_put_elsewhere(json_t *split)
{
    json_put(split, "elsewhere_s",
             json_figure(fmax(number_at(split, "suspended_s"), 0) +
                         fmax(number_at(split, "instr_s"), 0) +
                         fmax(number_at(split, "openmp_wait_s"), 0) +
                         fmax(number_at(split, "bypassed_mpi_s"), 0)));
}

/* Seconds, summed over a group's ranks; NAN until one has measured it. */
struct group {
    int measured;
    double compute, most_compute, mpi, wait, unsplit, open, elsewhere;
};

struct rank_lists {
    const struct html_source *source;
    bool *listed;
    json_t *columns, *counters;
    struct group *groups;
};

static void add_figure(double *sum, double value)
{
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

static void add_to_group(struct group *group, const json_t *rank)
{
    double compute = number_at(rank, "compute_s");
    if (isnan(compute))
        return;
    group->measured++;
    group->compute += compute;
    group->most_compute = fmax(group->most_compute, compute);
    group->open += number_at(rank, "open_calls_s");
    group->elsewhere += number_at(rank, "elsewhere_s");
    add_figure(&group->mpi, number_at(rank, "mpi_s"));
    add_figure(&group->wait, number_at(rank, "wait_s"));
    group->unsplit += fmax(0, number_at(rank, "unsplit_s"));
}

static void append_cell(json_t *columns, const char *name, json_t *value)
{
    if (!json_object_get(columns, name))
        json_object_set_new(columns, name, json_array());
    json_array_append(json_object_get(columns, name), value ? value : json_null());
}

/* Only as much of it as the page shows. */
static json_t *brief_call(json_t *call)
{
    if (!json_is_object(call))
        return json_null();
    return json_pack("[OOOOO]", json_object_get(call, "function"), json_object_get(call, "peer"),
                     json_object_get(call, "file"), json_object_get(call, "line"),
                     json_object_get(call, "for_s"));
}

/* The listed ranks are kept as columns, so that no member's name is repeated. */
static void take_rank(json_t *row, void *user)
{
    static const char *const shown[] = {
        "rank",   "host",      "cpus",         "state",       "wall_s",  "compute_s", "mpi_s",
        "wait_s", "unsplit_s", "open_calls_s", "elsewhere_s", "samples", "open_call", NULL};
    struct rank_lists *lists = user;
    int rank = (int)number_at(row, "rank");
    html_put_elsewhere(row);
    add_to_group(&lists->groups[rank / lists->source->group_size], row);
    if (lists->listed[rank]) {
        json_put(row, "open_call", brief_call(json_object_get(row, "open_call")));
        for (const char *const *name = shown; *name; name++)
            append_cell(lists->columns, *name, json_object_get(row, *name));
        const char *counter;
        json_t *value;
        json_object_foreach (json_object_get(row, "counters"), counter, value)
            append_cell(lists->counters, counter, value);
    }
    json_decref(row);
}

static json_t *group_json(const struct html_source *source, const struct group *group, int first)
{
    int left = source->run->ranks - first;
    int last = first + (left < source->group_size ? left : source->group_size) - 1;
    return JSON_OBJECT(
        {"first", json_integer(first)}, {"last", json_integer(last)},
        {"measured", json_integer(group->measured)},
        {"firstHost", json_text(source->run->rank[first].host)},
        {"lastHost", json_text(source->run->rank[last].host)},
        {"compute_s", json_figure(group->compute)},
        {"most_compute_s", json_figure(group->most_compute)}, {"mpi_s", json_figure(group->mpi)},
        {"wait_s", json_figure(group->wait)}, {"unsplit_s", json_figure(group->unsplit)},
        {"open_calls_s", json_figure(group->open)}, {"elsewhere_s", json_figure(group->elsewhere)});
}

json_t *html_ranks(const struct html_source *source)
{
    struct rank_lists lists = {source, memory_array((size_t)source->run->ranks, sizeof(bool)),
                               json_object(), json_object(),
                               memory_array((size_t)source->group_count, sizeof *lists.groups)};
    for (int i = 0; i < source->run->ranks && i < MOST_LISTED_RANKS; i++)
        lists.listed[source->ranks_by_interest[i]] = true;
    for (int i = 0; i < source->group_count; i++)
        lists.groups[i] = (struct group){.mpi = NAN, .wait = NAN};
    data_ranks(source->report, (struct sink){take_rank, &lists});

    json_t *groups = json_array();
    for (int i = 0; i < source->group_count; i++)
        json_array_append_new(groups, group_json(source, &lists.groups[i], i * source->group_size));
    free(lists.listed);
    free(lists.groups);
    return JSON_OBJECT({"columns", lists.columns}, {"counters", lists.counters},
                       {"groups", groups});
}

/* Most hosts are alike, so each distinct layout is stored once. */
json_t *html_placement(const struct html_source *source)
{
    const struct table *table = profile_table(source->profile, TABLE_CORE_PLACEMENT);
    int layout = table_column(table, "layout"), model = table_column(table, "cpu_model");
    struct keyset kinds = {.width = 2}, hosts = {.width = 1};
    json_t *kind_list = json_array(), *host_list = json_array();
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *host = source->run->rank[table_cell(table, row, 0)].host;
        size_t known_hosts = hosts.count, known_kinds = kinds.count;
        if (!*table_text(table, row, layout) ||
            keyset_add(&hosts, (int64_t[]){string_id(host)}) < known_hosts)
            continue;
        size_t kind = keyset_add(
            &kinds, (int64_t[]){table_cell(table, row, layout), table_cell(table, row, model)});
        if (kind >= MOST_LAYOUTS)
            continue;
        if (kind == known_kinds)
            json_array_append_new(
                kind_list, json_pack("{so so}", "layout", json_text(table_text(table, row, layout)),
                                     "model", json_text(table_text(table, row, model))));
        json_array_append_new(host_list, json_pack("[oi]", json_text(host), (int)kind));
    }
    keyset_clear(&kinds);
    keyset_clear(&hosts);
    return json_pack("{so so}", "kinds", kind_list, "hosts", host_list);
}
