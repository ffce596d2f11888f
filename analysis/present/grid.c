#include "present/grid.h"

#include "present/escape.h"
#include "present/names.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/strings.h"

#include <stdlib.h>
#include <string.h>

enum { GAP = 2, NARROWEST_TEXT = 22, NARROWEST_NAME = 12 };

struct cell {
    char *lead, *text;
    enum style style;
    struct label label; /* of a function, whose text is made from it */
};

struct column {
    char kind;
    char *heading;
    size_t natural, width; /* `natural` is 0 for an empty column, and `width` for one not shown */
};

struct grid {
    struct column *columns;
    struct cell *cells;
    size_t column_count, cell_count;
};

void grid_column(struct grid *grid, char kind, const char *heading)
{
    *APPEND(grid->columns, grid->column_count) = (struct column){kind, escape_terminal(heading)};
}

struct grid *grid_create(const char *columns)
{
    struct grid *grid = memory_array(1, sizeof *grid);
    char *list = must(strdup(columns)), *rest = list;
    for (char *column; (column = strsep(&rest, "|")) && *column;)
        grid_column(grid, column[0], column + 1);
    free(list);
    return grid;
}

static void add_cell(struct grid *grid, enum style style, const char *lead, char *text)
{
    *APPEND(grid->cells, grid->cell_count) =
        (struct cell){escape_terminal(lead), escape_terminal(text), style};
    free(text);
}

void grid_cell(struct grid *grid, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(grid, style, "", must_vformat(format, arguments));
    va_end(arguments);
}

void grid_text(struct grid *grid, const char *text)
{
    grid_cell(grid, STYLE_PLAIN, "%s", text ? text : "");
}

void grid_figure(struct grid *grid, struct figure figure)
{
    grid_cell(grid, strcmp(figure.text, "n/a") ? STYLE_PLAIN : STYLE_FAINT, "%s", figure.text);
}

void grid_function(struct grid *grid, enum style style, const char *lead, const char *function)
{
    grid_label(grid, style, lead, (struct label){function ? function : ""});
}

void grid_label(struct grid *grid, enum style style, const char *lead, struct label label)
{
    const char **texts[] = {&label.function, &label.file, &label.module, &label.caller};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        *texts[i] = *texts[i] ? name_safe_kept(*texts[i]) : NULL;
    add_cell(grid, style, lead, must(strdup("")));
    grid->cells[grid->cell_count - 1].label = label;
}

size_t grid_rows(const struct grid *grid)
{
    return grid->column_count ? grid->cell_count / grid->column_count : 0;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void measure(struct grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++)
        grid->columns[i].natural = 0;
    for (size_t i = 0; i < grid->cell_count; i++) {
        struct column *column = &grid->columns[i % grid->column_count];
        size_t width = text_width(grid->cells[i].lead) + text_width(grid->cells[i].text);
        if (width > 0)
            column->natural = larger(column->natural, larger(width, text_width(column->heading)));
    }
}

static size_t narrowest(const struct column *column)
{
    return column->kind == '>' || column->natural < NARROWEST_TEXT ? column->natural
                                                                   : NARROWEST_TEXT;
}

static size_t label_column(const struct grid *grid)
{
    for (const char *kind = "@<~"; *kind; kind++)
        for (size_t i = 0; i < grid->column_count; i++)
            if (grid->columns[i].kind == *kind && grid->columns[i].natural)
                return i;
    return 0;
}

/* Shows as many columns from `first` on as fit, and returns the first that is left for later. */
static size_t choose_columns(struct grid *grid, size_t first, size_t page_width)
{
    size_t label = label_column(grid), next = first;
    size_t used = first > label ? GAP + narrowest(&grid->columns[label]) : 0;
    for (; next < grid->column_count; next++) {
        if (grid->columns[next].natural)
            used += GAP + narrowest(&grid->columns[next]);
        if (used > page_width && next > first && grid->columns[next].natural)
            break;
    }
    for (size_t i = 0; i < grid->column_count; i++) {
        bool shown = i < next && (i >= first || i == label);
        grid->columns[i].width = shown ? narrowest(&grid->columns[i]) : 0;
    }
    return next;
}

