#include "compare/history.h"

#include "compare/change_points.h"
#include "compare/setup.h"
#include "diagnose/groups.h"
#include "present/names.h"
#include "report/wording.h"

#include <stdlib.h>

enum kind { TIME, EFFICIENCY, MEMORY, LOSS, FUNCTION, KIND_COUNT };
enum { KIND, NAME };
enum { FUNCTIONS_SHOWN = 10, FUNCTIONS_TESTED = 50 };

/* The chance of any false alarm: once for the time, and once for all other figures together. */
#define FALSE_ALARMS 0.005

/* Of the run's time, for a loss or a function; of its own level, for the rest. */
#define LEAST_SHARE 0.01

struct reading {
    size_t series;
    double value;
};

struct run {
    int64_t start;
    size_t position; /* among those given */
    json_t *facts;
    const char *paths;
    struct setup *setup;
    bool has[KIND_COUNT]; /* it measured that kind, so one without a reading is 0 */
    double period;
    struct reading *readings;
    size_t reading_count;
};

struct series {
    double sum, largest; /* of its readings */
    size_t place;        /* among those that are tested, from 1; else 0 */
};

struct history {
    enum sample_clock clock;
    struct groups series; /* by kind and name */
    struct run *runs;
    size_t run_count;
};

struct history *history_create(enum sample_clock clock)
{
    struct history *self = memory_array(1, sizeof *self);
    *self = (struct history){clock, GROUPS_OF(struct series, 2)};
    return self;
}

static void run_clear(struct run *run)
{
    json_decref(run->facts);
    setup_destroy(run->setup);
    free(run->readings);
}

void history_destroy(struct history *self)
{
    for (size_t i = 0; i < self->run_count; i++)
        run_clear(&self->runs[i]);
    free(self->runs);
    groups_clear(&self->series);
    free(self);
}

size_t history_run_count(const struct history *self)
{
    return self->run_count;
}

static void note(struct history *self, struct run *run, enum kind kind, const char *name,
                 double value)
{
    if (isnan(value))
        return;
    int64_t key[] = {kind, string_id(name)};
    struct series *series = groups_get(&self->series, key);
    series->sum += value;
    series->largest = fmax(series->largest, value);
    *APPEND(run->readings, run->reading_count) =
        (struct reading){groups_number(&self->series, series), value};
}

static void read_figures(struct history *self, struct run *run, struct report *report)
{
    note(self, run, TIME, "elapsed", report_elapsed(report));
    json_t *efficiencies = report_get(report, "efficiency"), *value;
    const char *name;
    json_object_foreach (efficiencies, name, value)
        note(self, run, EFFICIENCY, name, json_value_or_nan(value));
    note(self, run, MEMORY, "peak_memory", compare_peak_memory(report));

    const struct diagnosis *diagnosis = report_diagnosis(report);
    run->has[LOSS] = diagnosis && !isnan(diagnosis->efficiency.parallel);
    for (size_t i = 0; diagnosis && i < diagnosis->loss_count; i++)
        note(self, run, LOSS, diagnosis->losses[i].kind,
             cell_seconds(diagnosis->losses[i].cost_ns));

    const struct profile_costs *costs = sampled_costs(report, self->clock);
    const struct profile_code *code = profile_code(report->profile);
    run->has[FUNCTION] = costs != NULL;
    run->period = sampled_period(report, self->clock);
    for (size_t i = 1; costs && i < code->function_count; i++)
        if (costs->function_self[i] > 0)
            note(self, run, FUNCTION, name_brief_kept(code->functions[i].name),
                 cell_seconds(costs->function_self[i]));
}

void history_add(struct history *self, struct report *report)
{
    static const char *const facts[] = {"path",  "started",   "complete", "command",
                                        "ranks", "elapsed_s", NULL};
    struct run run = {report->run->start_unix_ns,    self->run_count,      json_object(),
                      wording_of_paths(report->run), setup_create(report), .period = NAN};
    for (const char *const *fact = facts; *fact; fact++)
        json_object_set(run.facts, *fact, json_object_get(report_get(report, "run"), *fact));
    /* One that was cut short looks fast. */
    if (report->run->complete)
        read_figures(self, &run, report);
    if (report_failure(report))
        run_clear(&run);
    else
        *APPEND(self->runs, self->run_count) = run;
}

