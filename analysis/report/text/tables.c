/* Any section or table, with all its columns. */
#include "report/flat.h"
#include "report/text/text.h"

#include <string.h>

struct listing {
    const json_t *columns;
    struct grid *grid;
    size_t limit;
};

static bool is_seconds(const char *column)
{
    size_t length = strlen(column);
    return length > 2 && strcmp(column + length - 2, "_s") == 0;
}

static void add_cell(struct grid *grid, const char *column, const json_t *cell)
{
    if (json_is_string(cell))
        grid_text(grid, json_string_value(cell));
    else if (json_is_boolean(cell))
        grid_text(grid, json_is_true(cell) ? "yes" : "no");
    else if (json_is_integer(cell))
        grid_cell(grid, STYLE_PLAIN, "%lld", (long long)json_integer_value(cell));
    else
        grid_figure(grid, units_value(json_value_or_nan(cell), is_seconds(column) ? "s" : ""));
}

static void add_row(json_t *cells, void *user)
{
    const struct listing *listing = user;
    size_t count = json_array_size(cells), rows = grid_rows(listing->grid);
    for (size_t i = 0; rows == 0 && i < count; i++)
        grid_column(listing->grid, json_is_number(json_array_get(cells, i)) ? '>' : '<',
                    json_string_value(json_array_get(listing->columns, i)));
    for (size_t i = 0; rows < listing->limit && i < count; i++)
        add_cell(listing->grid, json_string_value(json_array_get(listing->columns, i)),
                 json_array_get(cells, i));
    json_decref(cells);
}

void text_table(struct text *text, struct source source)
{
    if (!source.per_rank && strchr(source.name, '/') && text_merged_table(text, source.name, true))
        return;
    size_t rows;
    json_t *columns = flat_columns(text->report, source, &rows);
    if (rows == 0) {
        text_nothing(text, source.name, "It has no rows.");
    } else {
        struct listing listing = {columns, grid_create(""), text_limit(text, 0)};
        page_heading(&text->page, source.name, NULL);
        flat_each_row(text->report, source, columns, (struct sink){add_row, &listing});
        text_finish_list(text, listing.grid, rows, "--all");
    }
    json_decref(columns);
}

void text_table_list(struct text *text)
{
    page_heading(&text->page, "Sections", "for --table");
    struct grid *grid = grid_create("<|~");
    const char *section, *description;
    for (size_t i = 0; (section = data_section_name(i, &description)); i++) {
        grid_text(grid, section);
        grid_text(grid, description);
    }
    grid_print(grid, &text->page);

    profile *source = text->report->profile;
    page_heading(&text->page, "Recorded tables",
                 "merged, or as each rank has them with --per-rank");
    grid = grid_create("<|>rows|~");
    for (const char *const *name = profile_table_names(source); *name; name++) {
        const struct table *schema = profile_schema(source, *name);
        grid_text(grid, *name);
        grid_figure(grid, units_exact(profile_row_count(source, *name)));
        grid_text(grid, schema ? schema->description : "");
    }
    grid_print(grid, &text->page);
}
