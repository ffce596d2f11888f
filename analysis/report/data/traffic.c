/* Who sent how much to whom, in messages and by one-sided access. */
#include "report/data/data.h"
#include "schema/mpi.h"

#include <string.h>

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

static const instr_column flow_columns[] = {{"from"}, {"to"}, {"messages"}, {"bytes"}};

static void add_counted(struct table *flows, int64_t from, int64_t to, int64_t count, int64_t bytes)
{
    if (count > 0)
        table_append(flows, (int64_t[]){from, to, count, bytes});
}

/* Data that is fetched flows from the target, but only the origin knows of it. Sorted by target. */
static struct table *fetched_flows(struct report *report)
{
    struct table *flows = TABLE_CREATE("fetched", "", flow_columns);
    int64_t gets = 0;
    EACH_ROW (row, report_totals(report, TABLE_MPI_TRAFFIC))
        gets |= row_cell(row, "gets") > 0;
    for (int rank = 0; gets && rank < report->run->ranks; rank++) {
        struct table *traffic = profile_rank_table(report->profile, TABLE_MPI_TRAFFIC, rank);
        EACH_ROW (row, traffic)
            if ((uint64_t)row_cell(row, "peer") < (uint64_t)report->run->ranks &&
                report_shows(report, rank, row_cell(row, "thread")))
                add_counted(flows, row_cell(row, "peer"), rank, row_cell(row, "gets"),
                            row_cell(row, "bytes_got"));
        table_destroy(traffic);
    }
    table_sort(flows, 2);
    return flows;
}

static void each_flow(struct report *report, void (*visit)(const struct flow *, void *), void *user)
{
    struct table *sent = TABLE_CREATE("sent", "", flow_columns), *fetched = fetched_flows(report);
    size_t next = 0;
    for (int rank = 0; rank < report->run->ranks; rank++) {
        struct table *traffic = report_shows(report, rank, PROFILE_ALL)
                                    ? profile_rank_table(report->profile, TABLE_MPI_TRAFFIC, rank)
                                    : NULL;
        sent->row_count = 0;
        EACH_ROW (row, traffic)
            if (report_shows(report, rank, row_cell(row, "thread"))) {
                add_counted(sent, rank, row_cell(row, "peer"), row_cell(row, "messages_sent"),
                            row_cell(row, "bytes_sent"));
                add_counted(sent, rank, row_cell(row, "peer"), row_cell(row, "puts"),
                            row_cell(row, "bytes_put"));
            }
        table_destroy(traffic);
        for (; next < fetched->row_count && table_cell(fetched, next, 0) == rank; next++)
            table_append(sent, table_row(fetched, next));
        table_sort(sent, 2);
        for (size_t i = 0; i < sent->row_count;) {
            int64_t to = table_cell(sent, i, 1);
            struct flow flow = {rank, to, .locality = locality_of(report->run, rank, to)};
            for (; i < sent->row_count && table_cell(sent, i, 1) == to; i++) {
                cell_add(&flow.messages, table_cell(sent, i, 2));
                cell_add(&flow.bytes, table_cell(sent, i, 3));
            }
            visit(&flow, user);
        }
    }
    table_destroy(sent);
    table_destroy(fetched);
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
    if (!profile_schema(report->profile, TABLE_MPI_TRAFFIC))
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