/* Hands the spare room to the columns that were cut, evenly. */
static void widen_columns(struct grid *grid, size_t page_width)
{
    size_t used = 0;
    for (size_t i = 0; i < grid->column_count; i++)
        used += grid->columns[i].width ? GAP + grid->columns[i].width : 0;
    for (size_t before = 0; before != used;) {
        before = used;
        for (size_t i = 0; i < grid->column_count && used < page_width; i++) {
            struct column *column = &grid->columns[i];
            if (column->width && column->width < column->natural) {
                column->width++;
                used++;
            }
        }
    }
}

static void set_text(struct cell *cell, const char *text)
{
    free(cell->text);
    cell->text = must(strdup(text));
}

static void tell_apart(struct grid *grid, size_t column)
{
    struct label *labels = NULL;
    size_t count = 0;
    for (size_t i = column; i < grid->cell_count; i += grid->column_count)
        if (grid->cells[i].label.function)
            *APPEND(labels, count) = grid->cells[i].label;
    if (!labels)
        return;
    labels_tell_apart(labels, count);
    for (size_t i = column, next = 0; i < grid->cell_count; i += grid->column_count) {
        struct cell *cell = &grid->cells[i];
        if (cell->label.function) {
            cell->label = labels[next++];
            set_text(cell, label_text(&cell->label));
        }
    }
    free(labels);
}

static const char *without_namespace(const char *name, const char *namespace, size_t length)
{
    bool has_it = name && name_outer_scope(name) == length && !strncmp(name, namespace, length);
    return has_it ? string_keep(name + length) : name;
}

/* A namespace that one name has no room for goes from the whole column, which then reads evenly. */
static void drop_namespace(struct grid *grid, size_t column)
{
    const char *dropped = NULL;
    for (size_t i = column; !dropped && i < grid->cell_count; i += grid->column_count) {
        const struct cell *cell = &grid->cells[i];
        if (text_width(cell->lead) + text_width(cell->text) > grid->columns[column].width &&
            cell->label.function && name_outer_scope(cell->label.name) > 0)
            dropped = cell->label.name;
    }
    size_t length = dropped ? name_outer_scope(dropped) : 0;
    for (size_t i = column; dropped && i < grid->cell_count; i += grid->column_count) {
        struct label *label = &grid->cells[i].label;
        if (!label->function)
            continue;
        label->name = without_namespace(label->name, dropped, length);
        label->abridged = without_namespace(label->abridged, dropped, length);
        set_text(&grid->cells[i], label_text(label));
    }
}

static size_t room_after(const struct column *column, const char *lead)
{
    size_t used = text_width(lead);
    return used && used + NARROWEST_NAME > column->width ? NARROWEST_NAME : column->width - used;
}

/* Where there is no room for what tells functions apart, all but the first get a number. */
static void fit_labels(struct grid *grid, size_t column)
{
    struct keyset texts = {.width = 1}, readings = {.width = 2};
    size_t *functions = memory_array(grid_rows(grid) + 1, sizeof *functions); /* of each text */
    size_t *numbers = memory_array(grid_rows(grid) + 1, sizeof *numbers);     /* of each reading */
    for (size_t i = column; i < grid->cell_count; i += grid->column_count) {
        struct cell *cell = &grid->cells[i];
        if (!cell->label.function)
            continue;
        size_t room = room_after(&grid->columns[column], cell->lead);
        const char *text = label_fit(&cell->label, room);
        int64_t key[] = {string_id(text), (int64_t)cell->label.identity};
        size_t *number = &numbers[keyset_add(&readings, key)];
        *number = *number ? *number : ++functions[keyset_add(&texts, key)];
        const char *mark = *number > 1 ? memory_format(" #%zu", *number) : "";
        if (*mark && room > strlen(mark))
            text = memory_format("%s%s", label_fit(&cell->label, room - strlen(mark)), mark);
        set_text(cell, text);
    }
    keyset_clear(&texts);
    keyset_clear(&readings);
    free(functions);
    free(numbers);
}

