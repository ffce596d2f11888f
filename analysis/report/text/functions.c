/* Where the samples fell: by function and by source line. */
#include "report/text/code_view.h"

#include "base/error.h"
#include "base/text.h"
#include "diagnose/libraries.h"
#include "report/library_calls.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS_SHOWN = 10, BAR_WIDTH = 8 };

/* The first screen leaves out what is too small to matter. */
#define SMALLEST_SHARE 0.005

static void add_spread(struct grid *grid, const struct spread *spread, const char *unit)
{
    if (spread->ranks < 2) {
        for (int i = 0; i < 3; i++)
            grid_text(grid, "");
        return;
    }
    grid_figure(grid, units_value((double)spread->min, unit));
    grid_figure(grid, units_value((double)spread->max, unit));
    grid_cell(grid, STYLE_FAINT, "%lld", (long long)spread->max_rank);
}

static const char *origin(const struct profile_code *code, const struct profile_function *function)
{
    if (*function->file)
        return name_of_file(function->file);
    return code->modules[function->module].name;
}

/* By their own cost, and then by their totals those that have none. `own` is how many have some. */
static uint32_t *order_functions(const struct code_view *view, size_t *own, size_t *count)
{
    const struct profile_costs *costs = view->measure.costs;
    size_t all = view->code->function_count, total_count;
    uint32_t *order = measure_order(costs->function_self, all, own);
    uint32_t *by_total = measure_order(costs->function_total, all, &total_count);
    *count = *own;
    for (size_t i = 0; view->text->detailed && i < total_count; i++)
        if (costs->function_self[by_total[i]] <= 0)
            order[(*count)++] = by_total[i];
    free(by_total);
    return order;
}

void text_functions(struct text *text)
{
    struct code_view view;
    if (!code_view_open(&view, text, "Hottest functions"))
        return;
    const struct measure *measure = &view.measure;
    const struct profile_costs *costs = measure->costs;
    const struct text_states states = view.states;
    size_t own, count;
    uint32_t *order = order_functions(&view, &own, &count);
    size_t limit = text_limit(text, FUNCTIONS_SHOWN), shown = text->top == SIZE_MAX ? count : own;
    shown = shown < limit ? shown : limit;
    struct spread *spreads = code_view_spreads(&view, order, shown);
    struct named_caller *callers = named_callers(view.code, costs);
    /* The names need the room more. */
    size_t bar_width = text->detailed && (states.kernel || states.blocked) ? 0 : BAR_WIDTH;
    struct grid *grid =
        grid_create(">self|>share|<|>kernel|>blocked|>total|>rank min|>max|>on|@function|<in");
    for (size_t i = 0; i < shown; i++) {
        const struct profile_function *function = &view.code->functions[order[i]];
        double self = (double)costs->function_self[order[i]], share = ratio_of(self, costs->total);
        if (share < SMALLEST_SHARE && !text->detailed && !text->top)
            break;
        grid_figure(grid, units_value(self, measure->unit));
        text_share(text, grid, share, bar_width);
        text_part(grid, measure, states.kernel ? states.kernel->function_self[order[i]] : 0);
        text_part(grid, measure, states.blocked ? states.blocked->function_self[order[i]] : 0);
        grid_figure(grid, units_percent(ratio_of(costs->function_total[order[i]], costs->total)));
        add_spread(grid, &spreads[i], measure->unit);
        struct label label = code_view_label(&view, order[i]);
        label.caller = named_caller_text(view.code, callers[order[i]]);
        grid_label(grid, text_function_style(function), "", label);
        grid_cell(grid, STYLE_FAINT, "%s", text->detailed ? origin(view.code, function) : "");
    }
    text_finish_list(text, grid, count, "--functions");
    free(callers);
    free(spreads);
    free(order);
    code_view_close(&view);
}

static int by_falling_total(const void *left, const void *right)
{
    const struct profile_line *a = left, *b = right;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    return (a->at.line > b->at.line) - (a->at.line < b->at.line);
}

/* Lists those with a cost of their own, or else the program's lines whose cost is mostly that of
 * their callees. */
