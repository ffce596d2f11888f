#include "machine/checks.h"

#include "present/grid.h"
#include "present/json.h"

#include <string.h>

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {
    [VERDICT_OK] = {"ok", STYLE_GOOD},
    [VERDICT_LIMITED] = {"limited", STYLE_WARNING},
    [VERDICT_PROBLEM] = {"problem", STYLE_BAD},
};

void checks_add(json_t *checks, const char *name, enum verdict verdict, const char *finding,
                const char *cure)
{
    json_array_append_new(checks,
                          json_pack("{sssssoso}", "name", name, "status", verdicts[verdict].name,
                                    "finding", json_text(finding), "cure", json_text(cure)));
}

static const char *member(const json_t *checks, size_t index, const char *key)
{
    return json_string_value(json_object_get(json_array_get(checks, index), key));
}

static enum verdict verdict_of(const json_t *checks, size_t index)
{
    enum verdict verdict = VERDICT_OK;
    while (strcmp(verdicts[verdict].name, member(checks, index, "status")) != 0)
        verdict++;
    return verdict;
}

bool checks_have_problem(const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (verdict_of(checks, i) == VERDICT_PROBLEM)
            return true;
    return false;
}

void checks_print(const json_t *checks, FILE *output)
{
    struct page page = page_on(output);
    struct grid *grid = grid_create("<|<|~");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        grid_cell(grid, verdicts[verdict_of(checks, i)].style, "%s", member(checks, i, "status"));
        grid_cell(grid, STYLE_STRONG, "%s", member(checks, i, "name"));
        grid_text(grid, member(checks, i, "finding"));
        if (!member(checks, i, "cure"))
            continue;
        grid_text(grid, "");
        grid_text(grid, "");
        grid_cell(grid, STYLE_ACCENT, "Cure: %s", member(checks, i, "cure"));
    }
    grid_print(grid, &page);
    page_end_line(&page);
    page_paragraph(&page, STYLE_PLAIN, "", "%s",
                   checks_have_problem(checks)
                       ? "A run would give no results until each problem is cured."
                       : "instr can profile here. On a cluster, run this on a compute node too.");
}
