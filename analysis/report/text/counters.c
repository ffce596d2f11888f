/* Counters and their metrics: over the run, by function and by region. */
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS_SHOWN = 5, COLUMNS_SHOWN = 4, REGIONS_SHOWN = 12, DEEPEST_INDENT = 12 };

static struct figure figure_in(const json_t *definition, double value)
{
    const char *unit = text_at(definition, "unit");
    if (!json_object_get(definition, "formula"))
        return units_value(value, unit);
    struct figure figure = units_number(value);
    if (*unit && !isnan(value))
        snprintf(figure.text, sizeof figure.text, "%.16s%s%.40s", units_number(value).text,
                 strcmp(unit, "%") ? " " : "", unit);
    return figure;
}

static void add_figure(struct grid *grid, const json_t *definition, double value, bool is_sampled)
{
    bool is_estimate = is_sampled || json_is_true(json_object_get(definition, "estimated"));
    bool is_partial = json_is_true(json_object_get(definition, "partial"));
    grid_cell(grid, STYLE_PLAIN, "%s%s%s", is_estimate && !isnan(value) ? "~" : "",
              figure_in(definition, value).text, is_partial && !isnan(value) ? " (partial)" : "");
}

static void add_totals(const struct text *text, struct grid *grid, const json_t *definitions)
{
    static const char *const parts[] = {"outside_mpi", "inside_mpi"};
    bool uses_mpi = report_uses_mpi(text->report);
    EACH_JSON (row, definitions) {
        double value = number_at(row, "value");
        if (isnan(value))
            continue;
        grid_cell(grid, json_object_get(row, "formula") ? STYLE_STRONG : STYLE_PLAIN, "%s",
                  text_at(row, "name"));
        add_figure(grid, row, value, false);
        double coverage = number_at(row, "coverage");
        grid_text(grid, coverage < 1 ? units_percent(coverage).text : "");
        for (int i = 0; i < 2; i++) {
            double part = number_at(row, parts[i]);
            grid_text(grid, uses_mpi && !isnan(part)
                                ? memory_format("~%s", figure_in(row, part).text)
                                : "");
        }
        const json_t *spread = json_object_get(row, "spread");
        bool varies = number_at(spread, "ranks") > 1;
        for (const char *const *end = (const char *const[]){"min", "max", NULL}; *end; end++)
            if (varies)
                add_figure(grid, row, number_at(spread, *end), false);
            else
                grid_text(grid, "");
        grid_cell(grid, STYLE_FAINT, "%s",
                  number_at(spread, "max") > number_at(spread, "min")
                      ? memory_format("%.0f", number_at(spread, "max_rank"))
                      : "");
    }
}

static void print_unavailable(struct text *text)
{
    char *names = NULL;
    for (const char *const *section = (const char *const[]){"counters", "metrics", NULL}; *section;
         section++) {
        EACH_JSON (row, report_get(text->report, *section))
            if (isnan(number_at(row, "value")))
                must_append(&names, "%s%s", names ? ", " : "", text_at(row, "name"));
    }
    if (names)
        page_note(&text->page, "Unavailable: %s.", names);
    free(names);
}

static void print_meanings(struct text *text)
{
    char *meanings = NULL;
    EACH_JSON (counter, report_get(text->report, "counters"))
        if (*text_at(counter, "meaning") && !isnan(number_at(counter, "value")))
            must_append(&meanings, "%s%s counts %s", meanings ? "; " : "", text_at(counter, "name"),
                        text_at(counter, "meaning"));
    if (meanings)
        page_note(&text->page, "On this CPU, %s.", meanings);
    free(meanings);
}

static void print_withheld(struct text *text)
{
    char *commands = NULL;
    EACH_JSON (counter, report_get(text->report, "counters"))
        if (*text_at(counter, "next") && number_at(counter, "value") > 0)
            must_append(&commands, "%s%s: %s", commands ? "; for " : "", text_at(counter, "name"),
                        text_at(counter, "next"));
    if (commands)
        page_note(&text->page,
                  "Samples of time cannot tell which functions these belong to. For %s.", commands);
    free(commands);
}

/* The metrics and counters that have a value in any of the rows. Metrics say more, so on the first
 * screen counters are shown only where those are few. */
static json_t *columns_for(struct text *text, const json_t *rows)
{
    json_t *columns = json_array();
    for (const char *const *kind = (const char *const[]){"metrics", "counters", NULL};
         *kind && (text->detailed || json_array_size(columns) < 2); kind++) {
        EACH_JSON (definition, report_get(text->report, *kind)) {
            bool is_used = false;
            EACH_JSON (row, rows)
                is_used |= number_at(json_object_get(row, *kind), text_at(definition, "name")) > 0;
            /* The first column already is the time. */
            bool is_time = strcmp(text_at(definition, "unit"), "ns") == 0;
            if (is_used &&
                (text->detailed || (!is_time && json_array_size(columns) < COLUMNS_SHOWN)))
                json_array_append(columns, definition);
        }
    }
    return columns;
}

