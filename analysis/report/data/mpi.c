#include "report/data/data.h"

#include "diagnose/paths.h"
#include "schema/mpi.h"
#include "store/derived.h"

#include <stdlib.h>
#include <string.h>

static void put_calls(json_t *object, struct row row)
{
    json_put(object, "calls", json_cell(row_cell(row, "calls")));
    json_put(object, "time_s", json_seconds(row_cell(row, "time")));
    json_put(object, "bytes_sent", json_cell(row_cell(row, "bytes_sent")));
    json_put(object, "bytes_received", json_cell(row_cell(row, "bytes_received")));
}

static struct waiting site_waiting(struct report *report, struct row site)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    if (!diagnosis || report->thread != PROFILE_ALL)
        return WAITING_NOT_MEASURED;
    return diagnosis_site_waiting(diagnosis, row_cell(site, "function"), row_cell(site, "site"),
                                  report->rank == PROFILE_ALL ? DIAGNOSIS_ALL_RANKS : report->rank);
}

/* mpi/sites for the part shown. Its "time" includes that between the tests of a loop that only
 * waits, and a further column "open": the time of calls that have not returned. Rows keep their
 * places. Free it with table_destroy. */
static struct table *sites_with_open_calls(struct report *report)
{
    const struct table *sites = report_totals(report, TABLE_MPI_SITES);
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
        cell_add(&cells[time], site_waiting(report, (struct row){sites, row}).polling);
        keyset_add(&places, (int64_t[]){cells[function], cells[site]});
    }
    EACH_ROW (call,
              report->run->complete ? NULL : profile_table(report->profile, TABLE_MPI_OPEN_CALLS)) {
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

json_t *data_mpi_sites(struct report *report)
{
    const struct summary *sites = report_summary(report, TABLE_MPI_SITES);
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
        json_put(row, "polling_s", json_seconds(waiting.polling));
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

/* The functions that led to the MPI call, outermost first, and the line of each one's call. */
static void put_path(struct report *report, json_t *row, int64_t stack, int64_t site)
{
    size_t count;
    struct profile_frame *frames = mpi_path_frames(profile_code(report->profile), stack, &count);
    if (!count)
        *APPEND(frames, count) = *profile_site(report->profile, site);
    data_put_path(report, row, frames, count);
    free(frames);
}

json_t *data_mpi_paths(struct report *report)
{
    json_t *rows = json_array();
    struct table *all = sites_with_open_calls(report);
    struct groups sites = mpi_paths_create(report_totals(report, TABLE_MPI_PATHS),
                                           profile_table(report->profile, DERIVED_LENGTHS));
    EACH_ROW (site, all) {
        if (!was_called(site))
            continue;
        const struct site_paths *found =
            groups_find(&sites, (int64_t[]){row_cell(site, "function"), row_cell(site, "site")});
        struct site_paths paths =
            found ? *found : (struct site_paths){&(struct mpi_path){0, 1, 1, 1}, 1};
        double calls = cell_value(row_cell(site, "calls")),
               time = cell_seconds(row_cell(site, "time"));
        double wait = cell_seconds(site_waiting(report, site).ns), counted = 0;
        for (const struct mpi_path *path = paths.paths; path < paths.paths + paths.count; path++) {
            json_t *row = JSON_OBJECT({"function", json_text(row_text(site, "function"))});
            put_path(report, row, path->stack, row_cell(site, "site"));
            /* Rounded so that they add up. */
            json_put(
                row, "calls",
                json_cell(cell_of_time(round(counted + calls * path->calls) - round(counted))));
            counted += calls * path->calls;
            json_put(row, "time_s", json_figure(time * path->time));
            json_put(row, "wait_s",
                     json_figure(isnan(wait) ? NAN : fmin(wait * path->wait, time * path->time)));
            json_put(row, "estimated", json_boolean(found && paths.samples < calls));
            json_array_append_new(rows, row);
        }
    }
    mpi_paths_clear(&sites);
    table_destroy(all);
    return data_sort(rows, "time_s");
}

json_t *data_message_sizes(struct report *report)
{
    json_t *rows = json_array();
    EACH_ROW (bin, report_totals(report, TABLE_MPI_SIZES)) {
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
    const struct table *known = report_totals(report, TABLE_MPI_COMMUNICATORS);
    struct keyset ids = {.width = 1};
    EACH_ROW (row, known)
        keyset_add(&ids, (int64_t[]){row_cell(row, "comm")});
    const struct summary *calls = report_summary(report, TABLE_MPI_COMMUNICATOR_CALLS);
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
