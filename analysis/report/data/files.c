/* POSIX, stdio and MPI-IO calls, by file and by call path. The paths are sampled, and scaled to
 * the exact totals of each file, site and size. */
#include "report/data/data.h"

#include "diagnose/groups.h"
#include "diagnose/libraries.h"
#include "schema/files.h"
#include "store/derived.h"

#include <stdlib.h>
#include <string.h>

enum { SIZE_BINS = 63 };
enum { CALLS, TIME, READ, WRITTEN, FIGURES };
static const char *const figure_columns[FIGURES] = {"calls", "time", "bytes_read", "bytes_written"};

struct traffic {
    double of[FIGURES];
    double requests[SIZE_BINS], opens, syncs;
    bool lacks_sizes, is_deferred, is_estimated;
};

/* ---- What a function is ---- */

static const char *interface_of(const char *function, bool is_mpi)
{
    static const char *const posix[] = {"open",  "creat",  "close", "dup",       "read", "pread",
                                        "write", "pwrite", "fsync", "fdatasync", NULL};
    return is_mpi                                    ? "mpi-io"
           : strcmp(function, STRING_FOLDED) == 0    ? STRING_FOLDED
           : string_starts_with_any(function, posix) ? "posix"
                                                     : "stdio";
}

/* Its data may move after it has returned, so its time gives no bandwidth. */
static bool defers(const char *function)
{
    return strstr(function, "MPI_File_i") || strstr(function, "_begin") || strstr(function, "_end");
}

/* Adds the given shares of each of a row's figures. */
static void add_requests(struct traffic *sum, struct row row, const double shares[FIGURES])
{
    static const char *const opens[] = {"open", "creat", "fopen", "freopen", "MPI_File_open", NULL};
    static const char *const syncs[] = {"fsync", "fdatasync", "MPI_File_sync", NULL};
    const char *function = row_text(row, "function");
    for (int i = 0; i < FIGURES; i++)
        sum->of[i] += shares[i] * fmax(cell_value(row_cell(row, figure_columns[i])), 0);
    double calls = shares[CALLS] * fmax(cell_value(row_cell(row, "calls")), 0);
    int64_t size = row_cell(row, "size");
    if (size > 0)
        sum->requests[63 - __builtin_clzll((uint64_t)size)] += calls;
    sum->lacks_sizes |= size < 0;
    sum->is_deferred |= defers(function);
    sum->opens += string_starts_with_any(function, opens) ? calls : 0;
    sum->syncs += string_starts_with_any(function, syncs) ? calls : 0;
}

static json_t *whole(double count)
{
    return json_cell(cell_of_time(round(count)));
}

static void put_traffic(json_t *row, const struct traffic *sum)
{
    double bytes = sum->of[READ] + sum->of[WRITTEN], requests = 0;
    json_t *sizes = json_array();
    for (int bin = 0; bin < SIZE_BINS; bin++) {
        requests += sum->requests[bin];
        if (sum->requests[bin] >= 0.5)
            json_array_append_new(sizes, JSON_OBJECT({"from_bytes", json_cell(INT64_C(1) << bin)},
                                                     {"requests", whole(sum->requests[bin])}));
    }
    json_put(row, "calls", whole(sum->of[CALLS]));
    json_put(row, "time_s", json_figure(sum->of[TIME] / 1e9));
    json_put(row, "bytes_read", whole(sum->of[READ]));
    json_put(row, "bytes_written", whole(sum->of[WRITTEN]));
    json_put(
        row, "bandwidth",
        json_figure(bytes > 0 && !sum->is_deferred ? ratio_of(bytes, sum->of[TIME] / 1e9) : NAN));
    json_put(row, "requests", sum->lacks_sizes ? json_null() : whole(requests));
    json_put(row, "sizes", sizes);
}

/* ---- The tables ---- */

/* Runs of instr 1.0 have sites, but neither sizes nor paths. */
static const char *requests_table(struct report *report, bool is_mpi)
{
    return is_mpi                                               ? TABLE_MPI_FILE_REQUESTS
           : profile_schema(report->profile, TABLE_IO_REQUESTS) ? TABLE_IO_REQUESTS
                                                                : TABLE_IO_SITES;
}

