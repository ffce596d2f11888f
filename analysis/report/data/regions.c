#include "report/data/data.h"
#include "schema/core.h"
#include "schema/counters.h"

/* {PATH: {EVENT: value}} */
static json_t *counters_by_path(struct report *report)
{
    json_t *paths = json_object();
    EACH_ROW (row, report_totals(report, TABLE_COUNTERS_REGIONS)) {
        const char *path = row_text(row, "path");
        if (!json_object_get(paths, path))
            json_object_set_new_nocheck(paths, path, json_object());
        json_put(json_object_get(paths, path), row_text(row, "event"),
                 json_cell(row_cell(row, "value")));
    }
    return paths;
}

/* {PATH: the longest that any one thread spent there}, the elapsed time for a region's rates. */
static json_t *elapsed_by_path(struct report *report)
{
    json_t *paths = json_object();
    if (json_array_size(report_get(report, "metrics")) == 0)
        return paths;
    struct summary *threads = profile_regroup(report->profile, TABLE_CORE_REGIONS,
                                              (const char *const[]){"path", "thread", NULL},
                                              report->rank, report->thread);
    EACH_ROW (row, threads ? threads->totals : NULL) {
        const char *path = row_text(row, "path");
        const struct spread *spread = report_spread(threads, row, "time");
        if (spread && !(number_at(paths, path) > cell_seconds(spread->max)))
            json_object_set_new_nocheck(paths, path, json_seconds(spread->max));
    }
    summary_destroy(threads);
    return paths;
}

static json_t *region_counters(struct report *report, const json_t *measured)
{
    json_t *counters = json_object();
    EACH_JSON (counter, report_get(report, "counters")) {
        json_t *value = json_object_get(measured, text_at(counter, "name"));
        json_object_set(counters, text_at(counter, "name"), value ? value : json_null());
    }
    return counters;
}

static json_t *region_row(struct report *report, const struct summary *regions, struct row region,
                          const json_t *counters, const json_t *elapsed)
{
    const char *path = row_text(region, "path"), *name = row_text(region, "name");
    const struct diagnosis *diagnosis = report_diagnosis(report);
    json_t *row = JSON_OBJECT(
        {"name", json_text(*name ? name : path)}, {"path", json_text(path)},
        {"parent", json_text_or_null(row_text(region, "parent"))},
        {"calls", json_cell(row_cell(region, "calls"))},
        {"time_s", json_seconds(row_cell(region, "time"))},
        {"mpi_s", json_seconds(row_cell(region, "mpi_time"))},
        {"mismatches", json_cell(row_cell(region, "mismatches"))},
        {"efficiency", data_efficiency_of(diagnosis ? diagnosis_region_efficiency(diagnosis, path)
                                                    : (struct efficiency){NAN, NAN, NAN})},
        {"spread", data_spread(report_spread(regions, region, "time"), true)});
    data_put_hybrid(report, json_object_get(row, "efficiency"), path);
    data_put_counters(report, row, region_counters(report, json_object_get(counters, path)),
                      number_at(elapsed, path), false);
    return row;
}

json_t *data_regions(struct report *report)
{
    const struct summary *regions = report_summary(report, TABLE_CORE_REGIONS);
    json_t *counters = counters_by_path(report), *elapsed = elapsed_by_path(report),
           *rows = json_array();
    EACH_ROW (region, regions ? regions->totals : NULL)
        json_array_append_new(rows, region_row(report, regions, region, counters, elapsed));
    json_decref(counters);
    json_decref(elapsed);
    return data_sort(rows, "time_s");
}