static int compare_starts(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* A series that is tested, with a value for each run. */
struct column {
    enum kind kind;
    const char *name;
    size_t number;
    double weight;
    double *values;
    struct level *levels;
    size_t level_count;
};

struct columns {
    struct column *all;
    size_t count;
};

static int compare_columns(const void *first, const void *second)
{
    const struct column *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->kind >= LOSS && a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Functions are chosen by their largest time, so that one which has only just grown is tested, and
 * then ordered by their sum. */
static struct columns choose_columns(struct history *self, size_t most_functions)
{
    size_t count = groups_count(&self->series), functions = 0;
    struct columns columns = {memory_array(count, sizeof *columns.all)};
    for (size_t i = 0; i < count; i++) {
        const int64_t *key = groups_key(&self->series, i);
        struct series *series = groups_at(&self->series, i);
        columns.all[i] = (struct column){key[KIND], string_text(key[NAME]), i, series->largest};
        series->place = 0;
    }
    qsort(columns.all, count, sizeof *columns.all, compare_columns);
    for (; columns.count < count && functions < most_functions; columns.count++) {
        struct column *column = &columns.all[columns.count];
        column->weight = ((struct series *)groups_at(&self->series, column->number))->sum;
        functions += column->kind == FUNCTION;
    }
    qsort(columns.all, columns.count, sizeof *columns.all, compare_columns);
    return columns;
}

static void fill_columns(struct history *self, struct columns columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        struct column *column = &columns.all[i];
        ((struct series *)groups_at(&self->series, column->number))->place = i + 1;
        column->values = memory_array(self->run_count, sizeof *column->values);
        for (size_t run = 0; run < self->run_count; run++)
            column->values[run] = self->runs[run].has[column->kind] ? 0 : NAN;
    }
    for (size_t i = 0; i < self->run_count; i++) {
        const struct run *run = &self->runs[i];
        for (size_t j = 0; j < run->reading_count; j++) {
            const struct series *series = groups_at(&self->series, run->readings[j].series);
            double *value = series->place ? &columns.all[series->place - 1].values[i] : NULL;
            if (value)
                *value = fmax(*value, 0) + run->readings[j].value;
        }
    }
}

/* The time comes first. Where it changed, less evidence is asked of the figures that explain it. */
static void find_levels(const struct history *self, struct columns columns)
{
    double least_time = INFINITY, period = 0;
    for (const struct run *run = self->runs; run < self->runs + self->run_count; run++) {
        if (run->reading_count)
            least_time = fmin(least_time,
                              number_at(run->facts, "elapsed_s") * number_at(run->facts, "ranks"));
        period = fmax(period, run->period);
    }
    bool *suspected = memory_array(self->run_count, sizeof *suspected);
    for (struct column *column = columns.all; column < columns.all + columns.count; column++) {
        struct change_test test = {FALSE_ALARMS /
                                       (column->kind == TIME ? 1 : (double)columns.count),
                                   column->kind >= LOSS ? LEAST_SHARE * least_time : 0, LEAST_SHARE,
                                   column->kind == FUNCTION ? period : 0, suspected};
        column->levels =
            change_points_find(column->values, self->run_count, &test, &column->level_count);
        for (size_t i = 1; column->kind == TIME && i < column->level_count; i++)
            suspected[column->levels[i].first] = true;
    }
    free(suspected);
}

static json_t *identity_of(const struct column *column)
{
    static const char *const kinds[KIND_COUNT][2] = {
        {"time", "s"}, {"efficiency", ""}, {"memory", "bytes"}, {"loss", "s"}, {"function", "s"}};
    return JSON_OBJECT({"kind", json_text(kinds[column->kind][0])},
                       {"name", json_text(column->name)},
                       {"unit", json_text(kinds[column->kind][1])});
}

static json_t *series_row(const struct column *column, size_t run_count)
{
    json_t *row = identity_of(column), *values = json_array(), *levels = json_array();
    for (size_t run = 0; run < run_count; run++)
        json_array_append_new(values, json_figure(column->values[run]));
    for (size_t i = 0; i < column->level_count; i++) {
        const struct level *level = &column->levels[i];
        json_array_append_new(levels, JSON_OBJECT({"run", json_cell((int64_t)level->first)},
                                                  {"runs", json_cell((int64_t)level->count)},
                                                  {"value", json_figure(level->value)},
                                                  {"scatter", json_figure(level->scatter)}));
    }
    json_put(row, "values", values);
    json_put(row, "levels", levels);
    return row;
}

/* Those whose level changes at that run; NULL if none does. */
static json_t *figures_changed_at(struct columns columns, size_t run, bool *is_confirmed)
{
    json_t *figures = NULL;
    for (const struct column *column = columns.all; column < columns.all + columns.count; column++)
        for (size_t i = 1; i < column->level_count; i++) {
            const struct level *before = &column->levels[i - 1], *after = before + 1;
            if (after->first != run)
                continue;
            json_t *figure = identity_of(column);
            json_put(figure, "old", json_figure(before->value));
            json_put(figure, "new", json_figure(after->value));
            json_put(figure, "change",
                     json_figure(ratio_of(after->value - before->value, before->value)));
            json_put(figure, "scatter", json_figure(fmax(before->scatter, after->scatter)));
            json_array_append_new(figures = figures ?: json_array(), figure);
            *is_confirmed |= before->count >= CHANGE_POINTS_SHORTEST_LEVEL &&
                             after->count >= CHANGE_POINTS_SHORTEST_LEVEL;
        }
    return figures;
}

static json_t *changes_of(const struct history *self, struct columns columns)
{
    json_t *changes = json_array();
    const struct run *before = NULL; /* the last that was complete */
    for (size_t i = 0; i < self->run_count; i++) {
        const struct run *run = &self->runs[i];
        bool is_confirmed = false;
        json_t *figures = before ? figures_changed_at(columns, i, &is_confirmed) : NULL;
        if (figures)
            json_array_append_new(
                changes,
                JSON_OBJECT({"run", json_cell((int64_t)i)},
                            {"path", json_incref(json_object_get(run->facts, "path"))},
                            {"confirmed", json_boolean(is_confirmed)}, {"figures", figures},
                            {"setup", setup_changes(before->setup, run->setup)},
                            {"next", json_text(memory_format("instr diff %s %s", before->paths,
                                                             run->paths))}));
        before = run->reading_count ? run : before;
    }
    return changes;
}

json_t *history_document(struct history *self, size_t top)
{
    top = top ? top : FUNCTIONS_SHOWN;
    if (self->run_count)
        qsort(self->runs, self->run_count, sizeof *self->runs, compare_starts);
    json_t *runs = json_array(), *series = json_array();
    for (size_t i = 0; i < self->run_count; i++) {
        struct run *run = &self->runs[i];
        json_put(run->facts, "setup", i ? setup_changes(run[-1].setup, run->setup) : json_array());
        json_array_append(runs, run->facts);
    }
    struct columns columns = choose_columns(self, top > FUNCTIONS_TESTED ? top : FUNCTIONS_TESTED);
    fill_columns(self, columns);
    find_levels(self, columns);
    json_t *changes = changes_of(self, columns);
    size_t functions = 0;
    for (struct column *column = columns.all; column < columns.all + columns.count; column++) {
        functions += column->kind == FUNCTION;
        if (functions <= top || column->level_count > 1)
            json_array_append_new(series, series_row(column, self->run_count));
        free(column->values);
        free(column->levels);
    }
    free(columns.all);
    return JSON_OBJECT({"schema", json_integer(DATA_SCHEMA)},
                       {"measure", json_text(self->clock == WALL_CLOCK ? "wall-time" : "cpu-time")},
                       {"runs", runs}, {"series", series}, {"changes", changes});
}
