#include "store/migrate.h"

#include "schema/waits.h"
#include "store/derived.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/row.h"

#include <math.h>
#include <stdlib.h>

/* ---- Ranks of instr 1.0, which kept single calls, and no windows ---- */

static struct table *add_table(struct rank_data *data, const char *name,
                               const instr_column *columns, size_t count, bool is_log)
{
    struct table *table =
        table_create(name, "Made from the tables of instr 1.0",
                     &(instr_column){"thread", INSTR_INTEGER, INSTR_KEY, 0, "", "the thread"}, 1);
    for (size_t i = 0; i < count; i++)
        table_add_column(table, &columns[i]);
    if (is_log)
        table_add_column(table,
                         &(instr_column){"level", INSTR_INTEGER, INSTR_MAX, 0, "", "for thinning"});
    table->scope = INSTR_PER_THREAD;
    table->flags = is_log ? INSTR_LOG_TABLE : 0;
    table->version = 1;
    return rank_data_add(data, table);
}

static int64_t time_in(struct row row, const char *column)
{
    int64_t time = row_cell(row, column);
    return time > 0 && time < INT64_C(1) << 50 ? time : 0;
}

static int operation_of(const char *role)
{
    return strcmp(role, "all") == 0      ? INSTR_OP_ALL_TO_ALL
           : strcmp(role, "source") == 0 ? INSTR_OP_ONE_TO_ALL
           : strcmp(role, "sink") == 0   ? INSTR_OP_ALL_TO_ONE
                                         : INSTR_OP_COLLECTIVE;
}

/* Each call becomes a window that reaches back to the previous synchronisation. It has no time of
 * its own, so all ranks put it at one that follows from its number. */
static void add_window(const struct rank_data *data, struct table *windows, struct row row)
{
    const int64_t era = INT64_C(1) << 50;
    int64_t channel = row_cell(row, "channel"), number = row_cell(row, "number");
    int64_t before = time_in(row, "before"), duration = time_in(row, "duration"),
            work = time_in(row, "work");
    int64_t operation = operation_of(row_text(row, "role")), peer = data->rank;
    if (channel < 0 && data->ranks > 0) {
        int64_t from = (-1 - channel) / data->ranks, to = (-1 - channel) % data->ranks;
        operation = from == data->rank ? INSTR_OP_SEND : INSTR_OP_RECEIVE;
        peer = from == data->rank ? to : from;
    }
    int64_t met = 3 * era - (data->start_unix_ns & (era - 1)) +
                  (int64_t)((((uint64_t)channel * 0x9e3779b97f4a7c15u + (uint64_t)number) *
                             0x9e3779b97f4a7c15u) >>
                            14);
    /* Partners that waited for each other ended together. Of the rest, only the beginnings agree.
     */
    met -= operation == INSTR_OP_ALL_TO_ALL || channel < 0 ? before + duration : 0;
    int64_t thread = row_cell(row, "thread"), level = row_cell(row, "level"),
            first = (int64_t)windows->row_count;
    int64_t function = row_cell(row, "function"), site = row_cell(row, "site");
    table_append(windows, (int64_t[]){thread, first, met, 0, 0, 0, INSTR_OP_RESUMED, 0, 0, -1, 0, 0,
                                      0, 0, level});
    table_append(windows,
                 (int64_t[]){thread, first + 1, met, before > work ? before - work : 0, function,
                             site, INSTR_OP_NONE, INSTR_RECORD_CALL, 0, -1, 0, 0, 0, 0, level});
    table_append(windows,
                 (int64_t[]){thread, first + 2, met + before, duration, function, site, operation,
                             INSTR_RECORD_CALL | INSTR_RECORD_POSTS | INSTR_RECORD_COMPLETES,
                             channel < 0 ? 0 : channel, peer, 0,
                             (int64_t)(uint32_t)((uint64_t)number + 1), row_cell(row, "members"),
                             row_cell(row, "size"), level});
}

static void add_samples(const struct rank_data *data, struct table *samples, const char *calls_name)
{
    const struct table *calls = rank_data_find(data, calls_name);
    struct keyset instances = {.width = 2};
    size_t *rows = memory_array(table_rows(calls), sizeof *rows);
    EACH_ROW (row, calls)
        rows[keyset_add(&instances, (int64_t[]){row_cell(row, "channel"),
                                                row_cell(row, "number")})] = row.index;
    EACH_ROW (row, rank_data_find(data, "waits/samples")) {
        ptrdiff_t found =
            keyset_find(&instances, (int64_t[]){row_cell(row, "channel"), row_cell(row, "number")});
        if (found < 0)
            continue;
        struct row call = {calls, rows[found]};
        table_append(samples, (int64_t[]){row_cell(row, "thread"), time_in(call, "work"),
                                          row_cell(call, "site"), row_cell(row, "stack"),
                                          time_in(row, "weight"), row_cell(row, "level")});
    }
    keyset_clear(&instances);
    free(rows);
}