static void print_by_row(struct text *text, const char *title, const json_t *rows, const char *name,
                         const char *seconds)
{
    json_t *columns = columns_for(text, rows);
    if (json_array_size(columns) == 0) {
        json_decref(columns);
        return;
    }
    bool is_function = strcmp(name, "name") == 0;
    page_heading(&text->page, title, is_function ? "estimated from samples" : NULL);
    struct grid *grid = grid_create(is_function ? "@function|>self" : "<region|>time");
    EACH_JSON (column, columns)
        grid_column(grid, '>', text_at(column, "name"));
    EACH_JSON (row, rows) {
        if (is_function)
            grid_function(grid, STYLE_PLAIN, "", text_at(row, name));
        else
            grid_text(grid, text_at(row, name));
        grid_text(grid, isnan(number_at(row, seconds))
                            ? ""
                            : units_seconds(number_at(row, seconds)).text);
        EACH_JSON (column, columns) {
            const char *kind = json_object_get(column, "formula") ? "metrics" : "counters";
            add_figure(grid, column, number_at(json_object_get(row, kind), text_at(column, "name")),
                       is_function);
        }
    }
    grid_print(grid, &text->page);
    json_decref(columns);
}

static void print_by_function(struct text *text)
{
    json_t *hottest = json_array();
    EACH_JSON (function, report_get(text->report, "functions"))
        if (json_array_size(hottest) < text_limit(text, FUNCTIONS_SHOWN) &&
            strcmp(text_at(function, "kind"), "marker") != 0 && number_at(function, "self_s") != 0)
            json_array_append(hottest, function);
    print_by_row(text, "Counters by function", hottest, "name", "self_s");
    json_decref(hottest);
}

void text_counters(struct text *text)
{
    if (json_array_size(report_get(text->report, "counters")) == 0) {
        text_nothing(text, "Counters", "No event was counted. INSTR_EVENTS names them.");
        return;
    }
    page_heading(&text->page, "Counters", NULL);
    struct grid *grid =
        grid_create("<|>total|>coverage|>outside MPI|>inside MPI|>rank min|>max|>on");
    add_totals(text, grid, report_get(text->report, "metrics"));
    add_totals(text, grid, report_get(text->report, "counters"));
    grid_print(grid, &text->page);
    print_meanings(text);
    print_unavailable(text);
    print_withheld(text);
    bool has_metrics = false;
    EACH_JSON (metric, report_get(text->report, "metrics"))
        has_metrics |= !isnan(number_at(metric, "outside_mpi"));
    if (has_metrics || text->detailed)
        print_by_function(text);
}

/* ---- Regions ---- */

static void add_region(struct text *text, struct grid *grid, const json_t *region, int depth)
{
    const json_t *efficiency = json_object_get(region, "efficiency");
    double seconds = number_at(region, "time_s"), mpi = number_at(region, "mpi_s");
    double mismatches = number_at(region, "mismatches");
    bool is_parallel = report_rank_count(text->report) > 1;
    text_seconds(grid, region, "time_s");
    grid_figure(grid, units_percent(ratio_of(
                          seconds, number_at(report_get(text->report, "time"), "total_s"))));
    grid_figure(grid, units_count(number_at(region, "calls")));
    grid_text(grid, mpi > 0 ? units_percent(ratio_of(mpi, seconds)).text : "");
    grid_text(grid, is_parallel ? units_percent(number_at(efficiency, "parallel")).text : "");
    grid_text(grid, is_parallel ? units_percent(number_at(efficiency, "load_balance")).text : "");
    double openmp = number_at(efficiency, "openmp");
    grid_text(grid, isnan(openmp) ? "" : memory_format("~%s", units_percent(openmp).text));
    grid_cell(grid, STYLE_PLAIN, "%*s%s", 2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "",
              text_at(region, depth ? "name" : "path"));
    grid_cell(grid, STYLE_WARNING, "%s",
              mismatches > 0 ? memory_format("%s mismatched end%s", units_count(mismatches).text,
                                             plural(mismatches))
                             : "");
}

/* `left` has the regions not yet shown, by path. */
static void add_family(struct text *text, struct grid *grid, json_t *left, const json_t *regions,
                       const json_t *region, int depth)
{
    const char *path = text_at(region, "path");
    if (json_object_del(left, path) != 0)
        return;
    add_region(text, grid, region, depth);
    EACH_JSON (child, depth < INSTR_MAX_REGION_DEPTH ? regions : NULL)
        if (strcmp(text_at(child, "parent"), path) == 0)
            add_family(text, grid, left, regions, child, depth + 1);
}

void text_regions(struct text *text)
{
    const json_t *all = report_get(text->report, "regions");
    if (json_array_size(all) == 0) {
        text_nothing(text, "Regions", "The program marked none. instr_region_begin starts one.");
        return;
    }
    json_t *regions = json_array(), *left = json_object();
    EACH_JSON (region, all) {
        if (json_array_size(regions) == text_limit(text, REGIONS_SHOWN))
            break;
        json_array_append(regions, region);
        json_object_set(left, text_at(region, "path"), region);
    }
    page_heading(&text->page, "Regions", NULL);
    struct grid *grid =
        grid_create(">time|>share|>calls|>in MPI|>efficiency|>balance|>OpenMP|<region|<");
    for (int orphans = 0; orphans < 2; orphans++) {
        EACH_JSON (region, regions)
            if (orphans || !*text_at(region, "parent"))
                add_family(text, grid, left, regions, region, 0);
    }
    text_finish_list(text, grid, json_array_size(all), "--regions");
    print_by_row(text, "Counters by region", regions, "path", "time_s");
    json_decref(left);
    json_decref(regions);
}
