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
    MOST_MEMORY_ROWS = 1024,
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
    offer_findings(&order, source, MOST_GROUPS);
    /* Ever finer strides, so that the ranks that get room are spread over the job. */
    for (int place = 0; place < source->group_size; place++)
        for (int stride = 2 * MOST_GROUPS; stride > 0; stride /= 2)
            for (int group = 0; group < source->group_count; group += stride)
                offer(&order, run, group * source->group_size + place);
    source->ranks_by_interest = memory_array((size_t)run->ranks, sizeof(int));
    for (size_t i = 0; i < order.count; i++)
        source->ranks_by_interest[i] = (int)*keyset_key(&order, i);
    keyset_clear(&order);
}

/* The members of a split of time, which add up to the whole. */
static const char *const split[] = {"compute_s",      "transfer_s",   "wait_s",
                                    "unsplit_s",      "open_calls_s", "openmp_wait_s",
                                    "bypassed_mpi_s", "instr_s",      "suspended_s"};
enum { SPLIT_COUNT = sizeof split / sizeof *split };

struct group {
    int measured;
    double most_compute;
    double seconds[SPLIT_COUNT]; /* summed over its ranks; NAN until one has measured it */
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
    group->most_compute = fmax(group->most_compute, compute);
    for (int i = 0; i < SPLIT_COUNT; i++)
        add_figure(&group->seconds[i], number_at(rank, split[i]));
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
    static const char *const shown[] = {"rank",  "host",    "cpus",      "state", "wall_s",
                                        "mpi_s", "samples", "open_call", NULL};
    struct rank_lists *lists = user;
    int rank = (int)number_at(row, "rank");
    add_to_group(&lists->groups[rank / lists->source->group_size], row);
    if (lists->listed[rank]) {
        json_put(row, "open_call", brief_call(json_object_get(row, "open_call")));
        for (const char *const *name = shown; *name; name++)
            append_cell(lists->columns, *name, json_object_get(row, *name));
        for (int i = 0; i < SPLIT_COUNT; i++)
            append_cell(lists->columns, split[i], json_object_get(row, split[i]));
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
    json_t *row = JSON_OBJECT({"first", json_integer(first)}, {"last", json_integer(last)},
                              {"measured", json_integer(group->measured)},
                              {"firstHost", json_text(source->run->rank[first].host)},
                              {"lastHost", json_text(source->run->rank[last].host)},
                              {"most_compute_s", json_figure(group->most_compute)});
    for (int i = 0; i < SPLIT_COUNT; i++)
        json_put(row, split[i], json_figure(group->seconds[i]));
    return row;
}

json_t *html_ranks(const struct html_source *source)
{
    struct rank_lists lists = {source, memory_array((size_t)source->run->ranks, sizeof(bool)),
                               json_object(), json_object(),
                               memory_array((size_t)source->group_count, sizeof *lists.groups)};
    for (int i = 0; i < source->run->ranks && i < MOST_LISTED_RANKS; i++)
        lists.listed[source->ranks_by_interest[i]] = true;
    for (int i = 0; i < source->group_count; i++)
        for (int part = 0; part < SPLIT_COUNT; part++)
            lists.groups[i].seconds[part] = NAN;
    data_ranks(source->report, (struct sink){take_rank, &lists});

    json_t *groups = json_array();
    for (int i = 0; i < source->group_count; i++)
        json_array_append_new(groups, group_json(source, &lists.groups[i], i * source->group_size));
    free(lists.listed);
    free(lists.groups);
    return JSON_OBJECT({"columns", lists.columns}, {"counters", lists.counters},
                       {"groups", groups});
}

static void take_memory(json_t *row, void *rows)
{
    bool is_notable = json_is_true(json_object_get(row, "growing")) ||
                      json_is_string(json_object_get(row, "out_of_memory"));
    json_put(row, "order", json_integer(is_notable));
    json_array_append_new(rows, row);
}

/* Ranks that grow or were killed come first, and then those with the highest peaks. */
json_t *html_memory(const struct html_source *source)
{
    json_t *rows = json_array();
    data_memory(source->report, (struct sink){take_memory, rows});
    size_t total = json_array_size(data_put_in_order(data_sort(rows, "peak_bytes")));
    while (json_array_size(rows) > MOST_MEMORY_ROWS)
        json_array_remove(rows, json_array_size(rows) - 1);
    return JSON_OBJECT({"rows", rows}, {"total", json_cell((int64_t)total)});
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