void migrate_rank(struct rank_data *data)
{
    static const instr_column total_columns[] = SCHEMA_COLUMNS(WAITS_TOTALS_COLUMNS);
    static const instr_column window_columns[] = SCHEMA_COLUMNS(WAITS_WINDOWS_COLUMNS);
    static const instr_column sample_columns[] = SCHEMA_COLUMNS(WAITS_SEGMENT_SAMPLES_COLUMNS);
    const struct table *calls = rank_data_find(data, "waits/calls");
    if (!calls || rank_data_find(data, WAITS_SEGMENT_SAMPLES) ||
        rank_data_find(data, WAITS_TOTALS) || rank_data_find(data, WAITS_WINDOWS))
        return;
    struct table *totals = add_table(data, WAITS_TOTALS, total_columns, TOTALS_COLUMN_COUNT, false);
    EACH_ROW (row, calls) {
        int64_t count = time_in(row, "calls"), time = time_in(row, "time");
        if (count && time / count >= WAITS_SHORTEST_NS)
            table_append(totals,
                         (int64_t[]){row_cell(row, "thread"), row_cell(row, "function"),
                                     row_cell(row, "site"),
                                     INT64_C(1) << (63 - __builtin_clzll((uint64_t)(time / count))),
                                     0, count, time, 0, 0});
    }
    table_fold(totals);
    struct table *windows =
        add_table(data, WAITS_WINDOWS, window_columns, WINDOWS_COLUMN_COUNT, true);
    EACH_ROW (row, rank_data_find(data, "waits/collectives"))
        add_window(data, windows, row);
    EACH_ROW (row, rank_data_find(data, "waits/messages"))
        add_window(data, windows, row);
    struct table *samples =
        add_table(data, WAITS_SEGMENT_SAMPLES, sample_columns, SEGMENT_SAMPLES_COLUMN_COUNT, true);
    add_samples(data, samples, "waits/collectives");
    add_samples(data, samples, "waits/messages");
}

/* ---- Profiles of instr 1.0, which have a diagnosis but no account ---- */

/* NULL if it is absent or cannot be read. */
static struct table *read_table(store *file, const char *name)
{
    struct table *table;
    return store_read(file, "", name, &table) == 0 ? table : NULL;
}

static void class_of(struct row row, int64_t key[5])
{
    static const char *const columns[] = {"function", "site", "role", "members", "size"};
    for (int i = 0; i < 5; i++)
        key[i] = row_cell(row, columns[i]);
}

/* A rank's waiting was its time less a price for each call. */
static struct table *waiting_by_rank_and_site(store *file)
{
    struct table *waiting = DERIVED_CREATE(DERIVED_RANK_SITES, "Waiting, by rank and call site");
    struct table *prices = read_table(file, "waits/transfer"),
                 *calls = read_table(file, "waits/calls");
    struct keyset classes = {.width = 5};
    int64_t key[5];
    EACH_ROW (row, prices) {
        class_of(row, key);
        keyset_add(&classes, key);
    }
    EACH_ROW (row, calls) {
        class_of(row, key);
        ptrdiff_t found = keyset_find(&classes, key);
        if (found < 0)
            continue;
        struct row price = {prices, (size_t)found};
        double count = (double)time_in(row, "calls"), time = (double)time_in(row, "time");
        double instances =
            (double)time_in(price, "instances") * count / fmax((double)time_in(price, "calls"), 1);
        table_append(
            waiting,
            (int64_t[]){row_cell(row, "rank"), key[0], key[1],
                        cell_of_time(time - count * real_of_cell(row_cell(price, "per_call"))),
                        cell_of_time(ceil(instances)), cell_of_time(time), 0});
    }
    keyset_clear(&classes);
    table_destroy(prices);
    table_destroy(calls);
    return waiting;
}

/* The priced findings, and the rest of what the parallel efficiency says was lost. */
static struct table *losses_of_findings(store *file, const struct table *efficiencies,
                                        double rank_time)
{
    struct table *losses = DERIVED_CREATE(DERIVED_LOSSES, "The account of lost time");
    struct table *findings = read_table(file, DERIVED_FINDINGS),
                 *ranks = read_table(file, DERIVED_FINDING_RANKS);
    double left =
        rank_time * (1 - real_of_cell(row_cell(row_where(efficiencies, "path", 0), "parallel")));
    EACH_ROW (row, findings) {
        char *list = NULL;
        EACH_ROW (rank, ranks)
            if (row_cell(rank, "finding") == row_cell(row, "finding"))
                must_append(&list, "%s%d", list ? "," : "", (int)row_cell(rank, "world_rank"));
        left -= (double)time_in(row, "cost");
        if (time_in(row, "cost"))
            table_append(losses,
                         (int64_t[]){row_cell(row, "kind"), row_cell(row, "cost"), string_id(list),
                                     row_cell(row, "function"), row_cell(row, "mpi_call"),
                                     row_cell(row, "site"), 0, 0, 0});
        free(list);
    }
    if (left >= 1)
        table_append(
            losses, (int64_t[]){string_id("unexplained"), cell_of_time(left), 0, 0, 0, 0, 0, 0, 0});
    table_destroy(findings);
    table_destroy(ranks);
    return losses;
}

size_t migrate_profile(store *file, double rank_time, struct table *gained[MOST_MIGRATED_TABLES])
{
    struct table *losses = read_table(file, DERIVED_LOSSES);
    struct table *efficiencies = losses ? NULL : read_table(file, DERIVED_EFFICIENCIES);
    size_t count = 0;
    if (efficiencies) {
        gained[count++] = waiting_by_rank_and_site(file);
        gained[count++] = losses_of_findings(file, efficiencies, rank_time);
    }
    table_destroy(losses);
    table_destroy(efficiencies);
    return count;
}