static const char *why_not_measured(struct report *report, bool is_mpi)
{
    if (profile_schema(report->profile, requests_table(report, is_mpi)))
        return NULL;
    if (!is_mpi)
        return "POSIX and stdio calls, which Fortran, C++ streams and serial HDF5 make too. Run "
               "again with `instr run --plugins io`, or with INSTR_PLUGINS=io.";
    return report_has_mpi_calls(report)
               ? "MPI-IO by file, as an older instr made this run. --sites has the calls."
               : "MPI-IO, as the mpi plugin did not run.";
}

json_t *data_file_interfaces(struct report *report)
{
    static const char *const names[] = {"posix", "stdio", "mpi-io"};
    json_t *rows = json_array();
    for (int i = 0; i < 3; i++) {
        const char *reason = why_not_measured(report, i == 2);
        json_array_append_new(rows, JSON_OBJECT({"interface", json_text(names[i])},
                                                {"measured", json_boolean(!reason)},
                                                {"reason", json_text(reason)}));
    }
    return rows;
}

json_t *data_files(struct report *report)
{
    struct groups files = GROUPS_OF(struct traffic, 2);
    for (int is_mpi = 0; is_mpi < 2; is_mpi++)
        EACH_ROW (row, report_totals(report, requests_table(report, is_mpi))) {
            int64_t key[] = {string_id(row_text(row, "file")),
                             string_id(interface_of(row_text(row, "function"), is_mpi))};
            add_requests(groups_get(&files, key), row, (double[]){1, 1, 1, 1});
        }
    json_t *rows = json_array();
    for (size_t i = 0; i < groups_count(&files); i++) {
        const struct traffic *sum = groups_at(&files, i);
        const int64_t *key = groups_key(&files, i);
        json_t *row = JSON_OBJECT({"name", json_text_or_null(string_text(key[0]))},
                                  {"interface", json_text(string_text(key[1]))});
        put_traffic(row, sum);
        json_put(row, "opens", whole(sum->opens));
        json_put(row, "syncs", whole(sum->syncs));
        json_array_append_new(rows, row);
    }
    groups_clear(&files);
    return data_sort(rows, "time_s");
}

/* ---- By call path ---- */

struct sampled_path {
    int64_t stack; /* cut to the program's own; 0 if unknown */
    int64_t callee;
    double of[FIGURES];
};

/* The paths of the calls that share a row of the requests. */
struct stratum {
    struct sampled_path *paths;
    size_t count;
    double samples, of[FIGURES];
};

enum { KEY_FILE, KEY_FUNCTION, KEY_SITE, KEY_SIZE, KEY_WIDTH };
enum { ANY_FILE = -1 };

static struct stratum *find_stratum(struct groups *strata, struct row row, int64_t file, bool adds)
{
    int64_t key[KEY_WIDTH] = {file, row_cell(row, "function"), row_cell(row, "site"),
                              row_cell(row, "size")};
    return adds ? groups_get(strata, key) : groups_find(strata, key);
}

static void add_samples(struct stratum *stratum, const struct users_path *own, struct row row)
{
    int64_t callee = string_id(own->callee);
    struct sampled_path *path = NULL;
    for (size_t i = 0; i < stratum->count; i++)
        if (stratum->paths[i].stack == own->stack && stratum->paths[i].callee == callee)
            path = &stratum->paths[i];
    if (!path) {
        path = APPEND(stratum->paths, stratum->count);
        *path = (struct sampled_path){own->stack, callee};
    }
    stratum->samples += fmax(cell_value(row_cell(row, "samples")), 0);
    for (int i = 0; i < FIGURES; i++) {
        double amount = fmax(cell_value(row_cell(row, figure_columns[i])), 0);
        path->of[i] += amount;
        stratum->of[i] += amount;
    }
}

/* The two tables may fold at different files, so each site also has a stratum for all of them. */
static struct groups read_strata(struct report *report, const char *table)
{
    struct groups strata = GROUPS_OF(struct stratum, KEY_WIDTH);
    EACH_ROW (row, report_totals(report, table)) {
        if (row_cell(row, "calls") <= 0)
            continue;
        struct users_path own =
            users_path_of(profile_code(report->profile), row_cell(row, "stack"));
        add_samples(find_stratum(&strata, row, row_cell(row, "file"), true), &own, row);
        add_samples(find_stratum(&strata, row, ANY_FILE, true), &own, row);
        free(own.frames);
    }
    return strata;
}

