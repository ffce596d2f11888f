#include "merge/sources.h"

#include "merge/tables.h"
#include "store/inputs.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINES_A_TABLE = 1000, CONTEXT = 3, LONGEST_LINE = 240, LARGEST_FILE = 64 << 20 };

enum { WANTED_FILE, WANTED_LINE, WANTED_BUILT, WANTED_COST };
static const instr_column wanted_columns[] = {{"file", INSTR_STRING},
                                              {"line"},
                                              {"built", INSTR_INTEGER, INSTR_MIN},
                                              {"cost", INSTR_INTEGER, INSTR_SUM}};

struct table *sources_wanted_create(void)
{
    return TABLE_CREATE("", "", wanted_columns);
}

static int by_falling_cost(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    if (a[WANTED_COST] != b[WANTED_COST])
        return a[WANTED_COST] > b[WANTED_COST] ? -1 : 1;
    int order = strcmp(string_text(a[WANTED_FILE]), string_text(b[WANTED_FILE]));
    return order ? order : (a[WANTED_LINE] > b[WANTED_LINE]) - (a[WANTED_LINE] < b[WANTED_LINE]);
}

static void want_location(struct table *lines, const struct code *code, int64_t location,
                          int64_t cost)
{
    int64_t built = code->built_unix_ns[table_cell(code->locations, location, LOCATIONS_MODULE)];
    int64_t first = table_cell(code->locations, location, LOCATIONS_FIRST_FRAME);
    for (int64_t i = 0; i < table_cell(code->locations, location, LOCATIONS_FRAMES); i++) {
        const int64_t *frame = table_row(code->frames, first + i);
        if (frame[FRAMES_LINE] > 0 && *string_text(frame[FRAMES_FILE]) == '/')
            table_append(lines, (int64_t[]){frame[FRAMES_FILE], frame[FRAMES_LINE], built, cost});
    }
}

/* A line of a stack costs all that it calls. */
static void want_column(struct table *wanted, const struct code *code, const struct table *totals,
                        size_t column)
{
    int cost = table_column(totals, "samples");
    cost = cost < 0 ? table_column(totals, "time") : cost;
    bool is_stack = totals->columns[column].type == INSTR_STACK;
    const struct table *places = is_stack ? code->stacks : code->locations;
    int64_t *costs = memory_array(places->row_count, sizeof *costs);
    for (size_t row = 0; row < totals->row_count; row++)
        cell_add(&costs[table_row(totals, row)[column]],
                 table_cell(totals, row, cost) > 0 ? table_cell(totals, row, cost) : 1);
    struct table *lines = sources_wanted_create();
    for (size_t place = places->row_count; --place;) {
        if (!costs[place])
            continue;
        want_location(lines, code,
                      is_stack ? table_cell(places, place, STACKS_LOCATION) : (int64_t)place,
                      costs[place]);
        if (is_stack)
            cell_add(&costs[table_cell(places, place, STACKS_PARENT)], costs[place]);
    }
    free(costs);
    table_fold(lines);
    if (lines->row_count)
        qsort(lines->cells, lines->row_count, lines->column_count * sizeof(int64_t),
              by_falling_cost);
    for (size_t row = 0; row < lines->row_count && row < LINES_A_TABLE; row++)
        table_append(wanted, table_row(lines, row));
    table_destroy(lines);
}

void sources_want(struct table *wanted, const struct code *code, const struct table *totals)
{
    for (size_t i = 0; i < totals->column_count; i++)
        if (totals->columns[i].type == INSTR_STACK || totals->columns[i].type == INSTR_ADDRESS)
            want_column(wanted, code, totals, i);
}

static FILE *open_unchanged(const char *path, int64_t built_unix_ns)
{
    struct stat status;
    if (input_stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_FILE || status.st_mtime > built_unix_ns / 1000000000)
        return NULL;
    return fopen(path, "re");
}

/* The rows from `next` to `end` are one file's, in order. */
static void read_file(struct table *sources, const struct table *wanted, size_t next, size_t end)
{
    int64_t path = table_cell(wanted, next, WANTED_FILE), built = INT64_MAX;
    for (size_t row = next; row < end; row++)
        built = cell_merge(INSTR_MIN, built, table_cell(wanted, row, WANTED_BUILT));
    FILE *file = open_unchanged(string_text(path), built);
    char *text = NULL;
    size_t capacity = 0;
    for (int64_t line = 1; file && next < end && getline(&text, &capacity, file) > 0; line++) {
        text[strcspn(text, "\r\n")] = '\0';
        if (line + CONTEXT >= table_cell(wanted, next, WANTED_LINE))
            table_append(sources, (int64_t[]){path, line, string_id_of(text, LONGEST_LINE)});
        while (next < end && table_cell(wanted, next, WANTED_LINE) + CONTEXT <= line)
            next++;
    }
    free(text);
    if (file)
        fclose(file);
}

struct table *sources_read(struct table *wanted)
{
    struct table *sources = own_table_create(TABLE_SOURCES);
    table_sort(wanted, 2);
    for (size_t first = 0, end = 0; first < wanted->row_count; first = end) {
        while (end < wanted->row_count &&
               table_cell(wanted, end, WANTED_FILE) == table_cell(wanted, first, WANTED_FILE))
            end++;
        read_file(sources, wanted, first, end);
    }
    return sources;
}
