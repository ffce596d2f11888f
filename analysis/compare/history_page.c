/* A trend as one HTML file, with its plots as inline SVG. */
#include "compare/history.h"
#include "compare/setup.h"
#include "present/escape.h"

#include <stdlib.h>
#include <string.h>

/* The report's theme and history.css, as a list of bytes that the build makes. */
static const unsigned char style[] = {
#include "compare/history_style.bytes"
    0};

/* With more runs, the points are small, and only those of the time say which run they are. */
enum { MOST_LARGE_POINTS = 100 };

static void write_text(FILE *output, const char *text)
{
    char *safe = escape_terminal(text);
    for (const char *at = safe; *at; at++)
        strchr("<>&\"'", *at) ? fprintf(output, "&#%d;", *at) : fputc(*at, output);
    free(safe);
}

/* `tag` may have attributes. */
static void write_element(FILE *output, const char *tag, const char *text)
{
    fprintf(output, "<%s>", tag);
    write_text(output, text);
    fprintf(output, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static void write_number(FILE *output, struct figure figure)
{
    write_element(output, "td class=number", figure.text);
}

/* Places are percentages, so that a plot takes any width and its text keeps its size. */
struct plot {
    FILE *output;
    const json_t *series, *runs;
    double low, high, tick;
};

static double x_of(const struct plot *plot, double run)
{
    return 100 * (run + 0.5) / (double)json_array_size(plot->runs);
}

static double y_of(const struct plot *plot, double value)
{
    return 100 * fmin(fmax((plot->high - value) / (plot->high - plot->low), 0), 1);
}

/* The least of 1, 2 and 5 times a power of ten that is no less. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value))), leading = value / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/* At least a tenth of the value is shown, so that a trifle does not fill the plot. */
static void choose_range(struct plot *plot)
{
    double low = INFINITY, high = 0;
    EACH_JSON (value, json_object_get(plot->series, "values")) {
        low = fmin(low, json_value_or_nan(value));
        high = fmax(high, json_value_or_nan(value));
    }
    low = fmin(low, 0.9 * high);
    bool is_bytes = strcmp(text_at(plot->series, "unit"), "bytes") == 0;
    double least = high > 0 ? (high - low) / 3 : 1;
    plot->tick = is_bytes ? exp2(ceil(log2(least))) : round_up(least);
    plot->low = plot->tick * floor(low / plot->tick);
    plot->high = fmax(plot->tick * ceil(high / plot->tick), plot->low + plot->tick);
}

static void write_axes(const struct plot *plot, bool is_wide)
{
    for (long i = 0; i <= lround((plot->high - plot->low) / plot->tick); i++) {
        double value = plot->low + (double)i * plot->tick, y = y_of(plot, value);
        fprintf(plot->output, "<line class=rule x2=100%% y1=%.2f%% y2=%.2f%% />", y, y);
        write_element(plot->output, memory_format("text x=-6 y=%.2f%% dy=4 text-anchor=end", y),
                      history_value(plot->series, value).text);
    }
    size_t last = json_array_size(plot->runs) - 1;
    for (size_t end = 0; end < (last ? 2 : 1); end++)
        write_element(
            plot->output, end ? "text x=100% y=100% dy=17 text-anchor=end" : "text y=100% dy=17",
            memory_format("run %zu%s%s", end * last + 1, is_wide ? ", " : "",
                          is_wide ? history_start(json_array_get(plot->runs, end * last)) : ""));
}

static void write_levels(const struct plot *plot)
{
    const json_t *levels = json_object_get(plot->series, "levels");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i), *next = json_array_get(levels, i + 1);
        double run = number_at(level, "run"), value = number_at(level, "value");
        double left = x_of(plot, run - 0.5), y = y_of(plot, value);
        double right = next ? x_of(plot, number_at(next, "run") - 0.5) : 100;
        double band = 2 * fmax(number_at(level, "scatter"), 0), top = y_of(plot, value + band);
        fprintf(plot->output,
                "<rect class=band x=%.2f%% y=%.2f%% width=%.2f%% height=%.2f%% />"
                "<line class=level x1=%.2f%% x2=%.2f%% y1=%.2f%% y2=%.2f%% />",
                left, top, right - left, y_of(plot, value - band) - top, left, right, y, y);
        if (i)
            fprintf(plot->output,
                    "<a href=#run-%.0f><line x1=%.2f%% x2=%.2f%% y2=100%% />"
                    "<text x=%.2f%% y=-4 text-anchor=middle>%.0f</text></a>",
                    run + 1, left, left, left, run + 1);
    }
}

static void write_points(const struct plot *plot, bool is_wide)
{
    size_t count = json_array_size(plot->runs);
    bool are_few = count <= MOST_LARGE_POINTS;
    for (size_t i = 0; i < count; i++) {
        double value =
            json_value_or_nan(json_array_get(json_object_get(plot->series, "values"), i));
        if (isnan(value))
            continue;
        fprintf(plot->output, "<circle cx=%.2f%% cy=%.1f%% r=%s>", x_of(plot, (double)i),
                y_of(plot, value),
                are_few   ? "3"
                : is_wide ? "2"
                          : "1");
        const json_t *run = json_array_get(plot->runs, i);
        if (are_few || is_wide)
            write_element(plot->output, "title",
                          memory_format("%s in run %zu, %s, %s",
                                        history_value(plot->series, value).text, i + 1,
                                        history_start(run), text_at(run, "path")));
        fputs("</circle>", plot->output);
    }
}

