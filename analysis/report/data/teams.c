/* OpenMP teams: their efficiencies, and their parallel regions. */
#include "report/data/data.h"
#include "store/derived.h"

static const struct table *derived(struct report *report, const char *name)
{
    return report_diagnosis(report) ? profile_table(report->profile, name) : NULL;
}

double data_threads_a_rank(struct report *report)
{
    const struct table *teams = derived(report, DERIVED_TEAMS);
    double sum = 0;
    EACH_ROW (row, teams)
        sum += cell_value(row_cell(row, "threads"));
    return ratio_of(sum, (double)table_rows(teams));
}

static double team_sum(struct report *report, const char *column)
{
    double sum = 0;
    EACH_ROW (row, derived(report, DERIVED_TEAMS))
        sum += fmax(cell_value(row_cell(row, column)) * cell_value(row_cell(row, "threads")), 0);
    return sum;
}

json_t *data_put_hybrid(struct report *report, json_t *efficiency, const char *path)
{
    struct row region = row_where(derived(report, DERIVED_TEAM_REGIONS), "path", string_id(path));
    double openmp = !path          ? ratio_of(team_sum(report, "useful"), team_sum(report, "time"))
                    : region.table ? real_of_cell(row_cell(region, "openmp"))
                                   : NAN;
    json_put(efficiency, "openmp", json_figure(openmp));
    json_put(efficiency, "hybrid", json_figure(openmp * number_at(efficiency, "parallel")));
    return efficiency;
}

double data_serial_seconds(struct report *report)
{
    int64_t sum = INSTR_NOT_MEASURED;
    EACH_ROW (row, derived(report, DERIVED_TEAMS))
        cell_add(&sum, row_cell(row, "serial"));
    return cell_seconds(sum);
}

json_t *data_parallel_regions(struct report *report)
{
    json_t *rows = json_array();
    EACH_ROW (row, derived(report, DERIVED_PARALLEL_REGIONS)) {
        double available = cell_value(row_cell(row, "available"));
        double idle = cell_value(row_cell(row, "idle")), lock = cell_value(row_cell(row, "lock"));
        double balance =
            ratio_of(cell_value(row_cell(row, "work")), cell_value(row_cell(row, "most_work")));
        double useful = 1 - ratio_of(idle + lock, available);
        json_array_append_new(
            rows, JSON_OBJECT({"function", json_text_or_null(row_text(row, "function"))},
                              {"file", json_text_or_null(row_text(row, "file"))},
                              {"line", data_line((int)row_cell(row, "line"))},
                              {"time_s", json_seconds(row_cell(row, "time"))},
                              {"work_s", json_seconds(row_cell(row, "work"))},
                              {"idle_s", json_seconds(row_cell(row, "idle"))},
                              {"lock_s", json_seconds(row_cell(row, "lock"))},
                              {"efficiency", json_figure(useful < 0 ? 0 : useful)},
                              {"load_balance", json_figure(balance)}));
    }
    return data_sort(rows, "time_s");
}