/* Returns the first column that is left for later. */
static size_t lay_out(struct grid *grid, size_t first, size_t page_width)
{
    size_t next = choose_columns(grid, first, page_width);
    widen_columns(grid, page_width);
    return next;
}

static void fit_names(struct grid *grid, size_t page_width)
{
    for (size_t i = 0; i < grid->column_count; i++)
        tell_apart(grid, i);
    static void (*const steps[])(struct grid *, size_t) = {drop_namespace, fit_labels};
    for (size_t step = 0; step < sizeof steps / sizeof *steps; step++) {
        measure(grid);
        lay_out(grid, 0, page_width);
        for (size_t i = 0; i < grid->column_count; i++)
            if (grid->columns[i].kind == '@' && grid->columns[i].width)
                steps[step](grid, i);
    }
    measure(grid);
}

/* Takes from `*rest` what goes on this line. */
static char *take_line(const struct column *column, size_t room, const char **rest)
{
    const char *text = *rest;
    *rest = "";
    if (column->kind == '@')
        return name_fit(text, room);
    if (column->kind != '~')
        return name_elide(text, room);
    size_t length = page_line_length(text, room);
    *rest = text + length + strspn(text + length, " ");
    return must(strndup(text, length));
}

/* Returns whether any wrapped cell has more. Spaces are owed until text follows them. */
static bool print_line(const struct grid *grid, struct page *page, const struct cell *cells,
                       const char **rests, bool is_first)
{
    size_t owed = 0;
    bool more = false;
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct column *column = &grid->columns[i];
        if (!column->width)
            continue;
        const char *lead = is_first ? cells[i].lead : "";
        size_t used = text_width(lead);
        char *text = take_line(column, room_after(column, lead), &rests[i]);
        used += text_width(text);
        size_t padding = column->width > used ? column->width - used : 0;
        owed += GAP + (column->kind == '>' ? padding : 0);
        if (used > 0) {
            page_print(page, STYLE_PLAIN, "%*s", (int)owed, "");
            page_print(page, STYLE_FAINT, "%s", lead);
            page_print(page, cells[i].style, "%s", text);
            owed = 0;
        }
        owed += column->kind == '>' ? 0 : padding;
        more |= *rests[i] != '\0';
        free(text);
    }
    page_end_line(page);
    return more;
}

static void print_row(const struct grid *grid, struct page *page, const struct cell *cells)
{
    const char **rests = memory_array(grid->column_count, sizeof *rests);
    for (size_t i = 0; i < grid->column_count; i++)
        rests[i] = cells[i].text;
    for (bool is_first = true; print_line(grid, page, cells, rests, is_first);)
        is_first = false;
    free(rests);
}

static void print_headings(const struct grid *grid, struct page *page)
{
    struct cell *cells = memory_array(grid->column_count, sizeof *cells);
    bool any = false;
    for (size_t i = 0; i < grid->column_count; i++) {
        cells[i] = (struct cell){"", grid->columns[i].heading, STYLE_FAINT};
        any |= grid->columns[i].width && *cells[i].text;
    }
    if (any)
        print_row(grid, page, cells);
    free(cells);
}

static void destroy(struct grid *grid)
{
    for (size_t i = 0; i < grid->cell_count; i++) {
        free(grid->cells[i].lead);
        free(grid->cells[i].text);
    }
    for (size_t i = 0; i < grid->column_count; i++)
        free(grid->columns[i].heading);
    free(grid->cells);
    free(grid->columns);
    free(grid);
}

void grid_print(struct grid *grid, struct page *page)
{
    size_t rows = grid_rows(grid);
    if (rows > 0)
        fit_names(grid, page->width);
    for (size_t first = 0; rows > 0 && first < grid->column_count;) {
        if (first > 0)
            page_end_line(page);
        first = lay_out(grid, first, page->width);
        print_headings(grid, page);
        for (size_t row = 0; row < rows; row++)
            print_row(grid, page, &grid->cells[row * grid->column_count]);
    }
    destroy(grid);
}
