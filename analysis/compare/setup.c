#include "compare/setup.h"

#include "present/grid.h"
#include "present/names.h"
#include "schema/core.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 120 };

struct setup {
    json_t *run;
    struct profile_module *modules;
    size_t module_count;
    struct place {
        const char *host, *cpus; /* pooled; the second is NULL if unknown */
    } * places;
    size_t rank_count;
};

struct setup *setup_create(struct report *report)
{
    struct setup *self = memory_array(1, sizeof *self);
    const struct profile_code *code = profile_code(report->profile);
    size_t ranks = (size_t)report->run->ranks;
    *self = (struct setup){json_copy(report_get(report, "run")),
                           memory_array(code->module_count, sizeof *self->modules),
                           code->module_count, memory_array(ranks, sizeof *self->places), ranks};
    json_object_del(self->run, "programs"); /* it lists every rank */
    memcpy(self->modules, code->modules, code->module_count * sizeof *self->modules);
    for (size_t rank = 0; rank < ranks; rank++)
        self->places[rank].host = report->run->rank[rank].host;
    EACH_ROW (row, profile_table(report->profile, TABLE_CORE_PLACEMENT))
        if ((uint64_t)row_cell(row, "rank") < ranks)
            self->places[row_cell(row, "rank")].cpus = row_text(row, "cpus");
    return self;
}

void setup_destroy(struct setup *self)
{
    json_decref(self->run);
    free(self->modules);
    free(self->places);
    free(self);
}

static void compare(json_t *changes, const char *kind, const char *what, const char *old,
                    const char *new)
{
    if (strcmp(old, new) != 0)
        json_array_append_new(
            changes, JSON_OBJECT({"kind", json_text(kind)}, {"what", json_text(what)},
                                 {"old", json_text_or_null(old)}, {"new", json_text_or_null(new)}));
}

static const char *as_text(const json_t *run, const char *member)
{
    double number = number_at(run, member);
    return isnan(number) ? text_at(run, member) : memory_format("%.0f", number);
}

static void compare_settings(json_t *changes, json_t *old, json_t *new)
{
    json_t *all = json_copy(old), *value;
    json_object_update(all, new);
    const char *name;
    json_object_foreach (all, name, value)
        if (strcmp(name, "INSTR_OUTPUT") != 0 && strcmp(name, "INSTR_RUN_ID") != 0)
            compare(changes, "setting", name, text_at(old, name), text_at(new, name));
    json_decref(all);
}

/* A run lists only the files that an address fell in, so one that the other lacks says nothing. */
static void compare_builds(json_t *changes, const struct setup *old, const struct setup *new)
{
    for (size_t i = 1; i < new->module_count; i++) {
        const struct profile_module *after = &new->modules[i], *before = NULL;
        for (size_t j = 1; j < old->module_count; j++) {
            const struct profile_module *module = &old->modules[j];
            bool is_same =
                !strcmp(module->name, after->name) || (module->is_program && after->is_program);
            if (is_same && (!before || !strcmp(module->build_id, after->build_id)))
                before = module;
        }
        if (before)
            compare(changes, "build", memory_format("build of %s", after->name), before->build_id,
                    after->build_id);
    }
}

static void compare_placement(json_t *changes, const struct setup *old, const struct setup *new)
{
    size_t first = 0, moved = 0;
    for (size_t rank = 0; rank < old->rank_count && rank < new->rank_count; rank++) {
        const char *before = old->places[rank].cpus, *after = new->places[rank].cpus;
        if (before && after && before != after && moved++ == 0)
            first = rank;
    }
    if (moved)
        compare(changes, "cpus",
                memory_format("CPUs of rank %zu%s", first,
                              moved > 1 ? memory_format(" (and %zu more)", moved - 1) : ""),
                old->places[first].cpus, new->places[first].cpus);
}

static void compare_hosts(json_t *changes, const struct setup *old, const struct setup *new)
{
    for (size_t rank = 0; rank < old->rank_count && rank < new->rank_count; rank++) {
        const char *before = old->places[rank].host, *after = new->places[rank].host;
        if (*before && *after && strcmp(before, after) != 0) {
            compare(changes, "host", memory_format("host of rank %zu", rank), before, after);
            return;
        }
    }
}

json_t *setup_changes(const struct setup *old, const struct setup *new)
{
    static const char *const facts[][2] = {{"command", "command"}, {"ranks", "ranks"},
                                           {"hosts", "hosts"},     {"mpi_library", "MPI library"},
                                           {"cpu_model", "CPU"},   {"instr_version", "instr"}};
    json_t *changes = json_array(), *before = old->run, *after = new->run;
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        compare(changes, facts[i][0], facts[i][1], as_text(before, facts[i][0]),
                as_text(after, facts[i][0]));
    if (!isnan(number_at(before, "threads") + number_at(after, "threads")))
        compare(changes, "threads", "threads a rank", as_text(before, "threads"),
                as_text(after, "threads"));
    compare_builds(changes, old, new);
    compare_hosts(changes, old, new);
    compare_placement(changes, old, new);
    compare_settings(changes, json_object_get(before, "settings"),
                     json_object_get(after, "settings"));
    return changes;
}

const char *setup_value(const json_t *change, const char *side)
{
    const char *value = text_at(change, side);
    bool is_build = strcmp(text_at(change, "kind"), "build") == 0;
    char *shown = is_build ? must_format("%.12s", value) : name_elide(value, LONGEST_VALUE);
    const char *kept = *shown ? string_keep(shown) : "(none)";
    free(shown);
    return kept;
}

void setup_print(const json_t *changes, struct page *page)
{
    if (json_array_size(changes) == 0)
        page_paragraph(page, STYLE_PLAIN, "  ", SETUP_IS_SAME);
    struct grid *grid = grid_create("<|~old|~new");
    EACH_JSON (change, changes) {
        grid_text(grid, text_at(change, "what"));
        grid_text(grid, setup_value(change, "old"));
        grid_text(grid, setup_value(change, "new"));
    }
    grid_print(grid, page);
}
