#include "report/report.h"

#include "present/units.h"
#include "schema/mpi.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>

/* The names in these are pooled, so their pointers can be compared. */
struct kept_summary {
    const char *table;
    struct summary *summary;
};

struct kept_costs {
    struct profile_selection selection;
    struct profile_costs *costs;
};

struct report *report_create(profile *opened)
{
    struct report *report = memory_array(1, sizeof *report);
    *report = (struct report){.profile = opened,
                              .run = profile_run(opened),
                              .rank = PROFILE_ALL,
                              .thread = PROFILE_ALL,
                              .sections = must(json_object()),
                              .counter_verdicts = must(json_object())};
    return report;
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    for (size_t i = 0; i < report->summary_count; i++)
        summary_destroy(report->summaries[i].summary);
    for (size_t i = 0; i < report->costs_count; i++)
        profile_costs_destroy(report->costs[i].costs);
    free(report->summaries);
    free(report->costs);
    free(report->named_callers);
    json_decref(report->sections);
    json_decref(report->counter_verdicts);
    hang_destroy(report->hang);
    diagnosis_destroy(report->diagnosis);
    free(report);
}

const struct diagnosis *report_diagnosis(struct report *report)
{
    if (!report->diagnosis && !report->failure &&
        diagnosis_create(report->profile, &report->diagnosis) < 0)
        report->failure = string_keep(instr_last_error());
    return report->diagnosis;
}

bool report_waiting_is_exact(struct report *report)
{
    return report_diagnosis(report) && report_diagnosis(report)->is_exact;
}

const struct hang *report_hang(struct report *report)
{
    if (!report->hang && !report->failure && hang_find(report->profile, &report->hang) < 0)
        report->failure = string_keep(instr_last_error());
    return report->hang;
}

const char *report_failure(const struct report *report)
{
    return report->failure ? report->failure : profile_failure(report->profile);
}

bool report_shows(const struct report *report, int64_t rank, int64_t thread)
{
    return (report->rank == PROFILE_ALL || report->rank == rank) &&
           (report->thread == PROFILE_ALL || thread < 0 || report->thread == thread);
}

bool report_shows_all(const struct report *report)
{
    return report->rank == PROFILE_ALL && report->thread == PROFILE_ALL;
}

int report_rank_count(const struct report *report)
{
    return report->rank == PROFILE_ALL ? report->run->ranks_measured : 1;
}

double report_elapsed(struct report *report)
{
    if (report->elapsed != 0)
        return report->elapsed;
    double longest = NAN;
    for (int rank = 0; rank < report->run->ranks; rank++) {
        const struct profile_rank *facts = &report->run->rank[rank];
        if (facts->measured && report_shows(report, rank, PROFILE_ALL))
            longest = fmax(longest, (cell_value(facts->wall) - cell_value(facts->paused)) / 1e9);
    }
    return report->elapsed = longest;
}

bool report_uses_mpi(struct report *report)
{
    return *profile_info(report->profile, "mpi_library") || report_has_mpi_calls(report);
}

bool report_has_mpi_calls(struct report *report)
{
    return profile_schema(report->profile, TABLE_MPI_SITES) != NULL;
}

const struct summary *report_summary(struct report *report, const char *table)
{
    bool by_thread = table_column(profile_schema(report->profile, table), "thread") >= 0;
    int thread = by_thread ? report->thread : PROFILE_ALL;
    if (report->rank == PROFILE_ALL && thread == PROFILE_ALL)
        return profile_summary(report->profile, table);
    table = string_keep(table);
    for (size_t i = 0; i < report->summary_count; i++)
        if (report->summaries[i].table == table)
            return report->summaries[i].summary;
    struct summary *summary = profile_regroup(report->profile, table, NULL, report->rank, thread);
    *APPEND(report->summaries, report->summary_count) = (struct kept_summary){table, summary};
    return summary;
}

const struct table *report_totals(struct report *report, const char *table)
{
    const struct summary *summary = report_summary(report, table);
    return summary ? summary->totals : NULL;
}

const struct spread *report_spread(const struct summary *summary, struct row row,
                                   const char *column)
{
    int index = table_column(row.table, column);
    const struct spread *spread = index < 0 ? NULL : summary_spread(summary, row.index, index);
    return spread && spread->ranks > 0 ? spread : NULL;
}

const struct profile_costs *report_costs(struct report *report, const char *event,
                                         const char *column, enum profile_where where)
{
    if (!event)
        return NULL;
    struct profile_selection wanted = {string_keep(event), string_keep(column), report->rank,
                                       report->thread, where};
    for (size_t i = 0; i < report->costs_count; i++) {
        const struct profile_selection *kept = &report->costs[i].selection;
        if (kept->event == wanted.event && kept->column == wanted.column && kept->where == where)
            return report->costs[i].costs;
    }
    struct profile_costs *costs = profile_costs(report->profile, &wanted);
    *APPEND(report->costs, report->costs_count) = (struct kept_costs){wanted, costs};
    return costs;
}

const struct profile_costs *report_time_costs(struct report *report, const char *column,
                                              enum profile_where where)
{
    return report_costs(report, profile_time_event(report->profile), column, where);
}

const char *report_main_event(struct report *report)
{
    const char *time = profile_time_event(report->profile);
    if (time)
        return time;
    EACH_ROW (row, report_totals(report, TABLE_SAMPLER_EVENTS))
        if (report_costs(report, row_text(row, "event"), "weight", PROFILE_ANYWHERE))
            return row_text(row, "event");
    return NULL;
}
