/* An aligned table on a page, no wider than the page.
 *
 *     struct grid *grid = grid_create(">calls|<name|~description");
 *     grid_figure(grid, units_count(calls));
 *     grid_cell(grid, STYLE_STRONG, "%s", name);
 *     grid_text(grid, description);
 *     grid_print(grid, &page);
 *
 * Cells fill the rows from left to right, and are escaped. A column with no text in any row is left
 * out, and so is the line of headings if all are empty. */
#ifndef INSTR_PRESENT_GRID_H
#define INSTR_PRESENT_GRID_H

#include "present/labels.h"
#include "present/page.h"

struct grid;

/* `columns` is a list of headings split by '|', or "" for none yet. Each starts with its kind:
 *   >  right-aligned, never cut        <  left-aligned, cut in the middle if need be
 *   ~  left-aligned, wrapped           @  a function's name, shortened as C++ if need be */
struct grid *grid_create(const char *columns);

/* Adds a column of that kind, before the first cell. */
void grid_column(struct grid *grid, char kind, const char *heading);

void grid_cell(struct grid *grid, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void grid_text(struct grid *grid, const char *text);

/* Faint if it is "n/a". */
void grid_figure(struct grid *grid, struct figure figure);

/* A function's brief name after a faint `lead`, such as a tree's branches, that is never cut.
 * Different functions in a column never read alike. The second also tells namesakes apart. */
void grid_function(struct grid *grid, enum style style, const char *lead, const char *function);
void grid_label(struct grid *grid, enum style style, const char *lead, struct label label);

size_t grid_rows(const struct grid *grid);

/* Prints it, indented by two, and destroys it. With no rows it prints nothing. Columns that cannot
 * be made to fit are printed below, beside a repeat of the one that names the rows. */
void grid_print(struct grid *grid, struct page *page);

#endif
