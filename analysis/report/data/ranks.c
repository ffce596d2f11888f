#include "report/data/data.h"
#include "schema/core.h"
#include "schema/counters.h"

static json_t *rank_counters(struct report *report, int rank)
{
    struct table *totals = profile_rank_table(report->profile, TABLE_COUNTERS_TOTALS, rank);
    json_t *counters = json_object();
    EACH_ROW (event, report_totals(report, TABLE_COUNTERS_EVENTS)) {
        int64_t name = row_cell(event, "event"), sum = INSTR_NOT_MEASURED;
        int64_t counted = INSTR_NOT_MEASURED, cpu_time = INSTR_NOT_MEASURED;
        EACH_ROW (row, totals)
            if (row_cell(row, "event") == name &&
                report_shows(report, rank, row_cell(row, "thread"))) {
                cell_add(&sum, row_cell(row, "value"));
                cell_add(&counted, row_cell(row, "counted"));
                cell_add(&cpu_time, row_cell(row, "cpu_time"));
            }
        json_put(counters, string_text(name),
                 data_is_covered(counted, cpu_time) ? json_cell(sum) : json_null());
    }
    table_destroy(totals);
    return counters;
}

static json_t *known(int64_t peer_or_tag)
{
    return peer_or_tag >= 0 ? json_integer(peer_or_tag) : json_null();
}

static json_t *operation_row(struct report *report, const struct hang_operation *operation)
{
    json_t *row = JSON_OBJECT(
        {"function", json_text(operation->function)}, {"peer", known(operation->peer)},
        {"any_peer", json_boolean(operation->peer == INSTR_MPI_ANY_PEER)},
        {"tag", known(operation->tag)}, {"communicator", json_text_or_null(operation->comm_name)});
    data_put_site(report, row, operation->site);
    return row;
}

static json_t *call_row(struct report *report, const struct hang_call *call)
{
    json_t *row = operation_row(report, &call->operation), *requests = json_array();
    for (size_t i = 0; i < call->request_count; i++)
        json_array_append_new(requests, operation_row(report, &call->requests[i]));
    json_put(row, "thread", json_cell(call->thread));
    json_put(row, "for_s", json_seconds(call->duration));
    json_put(row, "requests", requests);
    return row;
}

static json_t *open_call(struct report *report, int rank)
{
    const struct hang *hang = report_hang(report);
    if (!hang || !hang->ranks || hang->ranks[rank].call_count == 0)
        return json_null();
    return call_row(report, &hang->ranks[rank].calls[0]);
}

static json_t *rank_row(struct report *report, int rank)
{
    const struct profile_rank *facts = &report->run->rank[rank];
    struct table *placement = profile_rank_table(report->profile, TABLE_CORE_PLACEMENT, rank);
    struct row place = row_first(placement);
    json_t *row = JSON_OBJECT(
        {"rank", json_integer(rank)}, {"host", json_text_or_null(facts->host)},
        {"cpus", json_text_or_null(row_text(place, "cpus"))},
        {"numa", json_text_or_null(row_text(place, "numa"))}, {"state", json_text(facts->state)},
        {"reason", json_text_or_null(facts->reason)}, {"wall_s", json_seconds(facts->wall)},
        {"paused_s", json_seconds(facts->paused)}, {"samples", json_cell(facts->samples)},
        {"threads", json_cell(facts->threads)});
    data_put_rank_split(report, row, rank);
    json_put(row, "counters", rank_counters(report, rank));
    json_put(row, "open_call", open_call(report, rank));
    table_destroy(placement);
    return row;
}

void data_ranks(struct report *report, struct sink sink)
{
    for (int rank = 0; rank < report->run->ranks; rank++)
        if (report_shows(report, rank, PROFILE_ALL))
            sink.take(rank_row(report, rank), sink.user);
}

static json_t *activity_row(const struct hang_activity *activity)
{
    if (!activity->function)
        return json_null();
    return JSON_OBJECT({"function", json_text(activity->function)},
                       {"file", json_text_or_null(activity->file)},
                       {"line", data_line(activity->line)}, {"idle", json_boolean(activity->idle)});
}

static json_t *position_row(struct report *report, const struct hang_group *group)
{
    return JSON_OBJECT(
        {"ranks", data_rank_array(group->ranks, group->rank_count)},
        {"state", json_text(group->state)},
        {"call", group->call ? call_row(report, group->call) : json_null()},
        {"peers", data_rank_array(group->peers, group->peer_count)},
        {"same_tag", json_boolean(group->same_tag)}, {"shortest_s", json_seconds(group->shortest)},
        {"longest_s", json_seconds(group->longest)}, {"running", activity_row(&group->activity)});
}

json_t *data_positions(struct report *report)
{
    const struct hang *hang = report_hang(report);
    json_t *rows = json_array();
    for (size_t i = 0; hang && i < hang->group_count; i++)
        json_array_append_new(rows, position_row(report, &hang->groups[i]));
    return rows;
}
