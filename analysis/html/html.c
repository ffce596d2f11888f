#include "html/html.h"

#include "html/data.h"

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
    MOST_RANKS_OF_A_FINDING = 10240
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

static json_t *findings_json(const struct html_source *source)
{
    json_t *findings = json_deep_copy(report_get(source->report, "findings"));
    EACH_JSON (finding, findings) {
        json_t *ranks = json_object_get(finding, "ranks");
        while (json_array_size(ranks) > MOST_RANKS_OF_A_FINDING)
            json_array_remove(ranks, json_array_size(ranks) - 1);
    }
    return findings;
}

static json_t *gather_data(const struct html_source *source, int rank)
{
    json_t *data = JSON_OBJECT(
        {"chosenRank", json_integer(rank)}, {"groupSize", json_integer(source->group_size)},
        {"findings", findings_json(source)},
        {"quality", html_excerpt(source, "quality", MOST_NOTES)},
        {"regions", html_excerpt(source, "regions", MOST_REGIONS)},
        {"parallelRegions", html_excerpt(source, "parallel_regions", MOST_REGIONS)},
        {"ranks", html_ranks(source)}, {"placement", html_placement(source)},
        {"matrix", html_matrix(source)}, {"activity", html_activity(source)},
        {"series", html_series(source)}, {"sites", html_sites(source)},
        {"lines", html_lines(source)},
        {"communicators", html_excerpt(source, "communicators", MOST_COMMUNICATORS)},
        {"files", html_excerpt(source, "files", MOST_FILES)},
        {"filePaths", html_excerpt(source, "file_paths", MOST_FILES)},
        {"tables", html_tables(source)});
    static const char *const unchanged[] = {"run",      "efficiency",      "time",     "threads",
                                            "mpi",      "locality",        "counters", "metrics",
                                            "overhead", "file_interfaces", NULL};
    for (const char *const *name = unchanged; *name; name++)
        json_object_set(data, *name, report_get(source->report, *name));
    json_put(data, "time", json_copy(json_object_get(data, "time")));
    html_put_elsewhere(json_object_get(data, "time"));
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
