#include "journal/parsed.h"

#include <stdlib.h>
#include <string.h>

int64_t instr_journal_nanoseconds(const struct instr_parsed_journal *parsed, int64_t ticks)
{
    double ns = (double)ticks * parsed->ns_per_tick;
    return ns > -9e18 && ns < 9e18 ? (int64_t)(ns + (ns < 0 ? -0.5 : 0.5)) : INSTR_NOT_MEASURED;
}

static int compare_keys(const int64_t *a, const int64_t *b, size_t key_count)
{
    for (size_t i = 0; i < key_count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int by_key_then_age(const void *left, const void *right, void *key_count)
{
    const int64_t *a = *(const int64_t *const *)left, *b = *(const int64_t *const *)right;
    int order = compare_keys(a, b, *(size_t *)key_count);
    return order ? order : (a > b) - (a < b);
}

bool instr_journal_keep_last_rows(struct instr_journal_table *table)
{
    size_t width = table->column_count, count = table->row_count, key_count = 0, kept = 0;
    while (key_count < width && table->columns[key_count].merge == INSTR_KEY)
        key_count++;
    const int64_t **rows = malloc(count * sizeof *rows);
    if (!rows)
        return false;
    for (size_t i = 0; i < count; i++)
        rows[i] = table->cells + i * width;
    qsort_r(rows, count, sizeof *rows, by_key_then_age, &key_count);
    for (size_t i = 0; i + 1 < count; i++)
        if (compare_keys(rows[i], rows[i + 1], key_count) != 0)
            rows[kept++] = rows[i];
    rows[kept++] = rows[count - 1];
    int64_t *cells = malloc(kept * width * sizeof *cells);
    if (cells) {
        for (size_t i = 0; i < kept; i++)
            memcpy(cells + i * width, rows[i], width * sizeof *cells);
        free(table->cells);
        table->cells = cells;
        table->row_count = kept;
    }
    free(rows);
    return cells != NULL;
}

static void keep_levels(struct instr_journal_table *table)
{
    size_t width = table->column_count, kept = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        const int64_t *row = table->cells + i * width;
        if (row[width - 1] >= table->kept_level)
            memmove(table->cells + kept++ * width, row, width * sizeof *row);
    }
    table->row_count = kept;
}

static int64_t converted(const struct instr_parsed_journal *parsed, int type, int64_t cell)
{
    if (type == INSTR_STRING) {
        /* The last string is the name of folded rows. */
        int64_t folded = (int64_t)parsed->journal.string_count - 1;
        return cell == INSTR_FOLDED ? folded : cell > 0 && cell < folded ? cell : 0;
    }
    if (cell == INSTR_NOT_MEASURED || cell == INSTR_FOLDED)
        return cell;
    if (type == INSTR_TIMESTAMP)
        return instr_journal_nanoseconds(parsed, (int64_t)((uint64_t)cell - parsed->start_ticks));
    return type == INSTR_DURATION ? instr_journal_nanoseconds(parsed, cell) : cell;
}

bool instr_journal_settle(const struct instr_parsed_journal *parsed,
                          struct instr_journal_table *table)
{
    if (table->flags & INSTR_LOG_TABLE)
        keep_levels(table);
    else if (table->row_count && !instr_journal_keep_last_rows(table))
        return false;
    int64_t *cell = table->cells;
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t column = 0; column < table->column_count; column++, cell++)
            *cell = converted(parsed, table->columns[column].type, *cell);
    return true;
}