struct path_sum {
    struct traffic traffic;
    struct keyset files;
    const char *name; /* of the file in its costliest row */
    double costliest;
};

/* A path is known by its stack, or failing that by its site. */
enum { PATH_INTERFACE, PATH_FUNCTION, PATH_STACK, PATH_CALLEE, PATH_SITE, PATH_WIDTH };

static void share_out(struct groups *sums, struct row row, bool is_mpi, struct groups *strata)
{
    const struct stratum unsampled = {&(struct sampled_path){.of = {1}}, 1, 0, {1}};
    const char *function = row_text(row, "function"), *file = row_text(row, "file");
    const struct stratum *stratum = find_stratum(strata, row, row_cell(row, "file"), false);
    bool is_exact = stratum && stratum->samples == cell_value(row_cell(row, "calls"));
    stratum = stratum ?: find_stratum(strata, row, ANY_FILE, false) ?: &unsampled;
    for (const struct sampled_path *path = stratum->paths; path < stratum->paths + stratum->count;
         path++) {
        double shares[FIGURES];
        for (int i = 0; i < FIGURES; i++) {
            int by = stratum->of[i] > 0 ? i : CALLS;
            shares[i] = path->of[by] / stratum->of[by];
        }
        int64_t key[PATH_WIDTH] = {string_id(interface_of(function, is_mpi)), string_id(function),
                                   path->stack, path->stack ? path->callee : 0,
                                   path->stack ? 0 : row_cell(row, "site")};
        struct path_sum *sum = groups_get(sums, key);
        add_requests(&sum->traffic, row, shares);
        sum->traffic.is_estimated |= !is_exact && stratum != &unsampled;
        sum->files.width = 1;
        keyset_add(&sum->files, (int64_t[]){string_id(file)});
        double time = shares[TIME] * cell_value(row_cell(row, "time"));
        if (!sum->name || time > sum->costliest) {
            sum->name = file;
            sum->costliest = time;
        }
    }
}

static json_t *path_row(struct report *report, const int64_t *key, const struct path_sum *sum)
{
    const struct profile_code *code = profile_code(report->profile);
    bool has_folded = keyset_find(&sum->files, (int64_t[]){string_id(STRING_FOLDED)}) >= 0;
    json_t *row =
        JSON_OBJECT({"function", json_text(string_text(key[PATH_FUNCTION]))},
                    {"interface", json_text(string_text(key[PATH_INTERFACE]))},
                    {"through", json_text_or_null(string_text(key[PATH_CALLEE]))},
                    {"name", json_text_or_null(sum->name)},
                    {"files", has_folded ? json_null() : json_cell((int64_t)sum->files.count)});
    struct users_path own = users_path_of(code, key[PATH_STACK]);
    if (!own.count)
        *APPEND(own.frames, own.count) = *profile_site(report->profile, key[PATH_SITE]);
    data_put_path(report, row, own.frames, own.count);
    free(own.frames);
    put_traffic(row, &sum->traffic);
    json_put(row, "estimated", json_boolean(sum->traffic.is_estimated));
    return row;
}

json_t *data_file_paths(struct report *report)
{
    struct groups sums = GROUPS_OF(struct path_sum, PATH_WIDTH);
    for (int is_mpi = 0; is_mpi < 2; is_mpi++) {
        struct groups strata = read_strata(report, is_mpi ? TABLE_MPI_FILE_PATHS : TABLE_IO_PATHS);
        EACH_ROW (row, report_totals(report, requests_table(report, is_mpi)))
            share_out(&sums, row, is_mpi, &strata);
        for (size_t i = 0; i < groups_count(&strata); i++)
            free(((struct stratum *)groups_at(&strata, i))->paths);
        groups_clear(&strata);
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < groups_count(&sums); i++) {
        struct path_sum *sum = groups_at(&sums, i);
        json_array_append_new(rows, path_row(report, groups_key(&sums, i), sum));
        keyset_clear(&sum->files);
    }
    groups_clear(&sums);
    return data_sort(rows, "time_s");
}
