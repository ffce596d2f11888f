/* Each rank's memory against its limit, and the call paths that allocate it. */
#include "report/text/text.h"

#include "schema/heap.h"

enum { PATHS_SHOWN = 8 };

static const char *rate_of(const json_t *row)
{
    double growth = number_at(row, "growth");
    return isnan(growth) ? "n/a"
                         : memory_format("~%s%s/s", growth <= -1 ? "-" : "",
                                         units_bytes(floor(fabs(growth))).text);
}

static void keep_row(json_t *row, void *rows)
{
    json_array_append_new(rows, row);
}

static void print_ranks(struct text *text, json_t *ranks)
{
    page_heading(&text->page, "Memory", "by rank, the fastest growing first");
    struct grid *grid =
        grid_create(">rank|>resident|>peak|>growth|<|>limit|>left|>lasts|<of|<host");
    EACH_JSON (row, data_sort(data_sort(ranks, "peak_bytes"), "growth")) {
        if (grid_rows(grid) == text_limit(text, 0))
            break;
        grid_cell(grid, STYLE_PLAIN, "%.0f", number_at(row, "rank"));
        text_bytes(grid, row, "resident_bytes");
        text_bytes(grid, row, "peak_bytes");
        grid_text(grid, rate_of(row));
        grid_cell(grid, STYLE_WARNING, "%s",
                  json_is_true(json_object_get(row, "growing")) ? "keeps rising" : "");
        text_bytes(grid, row, "limit_bytes");
        grid_figure(grid, units_bytes(number_at(row, "available_bytes")));
        text_estimate(grid, row, "exhausted_in_s");
        grid_text(grid, isnan(number_at(row, "limit_bytes")) ? ""
                        : *text_at(row, "cgroup")            ? "cgroup"
                                                             : "node");
        grid_text(grid, text_at(row, "host"));
    }
    text_finish_list(text, grid, json_array_size(ranks), "--memory");
}

static void print_heap(struct text *text, size_t limit, const char *option)
{
    const json_t *paths = report_get(text->report, "heap");
    size_t count = json_array_size(paths), shown = 0;
    page_heading(&text->page, "Allocations by call path",
                 "sampled, summed over ranks, and as of the last flush");
    if (!profile_schema(text->report->profile, TABLE_HEAP_PATHS))
        page_paragraph(&text->page, STYLE_WARNING, "  Not measured. ",
                       "Run again with `instr run --plugins heap`.");
    for (; shown < count && shown < limit; shown++) {
        const json_t *row = json_array_get(paths, shown);
        page_paragraph(&text->page, STYLE_PLAIN, "  ", "%s; holds ~%s of ~%s allocated",
                       number_at(row, "growth") == 0 ? "not growing"
                                                     : memory_format("growth %s", rate_of(row)),
                       units_bytes(number_at(row, "live_bytes")).text,
                       units_bytes(number_at(row, "allocated_bytes")).text);
        if (json_array_size(json_object_get(row, "path")) == 0)
            page_note(&text->page, "    by libraries' own threads, or on other paths");
        text_path(text, row);
    }
    if (shown < count)
        page_note(&text->page, "... and %zu more (%s)", count - shown, option);
}

void text_heap(struct text *text)
{
    print_heap(text, text_limit(text, 0), "--all");
}

void text_memory(struct text *text)
{
    json_t *ranks = json_array();
    data_memory(text->report, (struct sink){keep_row, ranks});
    if (json_array_size(ranks) == 0)
        text_nothing(text, "Memory", "It was not measured. Run again with the os plugin.");
    else
        print_ranks(text, ranks);
    json_decref(ranks);
    print_heap(text, text->top ? text->top : PATHS_SHOWN, "--heap");
}