static void print_lines(struct text *text, const struct measure *measure,
                        const struct profile_line *lines, size_t line_count, bool of_calls)
{
    profile *source = text->report->profile;
    const struct profile_code *code = profile_code(source);
    struct grid *grid = grid_create(">self|>share|>total|<line|@function|<source");
    size_t count = 0;
    for (const struct profile_line *line = lines; line < lines + line_count; line++) {
        const struct profile_function *function = &code->functions[line->at.function];
        bool is_listed =
            of_calls ? line->self < line->total / 2 && is_users(code, function) : line->self > 0;
        if (line->at.line <= 0 || !is_listed || count++ >= text_limit(text, 0))
            continue;
        const char *quoted = profile_source(source, line->at.file, line->at.line);
        grid_text(grid, of_calls ? "" : units_value((double)line->self, measure->unit).text);
        text_part(grid, measure, of_calls ? 0 : line->self);
        grid_figure(grid, units_percent(ratio_of(line->total, measure->costs->total)));
        grid_cell(grid, STYLE_PLAIN, "%s:%d", name_of_file(line->at.file), line->at.line);
        grid_label(grid, STYLE_PLAIN, "", label_of_function(code, line->at.function));
        grid_cell(grid, STYLE_FAINT, "%s", quoted ? quoted + strspn(quoted, " \t") : "");
    }
    if (of_calls && count > 0)
        page_heading(&text->page, "Costliest calls",
                     "the program's lines, with all that they call");
    text_finish_list(text, grid, count, "--lines");
}

void text_lines(struct text *text)
{
    struct measure measure;
    if (!text_start_code(text, "Hottest source lines", &measure))
        return;
    size_t count;
    struct profile_line *lines = profile_lines(text->report->profile, measure.costs, &count);
    print_lines(text, &measure, lines, count, false);
    int64_t located = 0;
    for (size_t i = 0; i < count; i++)
        located += lines[i].at.line > 0 ? lines[i].self : 0;
    double unlocated = ratio_of(measure.costs->total - located, measure.costs->total);
    if (unlocated >= SMALLEST_SHARE)
        page_note(&text->page, "%s is in code with no line information; -g gives it.",
                  units_percent(unlocated).text);
    qsort(lines, count, sizeof *lines, by_falling_total);
    print_lines(text, &measure, lines, count, true);
    free(lines);
}

/* Higher is closer: the whole name, then its last parts, then any part; 0 for no match. */
static int closeness(const char *function, const char *typed)
{
    const char *brief = name_brief_kept(function);
    size_t length = strlen(brief), typed_length = strlen(typed);
    if (!strcmp(function, typed) || !strcmp(brief, typed))
        return 3;
    if (length > typed_length && brief[length - typed_length - 1] == ':' &&
        !strcmp(brief + length - typed_length, typed))
        return 2;
    return strcasestr(strchr(typed, '(') ? function : brief, typed) != NULL;
}

/* Whether the user typed what a list shows: "pow", or "helper [a.c]" for one of several. */
static bool is_shown_as(const struct profile_code *code, uint32_t function, const char *typed)
{
    struct label label = label_of_function(code, function);
    const char *place = strstr(typed, " [");
    if (!place)
        return !strcmp(library_call_name(code, function), typed);
    const char *const places[] = {name_of_file(label.file), label.module, label.file,
                                  memory_format("%s:%d", name_of_file(label.file), label.line)};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (!strcmp(place, memory_format(" [%s]", places[i])))
            return closeness(label.function, string_text(string_id_of(typed, place - typed))) > 1;
    return false;
}

uint32_t text_find_function(struct text *text, const char *name)
{
    const struct profile_code *code = profile_code(text->report->profile);
    const struct profile_costs *costs = text_measure(text).costs;
    size_t count = 0;
    uint32_t *order =
        costs ? measure_order(costs->function_total, code->function_count, &count) : NULL;
    struct instr_nearest nearest = {.typed = name};
    uint32_t best = 0;
    int best_closeness = 0;
    for (size_t i = 0; i < count; i++) {
        const char *function = code->functions[order[i]].name;
        instr_nearest_offer(&nearest, name_brief_kept(function));
        int close = closeness(is_shown_as(code, order[i], name) ? name : function, name);
        if (close > best_closeness) {
            best = order[i];
            best_closeness = close;
        }
    }
    free(order);
    if (!best && instr_nearest_is_close(&nearest))
        instr_fail(INSTR_EUNKNOWN, "no sample is in '%s'; did you mean '%s'?", name, nearest.best);
    else if (!best)
        instr_fail(INSTR_EUNKNOWN, "no sample is in '%s'; --functions lists those with some", name);
    return best;
}
