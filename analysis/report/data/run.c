#include "report/data/data.h"
#include "schema/core.h"

#include <string.h>
#include <time.h>

static json_t *start_time(int64_t unix_ns)
{
    time_t seconds = unix_ns / 1000000000;
    struct tm parts;
    char text[40];
    if (unix_ns <= 0 || !gmtime_r(&seconds, &parts))
        return json_null();
    strftime(text, sizeof text, "%FT%TZ", &parts);
    return json_text(text);
}

static json_t *settings(struct report *report)
{
    json_t *values = json_object();
    EACH_ROW (row, report_totals(report, TABLE_CORE_INFO))
        if (strncmp(row_text(row, "key"), "INSTR_", strlen("INSTR_")) == 0)
            json_put(values, row_text(row, "key"), json_text(row_text(row, "value")));
    return values;
}

/* {STATE: how many ranks} */
static json_t *states(const struct profile_run *run)
{
    json_t *counts = json_object();
    for (int rank = 0; rank < run->ranks; rank++) {
        const char *state = run->rank[rank].state;
        json_put(counts, state,
                 json_integer(json_integer_value(json_object_get(counts, state)) + 1));
    }
    return counts;
}

static json_t *programs(struct report *report)
{
    const struct profile_programs *known = profile_programs(report->profile);
    json_t *rows = json_array();
    for (const struct profile_program *each = known->all; each && each < known->all + known->count;
         each++)
        json_array_append_new(
            rows, JSON_OBJECT({"command", json_text_or_null(each->command)},
                              {"ranks", data_rank_array(each->ranks, each->rank_count)}));
    return rows;
}

static json_t *selected(int number)
{
    return number == PROFILE_ALL ? json_null() : json_integer(number);
}

json_t *data_run(struct report *report)
{
    static const char *const facts[] = {"program",     "command",       "directory",
                                        "mpi_library", "instr_version", NULL};
    const struct profile_run *run = report->run;
    struct row placement = row_first(report_totals(report, TABLE_CORE_PLACEMENT));
    double elapsed = report_elapsed(report);
    json_t *section = JSON_OBJECT(
        {"ranks", json_integer(run->ranks)}, {"ranks_measured", json_integer(run->ranks_measured)},
        {"complete", json_boolean(run->complete)}, {"running", json_boolean(run->running)},
        {"wall_s", json_seconds(run->wall)},
        {"elapsed_s", isnan(elapsed) ? json_null() : json_real(elapsed)},
        {"hosts", json_integer(run->hosts)}, {"states", states(run)},
        {"started", start_time(run->start_unix_ns)}, {"path", json_text(run->path)},
        {"cpu_model", json_text_or_null(row_text(placement, "cpu_model"))},
        {"pinning", json_text_or_null(row_text(placement, "policy"))});
    for (const char *const *fact = facts; *fact; fact++)
        json_put(section, *fact, json_text_or_null(profile_info(report->profile, *fact)));
    json_put(section, "programs", programs(report));
    double threads = data_threads_a_rank(report);
    json_put(section, "threads", threads < INT32_MAX ? json_integer(lround(threads)) : json_null());
    json_put(section, "settings", settings(report));
    json_put(section, "only_rank", selected(report->rank));
    json_put(section, "only_thread", selected(report->thread));
    return section;
}

json_t *data_efficiency(struct report *report)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    json_t *efficiency =
        data_efficiency_of(diagnosis ? diagnosis->efficiency : (struct efficiency){NAN, NAN, NAN});
    return data_put_hybrid(report, efficiency, NULL);
}
