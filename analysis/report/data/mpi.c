#include "report/data/data.h"

#include <string.h>

static void put_calls(json_t *object, struct row row)
{
    json_put(object, "calls", json_cell(row_cell(row, "calls")));
    json_put(object, "time_s", json_seconds(row_cell(row, "time")));
    json_put(object, "bytes_sent", json_cell(row_cell(row, "bytes_sent")));
    json_put(object, "bytes_received", json_cell(row_cell(row, "bytes_received")));
}

/* mpi/sites for the part shown, with a further column "open": the time of calls that have not
 * returned, which "time" then includes. Rows keep their places. Free it with table_destroy. */
static struct table *sites_with_open_calls(struct report *report)
{
    const struct table *sites = report_totals(report, "mpi/sites");
    int function = table_column(sites, "function"), site = table_column(sites, "site");
    int time = table_column(sites, "time");
    if (function < 0 || site < 0 || time < 0)
        return NULL;
    struct table *all = table_create_like(sites);
    int open = table_add_column(all, &(instr_column){"open", INSTR_DURATION, INSTR_SUM});
    struct keyset places = {.width = 2};
    for (size_t row = 0; row < sites->row_count; row++) {
        int64_t *cells =
            memcpy(table_add_rows(all, 1), table_row(sites, row), open * sizeof *cells);
        cells[open] = 0;
        keyset_add(&places, (int64_t[]){cells[function], cells[site]});
    }
    EACH_ROW (call,
              report->run->complete ? NULL : profile_table(report->profile, "mpi/open_calls")) {
        if (!*row_text(call, "function") ||
            !report_shows(report, row_cell(call, "rank"), row_cell(call, "thread")))
            continue;
        int64_t place[] = {row_cell(call, "function"), row_cell(call, "site")};
        size_t row = keyset_add(&places, place);
        if (row == all->row_count) {
            int64_t *cells = table_add_rows(all, 1);
            for (size_t i = 0; i < all->column_count; i++)
                cells[i] = all->columns[i].merge == INSTR_SUM ? 0 : INSTR_NOT_MEASURED;
            cells[function] = place[0];
            cells[site] = place[1];
        }
        cell_add(&table_row(all, row)[time], row_cell(call, "duration"));
        cell_add(&table_row(all, row)[open], row_cell(call, "duration"));
    }
    keyset_clear(&places);
    return all;
}

/* A site may have a row before anything is in it. */
static bool was_called(struct row row)
{
    return row_cell(row, "calls") > 0 || row_cell(row, "open") > 0;
}

json_t *data_mpi(struct report *report)
{
    struct table *sites = sites_with_open_calls(report);
    json_t *rows = json_array();
    if (!sites)
        return rows;
    struct table *sums = table_create_like(sites);
    EACH_ROW (site, sites) {
        struct row sum = row_where(sums, "function", row_cell(site, "function"));
        if (!sum.table)
            table_append(sums, table_row(sites, site.index));
        for (size_t i = 0; sum.table && i < sums->column_count; i++)
            if (sums->columns[i].merge == INSTR_SUM)
                cell_add(&table_row(sums, sum.index)[i], table_row(sites, site.index)[i]);
    }
    EACH_ROW (sum, sums) {
        if (!was_called(sum))
            continue;
        json_t *row = JSON_OBJECT({"function", json_text(row_text(sum, "function"))});
        put_calls(row, sum);
        json_put(row, "open_s", json_seconds(row_cell(sum, "open")));
        json_array_append_new(rows, row);
    }
    table_destroy(sums);
    table_destroy(sites);
    return data_sort(rows, "time_s");
}

static json_t *site_row(struct report *report, struct row site)
{
    json_t *row = JSON_OBJECT({"function", json_text(row_text(site, "function"))});
    data_put_site(report, row, row_cell(site, "site"));
    return row;
}

static struct waiting site_waiting(struct report *report, struct row site)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    if (!diagnosis || report->thread != PROFILE_ALL)
        return WAITING_NOT_MEASURED;
    return diagnosis_site_waiting(diagnosis, row_cell(site, "function"), row_cell(site, "site"),
                                  report->rank == PROFILE_ALL ? DIAGNOSIS_ALL_RANKS : report->rank);
}

json_t *data_mpi_sites(struct report *report)
{
    const struct summary *sites = report_summary(report, "mpi/sites");
    json_t *rows = json_array();
    struct table *all = sites_with_open_calls(report);
    EACH_ROW (site, all) {
        if (!was_called(site))
            continue;
        json_t *row = site_row(report, site);
        struct waiting waiting = site_waiting(report, site);
        put_calls(row, site);
        json_put(row, "open_s", json_seconds(row_cell(site, "open")));
        json_put(row, "wait_s", json_seconds(waiting.ns));
        json_put(row, "wait_instances", json_cell(waiting.instances));
        json_put(row, "unsplit_s", json_seconds(waiting_unsplit(waiting, row_cell(site, "time"))));
        json_put(row, "shortest_s", json_seconds(row_cell(site, "min_time")));
        json_put(row, "longest_s", json_seconds(row_cell(site, "max_time")));
        bool has_returned = site.index < sites->totals->row_count;
        json_put(row, "spread",
                 data_spread(has_returned ? report_spread(sites, site, "time") : NULL, true));
        json_array_append_new(rows, row);
    }
    table_destroy(all);
    return data_sort(rows, "time_s");
}

