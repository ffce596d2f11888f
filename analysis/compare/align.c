#include "compare/align.h"

#include "present/names.h"

#include <stdlib.h>

/* In standard deviations. At three, one unchanged function in 370 is called changed. */
#define NOISE_LIMIT 3.0

static json_t *rows_of(const json_t *item, size_t run)
{
    return json_array_get(json_object_get(item, "runs"), run);
}

static json_t *new_item(json_t *items, size_t run_count)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < run_count; i++)
        json_array_append_new(runs, json_array());
    json_t *item = JSON_OBJECT({"runs", runs});
    json_array_append_new(items, item);
    return item;
}

static void add_row(json_t *item, size_t run, json_t *row)
{
    json_object_set(item, "row", row);
    json_array_append(rows_of(item, run), row);
}

static json_t *align(struct runs runs, const char *section, const char *first, const char *second)
{
    json_t *items = json_array();
    struct keyset keys = {.width = 2};
    for (size_t run = 0; run < runs.count; run++) {
        EACH_JSON (row, report_get(runs.reports[run], section)) {
            int64_t key[] = {string_id(text_at(row, first)),
                             string_id(name_brief_kept(text_at(row, second)))};
            json_t *item = json_array_get(items, keyset_add(&keys, key));
            add_row(item ? item : new_item(items, runs.count), run, row);
        }
    }
    keyset_clear(&keys);
    return items;
}

json_t *align_by(struct runs runs, const char *section, const char *member)
{
    return align(runs, section, member, "");
}

json_t *align_findings(struct runs runs)
{
    return align(runs, "findings", "kind", "function");
}

static json_t *in_source_order(const json_t *sites)
{
    json_t *sorted = json_deep_copy(sites);
    EACH_JSON (site, sorted) {
        double line = number_at(site, "line");
        json_put(site, "order",
                 json_figure(-(line > 0 ? line : strtod(text_at(site, "address"), NULL))));
    }
    return data_put_in_order(sorted);
}

/* How many sites each run has that has any; 0 if they differ. */
static size_t common_count(const json_t *item)
{
    size_t common = 0;
    EACH_JSON (sites, json_object_get(item, "runs")) {
        size_t count = json_array_size(sites);
        if (count && common && count != common)
            return 0;
        common = count ? count : common;
    }
    return common;
}

static void pair_in_order(json_t *items, const json_t *group, size_t run_count, size_t site_count)
{
    size_t first = json_array_size(items);
    for (size_t i = 0; i < site_count; i++)
        new_item(items, run_count);
    for (size_t run = 0; run < run_count; run++) {
        json_t *sites = in_source_order(rows_of(group, run));
        for (size_t i = 0; i < json_array_size(sites); i++)
            add_row(json_array_get(items, first + i), run, json_array_get(sites, i));
        json_decref(sites);
    }
}

json_t *align_sites(struct runs runs)
{
    json_t *groups = align(runs, "mpi_sites", "function", "caller"), *items = json_array();
    EACH_JSON (group, groups) {
        size_t count = common_count(group);
        if (count > 0) {
            pair_in_order(items, group, runs.count, count);
            continue;
        }
        json_t *row = json_copy(json_object_get(group, "row"));
        json_put(row, "line", json_null());
        json_put(group, "row", row);
        json_array_append(items, group);
    }
    json_decref(groups);
    return items;
}

double aligned_sum(const json_t *item, size_t run, const char *member, bool measured)
{
    double sum = measured || json_array_size(rows_of(item, run)) > 0 ? 0 : NAN;
    EACH_JSON (row, rows_of(item, run))
        sum += number_at(row, member);
    return sum;
}

json_t *aligned_identity(const json_t *item, const char *const *members)
{
    json_t *identity = json_object();
    for (; *members; members++)
        json_object_set(identity, *members,
                        json_object_get(json_object_get(item, "row"), *members));
    return identity;
}

double sampling_period(struct report *report)
{
    const struct profile_costs *time = report_time_costs(report, "weight", PROFILE_ANYWHERE);
    const struct profile_costs *samples = report_time_costs(report, "samples", PROFILE_ANYWHERE);
    return time && samples ? ratio_of(cell_seconds(time->total), cell_value(samples->total)) : NAN;
}

const struct profile_costs *sampled_costs(struct report *report, enum sample_clock clock)
{
    return report_time_costs(report, clock == WALL_CLOCK ? PROFILE_WALL : "weight",
                             PROFILE_ANYWHERE);
}

double sampled_period(struct report *report, enum sample_clock clock)
{
    return sampled_costs(report, clock) ? sampling_period(report) : NAN;
}

/* A count of samples varies like a Poisson variable, so a time t made of them by t x period. */
bool within_noise(double before, double before_period, double scale, double after,
                  double after_period)
{
    double variance = scale * scale * before * before_period + after * after_period;
    return fabs(after - scale * before) <= NOISE_LIMIT * sqrt(variance);
}
