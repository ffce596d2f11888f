#include "html/html.h"

#include "html/data.h"
#include "present/names.h"

#include <stdlib.h>
#include <string.h>

/* The files of page/, as lists of bytes that the build makes. */
static const unsigned char frame[] = {
#include "html/frame.bytes"
    0};
static const unsigned char style[] = {
#include "html/style.bytes"
    0};
static const unsigned char script[] = {
#include "html/script.bytes"
    0};

enum {
    MOST_REGIONS = 1500,
    MOST_NOTES = 200,
    MOST_COMMUNICATORS = 200,
    MOST_FILES = 200,
    MOST_PATHS = 500,
    MOST_LOSSES = 300,
    MOST_RANKS_OF_A_FINDING = 10240,
    MOST_RANKS_OF_A_LOSS = 128,
    MOST_FRAMES = 12 /* of a path */
};

enum { MOST_DATA_BYTES = 9500000, MOST_REDUCTION = 16 };

#define DUMP_FLAGS (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9))
#define ESCAPED_ANGLE "\\u003c"

json_t *html_excerpt(const struct html_source *source, const char *section, size_t limit)
{
    const json_t *all = report_get(source->report, section);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all) && i < limit; i++)
        json_array_append_new(rows, json_deep_copy(json_array_get(all, i)));
    return JSON_OBJECT({"rows", rows}, {"total", json_cell((int64_t)json_array_size(all))});
}

/* Cuts each row's `ranks`, and adds how many there were. Returns the excerpt. */
static json_t *cut_ranks(json_t *excerpt, size_t limit)
{
    EACH_JSON (row, json_object_get(excerpt, "rows")) {
        json_t *ranks = json_object_get(row, "ranks");
        json_put(row, "rankCount", json_cell((int64_t)json_array_size(ranks)));
        while (json_array_size(ranks) > limit)
            json_array_remove(ranks, json_array_size(ranks) - 1);
    }
    return excerpt;
}

/* Rows with a call path, of which the innermost frames are kept, by their brief names. */
static json_t *paths_json(const struct html_source *source, const char *section, size_t limit)
{
    json_t *excerpt = html_excerpt(source, section, limit);
    EACH_JSON (row, json_object_get(excerpt, "rows")) {
        json_t *path = json_object_get(row, "path");
        json_put(row, "isCut", json_boolean(json_array_size(path) > MOST_FRAMES));
        while (json_array_size(path) > MOST_FRAMES) {
            json_array_remove(path, 0);
            json_array_remove(json_object_get(row, "lines"), 0);
        }
        for (size_t i = 0; i < json_array_size(path); i++)
            json_array_set_new(
                path, i, json_text(name_brief_kept(json_string_value(json_array_get(path, i)))));
    }
    return excerpt;
}

static json_t *gather_data(const struct html_source *source, int rank)
{
    json_t *data = JSON_OBJECT(
        {"chosenRank", json_integer(rank)}, {"groupSize", json_integer(source->group_size)},
        {"findings",
         cut_ranks(html_excerpt(source, "findings", SIZE_MAX), MOST_RANKS_OF_A_FINDING)},
        {"losses", cut_ranks(html_excerpt(source, "losses", MOST_LOSSES), MOST_RANKS_OF_A_LOSS)},
        {"windows", data_windows(source->report)},
        {"quality", html_excerpt(source, "quality", MOST_NOTES)},
        {"regions", html_excerpt(source, "regions", MOST_REGIONS)},
        {"parallelRegions", html_excerpt(source, "parallel_regions", MOST_REGIONS)},
        {"ranks", html_ranks(source)}, {"placement", html_placement(source)},
        {"matrix", html_matrix(source)},
        {"activity", data_activity(source->report, source->group_size)},
        {"series", html_series(source)}, {"sites", html_sites(source)},
        {"mpiPaths", paths_json(source, "mpi_paths", MOST_PATHS)}, {"lines", html_lines(source)},
        {"communicators", html_excerpt(source, "communicators", MOST_COMMUNICATORS)},
        {"files", html_excerpt(source, "files", MOST_FILES)},
        {"filePaths", paths_json(source, "file_paths", MOST_FILES)},
        {"memory", html_memory(source)}, {"heap", paths_json(source, "heap", MOST_PATHS)},
        {"tables", html_tables(source)});
    static const char *const unchanged[] = {"run",     "account",  "efficiency",      "time",
                                            "threads", "mpi",      "locality",        "counters",
                                            "metrics", "overhead", "file_interfaces", NULL};
    for (const char *const *name = unchanged; *name; name++)
        json_object_set(data, *name, report_get(source->report, *name));
    return data;
}

/* In JSON a '<' can only be inside a string, where its escape means the same. Without one, nothing
 * can end the script element that holds the data. */
static int write_without_markup(const char *bytes, size_t size, void *output)
{
    for (const char *end = bytes + size; bytes < end; bytes++) {
        if (*bytes == '<')
            fputs(ESCAPED_ANGLE, output);
        else
            putc(*bytes, output);
    }
    return 0;
}

/* Copies the frame up to a marker, and returns what follows that. */
static const char *write_until(const char *text, const char *marker, FILE *output)
{
    const char *found = strstr(text, marker);
    fwrite(text, 1, (size_t)(found - text), output);
    return found + strlen(marker);
}

static int count_bytes(const char *bytes, size_t size, void *count)
{
    for (const char *end = bytes + size; bytes < end; bytes++)
        *(size_t *)count += *bytes == '<' ? strlen(ESCAPED_ANGLE) : 1;
    return 0;
}

/* The call trees get the room that the rest leaves. */
static void add_calls(json_t *data, const struct html_source *source)
{
    size_t size = SIZE_MAX;
    for (size_t reduction = 1; size > MOST_DATA_BYTES && reduction <= MOST_REDUCTION;
         reduction *= 2) {
        json_put(data, "calls", html_calls(source, reduction));
        size = 0;
        json_dump_callback(data, count_bytes, &size, DUMP_FLAGS);
    }
}

static void write_page(const json_t *data, FILE *output)
{
    const char *rest = write_until((const char *)frame, "@style@", output);
    fputs((const char *)style, output);
    rest = write_until(rest, "@data@", output);
    json_dump_callback(data, write_without_markup, output, DUMP_FLAGS);
    rest = write_until(rest, "@script@", output);
    fputs((const char *)script, output);
    fputs(rest, output);
}

/* The page opens with the first. */
static void put_default_first(struct html_source *source)
{
    struct measure *items = source->measures.items, first = measure_default(source->report);
    for (size_t i = 1; i < source->measures.count; i++)
        if (strcmp(items[i].name, first.name) == 0) {
            memmove(items + 1, items, i * sizeof *items);
            items[0] = first;
        }
}

void html_write(struct report *report, int rank, FILE *output)
{
    struct html_source source = {report, report->profile, report->run, measures_of(report)};
    put_default_first(&source);
    html_arrange_ranks(&source, rank);
    json_t *data = gather_data(&source, rank);
    add_calls(data, &source);
    if (!report_failure(report))
        write_page(data, output);
    json_decref(data);
    free(source.measures.items);
    free(source.ranks_by_interest);
}
