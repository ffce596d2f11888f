#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { DETAILED_ROWS = 40 };

size_t text_limit(const struct text *text, size_t in_overview)
{
    return text->top ? text->top : text->detailed ? DETAILED_ROWS : in_overview;
}

void text_finish_list(struct text *text, struct grid *grid, size_t total, const char *option)
{
    size_t shown = grid_rows(grid);
    grid_print(grid, &text->page);
    if (total > shown)
        page_note(&text->page, "... and %s more (%s)", units_exact((int64_t)(total - shown)).text,
                  text->detailed ? "--all" : option);
}

void text_nothing(struct text *text, const char *title, const char *reason)
{
    if (!text->detailed)
        return;
    page_heading(&text->page, title, NULL);
    page_note(&text->page, "%s", reason);
}

void text_seconds(struct grid *grid, const json_t *row, const char *member)
{
    grid_figure(grid, units_seconds(number_at(row, member)));
}

void text_bytes(struct grid *grid, const json_t *row, const char *member)
{
    double bytes = number_at(row, member);
    grid_figure(grid, bytes == 0 ? (struct figure){""} : units_bytes(bytes));
}

void text_estimate(struct grid *grid, const json_t *row, const char *member)
{
    double seconds = number_at(row, member);
    if (isnan(seconds))
        grid_text(grid, "");
    else
        grid_cell(grid, STYLE_PLAIN, "~%s", units_seconds(seconds).text);
}

void text_waiting(const struct text *text, struct grid *grid, const json_t *row)
{
    bool is_exact = report_waiting_is_exact(text->report) && !isnan(number_at(row, "wait_s"));
    (is_exact ? text_seconds : text_estimate)(grid, row, "wait_s");
}

void text_share(const struct text *text, struct grid *grid, double share, size_t bar_width)
{
    grid_figure(grid, units_percent(share));
    grid_cell(grid, STYLE_ACCENT, "%s", page_bar(&text->page, share, bar_width).text);
}

const char *text_site(const json_t *row)
{
    if (number_at(row, "line") > 0)
        return memory_format("%s:%.0f", name_of_file(text_at(row, "file")), number_at(row, "line"));
    return name_brief_kept(text_at(row, "caller"));
}

void text_path(struct text *text, const json_t *row)
{
    enum { FRAMES_SHOWN = 12 };
    const json_t *path = json_object_get(row, "path"), *lines = json_object_get(row, "lines");
    size_t count = json_array_size(path), shown = 0;
    struct label *labels = memory_array(count, sizeof *labels);
    for (size_t i = 0; i < count; i++)
        labels[i].function = json_string_value(json_array_get(path, count - 1 - i));
    labels_tell_apart(labels, count);
    for (; shown < count && (shown < FRAMES_SHOWN || text->top == SIZE_MAX); shown++) {
        if (strncmp(labels[shown].name, "__libc_start", strlen("__libc_start")) == 0) {
            count = shown;
            break;
        }
        const char *line = json_string_value(json_array_get(lines, count - 1 - shown));
        page_print(&text->page, STYLE_PLAIN, "      from %s", label_text(&labels[shown]));
        page_print(&text->page, STYLE_FAINT, "%s%s", line ? "  " : "", line ? line : "");
        page_end_line(&text->page);
    }
    free(labels);
    if (shown < count)
        page_note(&text->page, "    and %zu more (--all)", count - shown);
}

struct figure text_rank_list(const json_t *ranks)
{
    size_t count = json_array_size(ranks);
    int *numbers = memory_array(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int)json_integer_value(json_array_get(ranks, i));
    struct figure list = units_ranks(numbers, count);
    free(numbers);
    return list;
}

enum style text_function_style(const struct profile_function *function)
{
    return function->kind == PROFILE_MPI      ? STYLE_ACCENT
           : function->kind == PROFILE_MARKER ? STYLE_FAINT
                                              : STYLE_PLAIN;
}

struct measure text_measure(struct text *text)
{
    return text->measure ? *text->measure : measure_default(text->report);
}

bool text_start_code(struct text *text, const char *title, struct measure *measure)
{
    *measure = text_measure(text);
    if (!measure->costs || !measure->samples || measure->costs->total <= 0) {
        text_nothing(text, title, "There are no samples. INSTR_SAMPLE sets how they are taken.");
        return false;
    }
    const char *total = string_keep(units_value((double)measure->costs->total, measure->unit).text);
    int64_t samples = measure->samples->total;
    if (strcmp(measure->column, PROFILE_WALL) == 0 || strcmp(measure->column, PROFILE_BLOCKED) == 0)
        page_heading(&text->page, title, "%s: %s, sampled%s", measure->name, total,
                     text->report->thread == PROFILE_ALL ? "; without idle threads" : "");
    else
        page_heading(&text->page, title, "%s: %s in %s sample%s", measure->name, total,
                     units_exact(samples).text, plural(samples));
    return true;
}

static const struct profile_costs *if_notable(struct text *text, const struct measure *measure,
                                              const char *column)
{
    const struct profile_costs *costs = report_time_costs(text->report, column, PROFILE_ANYWHERE);
    return costs && costs->total > measure->costs->total / 50 ? costs : NULL;
}

struct text_states text_states_of(struct text *text, const struct measure *measure)
{
    bool is_wall = strcmp(measure->column, PROFILE_WALL) == 0;
    bool is_cpu = measure_is_time(measure) && strcmp(measure->column, "weight") == 0;
    return (struct text_states){is_wall || is_cpu ? if_notable(text, measure, "kernel_time") : NULL,
                                is_wall ? if_notable(text, measure, PROFILE_BLOCKED) : NULL};
}

void text_part(struct grid *grid, const struct measure *measure, int64_t part)
{
    double share = ratio_of((double)part, (double)measure->costs->total);
    grid_text(grid, share >= 0.0005 ? units_percent(share).text : "");
}