json_t *data_message_sizes(struct report *report)
{
    json_t *rows = json_array();
    EACH_ROW (bin, report_totals(report, "mpi/sizes")) {
        int64_t size = row_cell(bin, "size");
        if (row_cell(bin, "messages") <= 0)
            continue;
        json_t *row = site_row(report, bin);
        json_put(row, "from_bytes", size >= 0 ? json_integer(size) : json_null());
        json_put(row, "messages", json_cell(row_cell(bin, "messages")));
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *data_communicators(struct report *report)
{
    const struct table *known = report_totals(report, "mpi/communicators");
    struct keyset ids = {.width = 1};
    EACH_ROW (row, known)
        keyset_add(&ids, (int64_t[]){row_cell(row, "comm")});
    const struct summary *calls = report_summary(report, "mpi/communicator_calls");
    json_t *rows = json_array();
    EACH_ROW (used, calls ? calls->totals : NULL) {
        int64_t id = row_cell(used, "comm");
        ptrdiff_t found = keyset_find(&ids, &id);
        struct row comm = {found < 0 ? NULL : known, found < 0 ? 0 : (size_t)found};
        json_t *row =
            JSON_OBJECT({"id", id > 0 ? json_sprintf("%llx", (unsigned long long)id) : json_null()},
                        {"name", json_text_or_null(id == INSTR_FOLDED ? STRING_FOLDED
                                                                      : row_text(comm, "name"))},
                        {"size", json_cell(row_cell(comm, "size"))},
                        {"members", json_text_or_null(row_text(comm, "members"))});
        put_calls(row, used);
        json_put(row, "spread", data_spread(report_spread(calls, used, "time"), true));
        json_array_append_new(rows, row);
    }
    keyset_clear(&ids);
    return data_sort(rows, "time_s");
}

/* ---- Point-to-point traffic, as sent ---- */

enum locality { ON_NODE, OFF_NODE, UNKNOWN, LOCALITY_COUNT };

struct flow {
    int from;
    int64_t to; /* negative for another world, or for peers that a full table folded */
    int64_t messages, bytes;
    enum locality locality;
};

static enum locality locality_of(const struct profile_run *run, int from, int64_t to)
{
    if (to < 0 || to >= run->ranks || !*run->rank[to].host)
        return UNKNOWN;
    return strcmp(run->rank[from].host, run->rank[to].host) == 0 ? ON_NODE : OFF_NODE;
}

static void each_flow(struct report *report, void (*visit)(const struct flow *, void *), void *user)
{
    static const instr_column columns[] = {{"to"}, {"messages"}, {"bytes"}};
    struct table *sent = TABLE_CREATE("sent", "", columns);
    for (int rank = 0; rank < report->run->ranks; rank++) {
        if (!report_shows(report, rank, PROFILE_ALL))
            continue;
        struct table *traffic = profile_rank_table(report->profile, "mpi/traffic", rank);
        sent->row_count = 0;
        EACH_ROW (row, traffic)
            if (row_cell(row, "messages_sent") > 0 &&
                report_shows(report, rank, row_cell(row, "thread")))
                table_append(sent,
                             (int64_t[]){row_cell(row, "peer"), row_cell(row, "messages_sent"),
                                         row_cell(row, "bytes_sent")});
        table_destroy(traffic);
        table_sort(sent, 1);
        for (size_t i = 0; i < sent->row_count;) {
            int64_t to = table_cell(sent, i, 0);
            struct flow flow = {rank, to, 0, 0, locality_of(report->run, rank, to)};
            for (; i < sent->row_count && table_cell(sent, i, 0) == to; i++) {
                cell_add(&flow.messages, table_cell(sent, i, 1));
                cell_add(&flow.bytes, table_cell(sent, i, 2));
            }
            visit(&flow, user);
        }
    }
    table_destroy(sent);
}

static void emit_flow(const struct flow *flow, void *user)
{
    const struct sink *sink = user;
    json_t *on_node =
        flow->locality == UNKNOWN ? json_null() : json_boolean(flow->locality == ON_NODE);
    sink->take(JSON_OBJECT({"from", json_integer(flow->from)},
                           {"to", flow->to >= 0 ? json_integer(flow->to) : json_null()},
                           {"messages", json_cell(flow->messages)},
                           {"bytes", json_cell(flow->bytes)}, {"on_node", on_node}),
               sink->user);
}

void data_traffic(struct report *report, struct sink sink)
{
    each_flow(report, emit_flow, &sink);
}

static void add_flow(const struct flow *flow, void *user)
{
    struct flow *sum = (struct flow *)user + flow->locality;
    cell_add(&sum->messages, flow->messages);
    cell_add(&sum->bytes, flow->bytes);
}

json_t *data_locality(struct report *report)
{
    static const char *const names[] = {"on_node", "off_node", "unknown"};
    if (!profile_schema(report->profile, "mpi/traffic"))
        return json_null();
    struct flow sums[LOCALITY_COUNT] = {0};
    each_flow(report, add_flow, sums);
    json_t *section = json_object();
    for (int i = 0; i < LOCALITY_COUNT; i++)
        json_put(section, names[i],
                 JSON_OBJECT({"messages", json_cell(sums[i].messages)},
                             {"bytes", json_cell(sums[i].bytes)}));
    return section;
}