static void write_plot(FILE *output, const json_t *history, const json_t *series, bool is_wide)
{
    struct plot plot = {output, series, json_object_get(history, "runs")};
    choose_range(&plot);
    fprintf(output, "<figure%s><figcaption title=\"", is_wide ? " class=wide" : "");
    write_text(output, history_name(series));
    fputs("\">", output);
    write_text(output, history_name(series));
    fputs("</figcaption><svg>", output);
    write_axes(&plot, is_wide);
    write_points(&plot, is_wide);
    write_levels(&plot);
    fputs("</svg></figure>\n", output);
}

static void write_setup(FILE *output, const json_t *changes)
{
    if (json_array_size(changes) == 0) {
        write_element(output, "p", SETUP_IS_SAME);
        return;
    }
    fputs("<table><tr><th>set-up<th>before<th>after", output);
    EACH_JSON (change, changes) {
        fputs("<tr>", output);
        write_element(output, "td", text_at(change, "what"));
        write_element(output, "td", setup_value(change, "old"));
        write_element(output, "td", setup_value(change, "new"));
    }
    fputs("</table>", output);
}

static void write_change(FILE *output, const json_t *history, const json_t *change)
{
    fprintf(output, "<div class=card id=run-%.0f>", number_at(change, "run") + 1);
    write_element(output, "h3", history_change_title(history, change));
    fputs("<div class=sides><table><tr><th>figure<th class=number>before<th class=number>after"
          "<th class=number>change<th class=number>scatter",
          output);
    EACH_JSON (figure, json_object_get(change, "figures")) {
        const char *kind = text_at(figure, "kind");
        fputs("<tr><td>", output);
        write_text(output, history_name(figure));
        if (strcmp(kind, "loss") == 0 || strcmp(kind, "function") == 0)
            fprintf(output, " <small>%s</small>", kind);
        write_number(output, history_value(figure, number_at(figure, "old")));
        write_number(output, history_value(figure, number_at(figure, "new")));
        write_element(output,
                      history_is_worse(figure) ? "td class=\"number worse\"" : "td class=number",
                      history_step(figure));
        write_number(output, history_value(figure, number_at(figure, "scatter")));
    }
    fputs("</table>", output);
    write_setup(output, json_object_get(change, "setup"));
    fputs("</div><p>Next: ", output);
    write_element(output, "code", text_at(change, "next"));
    fputs("</p></div>\n", output);
}

static void write_runs(FILE *output, const json_t *runs)
{
    fputs("<details><summary>Runs</summary><div class=card><table><tr><th class=number>run"
          "<th>started (UTC)<th class=number>ranks<th class=number>time<th>path"
          "<th>changed since the run before\n",
          output);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        fprintf(output, "<tr><td class=number>%zu", i + 1);
        write_element(output, "td", history_start(run));
        write_number(output, units_count(number_at(run, "ranks")));
        if (json_is_true(json_object_get(run, "complete")))
            write_number(output, units_seconds(number_at(run, "elapsed_s")));
        else
            write_element(output, "td class=worse", "incomplete");
        write_element(output, "td", text_at(run, "path"));
        fputs("<td>", output);
        const char *separator = "";
        EACH_JSON (change, json_object_get(run, "setup")) {
            fputs(separator, output);
            write_text(output, text_at(change, "what"));
            separator = ", ";
        }
        fputc('\n', output);
    }
    fputs("</table></div></details>\n", output);
}

void history_write_page(const json_t *history, FILE *output)
{
    fprintf(output,
            "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
            "<link rel=icon href=\"data:,\">\n<title>instr trend</title>\n<style>\n%s</style>\n"
            "<script>document.documentElement.classList.toggle(\"dark\", "
            "matchMedia(\"(prefers-color-scheme: dark)\").matches)</script>\n",
            (const char *)style);
    write_element(output, "h1", history_headline(history));
    write_element(output, "p", history_verdict(history));
    fputs("<p><small>A point is a run. A line is the median between changes, and its band reaches "
          "twice the scatter either way.</small></p>\n",
          output);
    const json_t *all = json_object_get(history, "series");
    const json_t *changes = json_object_get(history, "changes");
    if (json_array_size(all))
        write_plot(output, history, json_array_get(all, 0), true);
    if (json_array_size(changes))
        write_element(output, "h2", "Changes");
    EACH_JSON (change, changes)
        write_change(output, history, change);
    const char *title = NULL;
    for (size_t i = 1; i < json_array_size(all); i++) {
        const json_t *series = json_array_get(all, i);
        const char *its_title = history_group_title(history, text_at(series, "kind"));
        if (!title || strcmp(its_title, title) != 0) {
            fputs(title ? "</div>\n" : "", output);
            write_element(output, "h2", title = its_title);
            fputs("<div class=plots>\n", output);
        }
        write_plot(output, history, series, false);
    }
    fputs(title ? "</div>\n" : "", output);
    write_runs(output, json_object_get(history, "runs"));
    fputs("</html>\n", output);
}
