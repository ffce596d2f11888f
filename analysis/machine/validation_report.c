#include "machine/validation_report.h"

#include "machine/validation.h"
#include "present/grid.h"
#include "present/json.h"
#include "store/memory.h"

#include <string.h>

json_t *validation_take(void)
{
    json_t *rows = json_array();
    struct validation test;
    for (int i = 0; validation_run(i, &test); i++)
        json_array_append_new(
            rows, JSON_OBJECT(
                      {"event", json_text(test.event)}, {"kernel", json_text(test.kernel)},
                      {"threshold", test.threshold ? json_integer(test.threshold) : json_null()},
                      {"status", json_text(test.status)}, {"measured", json_cell(test.measured)},
                      {"expected", json_cell(test.expected)}, {"least", json_cell(test.least)},
                      {"most", json_cell(test.most)}, {"reason", json_text_or_null(test.reason)}));
    return rows;
}

static bool is(const json_t *row, const char *status)
{
    return strcmp(text_at(row, "status"), status) == 0;
}

static int count_of(const json_t *rows, const char *status)
{
    int count = 0;
    EACH_JSON (row, rows)
        count += is(row, status);
    return count;
}

bool validation_passes(const json_t *rows)
{
    return count_of(rows, "ok") > 0 && count_of(rows, "wrong") == 0;
}

static struct figure exact_at(const json_t *row, const char *key)
{
    return units_exact(json_integer_value(json_object_get(row, key)));
}

static const char *name_of(const json_t *row)
{
    return number_at(row, "threshold") > 0
               ? memory_format("%s@%.0f", text_at(row, "event"), number_at(row, "threshold"))
               : text_at(row, "event");
}

static void add_row(struct grid *grid, const json_t *row)
{
    double expected = number_at(row, "expected");
    grid_cell(grid, is(row, "ok") ? STYLE_GOOD : STYLE_BAD, "%s", text_at(row, "status"));
    grid_cell(grid, STYLE_STRONG, "%s", name_of(row));
    grid_figure(grid, exact_at(row, "measured"));
    grid_figure(grid, exact_at(row, "expected"));
    grid_cell(grid, STYLE_FAINT, "%s",
              number_at(row, "least") >= number_at(row, "most")
                  ? "exact"
                  : memory_format("%.0f-%.0f%%", 100 * number_at(row, "least") / expected,
                                  100 * number_at(row, "most") / expected));
    grid_text(grid, text_at(row, "kernel"));
}

static void print_unavailable(const json_t *rows, struct page *page)
{
    const char *names = "", *last = "";
    EACH_JSON (row, rows)
        if (is(row, "unavailable") && strcmp(last, name_of(row)) != 0)
            names = memory_format("%s%s%s", names, *names ? ", " : "", last = name_of(row));
    if (*names)
        page_note(page, "Unavailable, so not tested: %s. `instr events NAME` says why.", names);
}

void validation_print(const json_t *rows, FILE *output)
{
    struct page page = page_on(output);
    struct grid *grid = grid_create("<|<event|>measured|>expected|>allowed|~kernel");
    EACH_JSON (row, rows)
        if (!is(row, "unavailable"))
            add_row(grid, row);
    grid_print(grid, &page);
    int right = count_of(rows, "ok"), wrong = count_of(rows, "wrong");
    if (right + wrong)
        page_note(&page, "EVENT@N counts the overflows at a threshold of N.");
    print_unavailable(rows, &page);
    page_end_line(&page);
    if (wrong)
        page_paragraph(&page, STYLE_PLAIN, "",
                       "%d of %d tests went wrong. Do not rely on those events here; INSTR_METRICS "
                       "can redefine a preset.",
                       wrong, right + wrong);
    else if (right)
        page_paragraph(&page, STYLE_PLAIN, "", "The %d tests that can run here pass.", right);
    else
        page_paragraph(&page, STYLE_PLAIN, "", "No event opens; `instr doctor` gives the cure.");
}
