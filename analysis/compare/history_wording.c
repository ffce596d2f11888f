/* What the text and the page of a trend say alike. People count runs from 1. */
#include "compare/change_points.h"
#include "compare/history.h"

#include <string.h>

static bool is_kind(const json_t *figure, const char *kind)
{
    return strcmp(text_at(figure, "kind"), kind) == 0;
}

const char *history_start(const json_t *run)
{
    const char *started = text_at(run, "started");
    return *started ? memory_format("%.10s %.5s", started, started + strlen("2000-01-01T")) : "n/a";
}

const char *history_headline(const json_t *history)
{
    const json_t *runs = json_object_get(history, "runs");
    size_t count = json_array_size(runs);
    return memory_format("%s run%s, from %s to %s UTC", units_exact((int64_t)count).text,
                         plural((double)count), history_start(json_array_get(runs, 0)),
                         history_start(json_array_get(runs, count - 1)));
}

const char *history_verdict(const json_t *history)
{
    size_t complete = 0, incomplete = 0;
    size_t changes = json_array_size(json_object_get(history, "changes"));
    EACH_JSON (run, json_object_get(history, "runs"))
        ++*(json_is_true(json_object_get(run, "complete")) ? &complete : &incomplete);
    const char *verdict =
        complete < CHANGE_POINTS_FEWEST_VALUES
            ? memory_format("It takes %d complete runs to tell a change from their scatter; "
                            "'instr diff' compares two.",
                            CHANGE_POINTS_FEWEST_VALUES)
        : changes ? memory_format("At %zu run%s, figures changed by more than the runs' scatter.",
                                  changes, plural((double)changes))
                  : "Nothing changed by more than the runs' scatter.";
    return incomplete ? memory_format("%s The figures leave out %zu incomplete run%s.", verdict,
                                      incomplete, plural((double)incomplete))
                      : verdict;
}

const char *history_group_title(const json_t *history, const char *kind)
{
    if (strcmp(kind, "loss") == 0)
        return "Lost time, summed over ranks";
    if (strcmp(kind, "function") != 0)
        return "The whole run";
    return diff_is_by_wall(history) ? "Functions' own wall time, summed over ranks"
                                    : "Functions' own CPU time, summed over ranks";
}

const char *history_change_title(const json_t *history, const json_t *change)
{
    size_t index = (size_t)number_at(change, "run");
    const json_t *runs = json_object_get(history, "runs");
    return memory_format("Run %zu, %s%s", index + 1, history_start(json_array_get(runs, index)),
                         json_is_true(json_object_get(change, "confirmed"))
                             ? ""
                             : " (too few runs on one side to know that it lasts)");
}

const char *history_name(const json_t *figure)
{
    const char *name = text_at(figure, "name");
    if (is_kind(figure, "time") || is_kind(figure, "memory"))
        return is_kind(figure, "time") ? "time" : "peak memory";
    if (!is_kind(figure, "efficiency"))
        return string_keep(name);
    if (strcmp(name, "load_balance") == 0)
        return "load balance";
    return memory_format("%s efficiency", strcmp(name, "openmp") == 0 ? "OpenMP" : name);
}

struct figure history_value(const json_t *figure, double value)
{
    return is_kind(figure, "efficiency") ? units_percent(value)
                                         : units_value(value, text_at(figure, "unit"));
}

const char *history_step(const json_t *figure)
{
    double old = number_at(figure, "old"), new = number_at(figure, "new");
    if (is_kind(figure, "efficiency"))
        return memory_format("%+.1f points", 100 * (new - old));
    return diff_change_text(old, new);
}

bool history_is_worse(const json_t *figure)
{
    return (number_at(figure, "new") > number_at(figure, "old")) != is_kind(figure, "efficiency");
}
