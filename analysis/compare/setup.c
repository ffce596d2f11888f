/* What differs between two runs other than their figures. */
#include "compare/compare.h"
#include "schema/core.h"

#include <string.h>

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
static void compare_builds(json_t *changes, const struct profile_code *old,
                           const struct profile_code *new)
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

static void compare_placement(json_t *changes, struct report *old, struct report *new)
{
    const struct table *before = profile_table(old->profile, TABLE_CORE_PLACEMENT);
    const struct table *after = profile_table(new->profile, TABLE_CORE_PLACEMENT);
    const char *first_old = "", *first_new = "";
    int64_t first = 0, moved = 0;
    struct row was = {before, 0};
    EACH_ROW (now, after) {
        int64_t rank = row_cell(now, "rank");
        while (was.index < table_rows(before) && row_cell(was, "rank") < rank)
            was.index++;
        if (was.index == table_rows(before) || row_cell(was, "rank") != rank ||
            row_cell(was, "cpus") == row_cell(now, "cpus") || moved++ > 0)
            continue;
        first = rank;
        first_old = row_text(was, "cpus");
        first_new = row_text(now, "cpus");
    }
    compare(changes, "cpus",
            memory_format("CPUs of rank %lld%s", (long long)first,
                          moved > 1 ? memory_format(" (and %lld more)", (long long)moved - 1) : ""),
            first_old, first_new);
}

static void compare_hosts(json_t *changes, const struct profile_run *old,
                          const struct profile_run *new)
{
    for (int rank = 0; rank < old->ranks && rank < new->ranks; rank++) {
        const char *before = old->rank[rank].host, *after = new->rank[rank].host;
        if (*before && *after && strcmp(before, after) != 0) {
            compare(changes, "host", memory_format("host of rank %d", rank), before, after);
            return;
        }
    }
}

json_t *diff_setup(struct report *old, struct report *new)
{
    static const char *const facts[][2] = {{"command", "command"}, {"ranks", "ranks"},
                                           {"hosts", "hosts"},     {"mpi_library", "MPI library"},
                                           {"cpu_model", "CPU"},   {"instr_version", "instr"}};
    json_t *changes = json_array(), *before = report_get(old, "run"),
           *after = report_get(new, "run");
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        compare(changes, facts[i][0], facts[i][1], as_text(before, facts[i][0]),
                as_text(after, facts[i][0]));
    if (!isnan(number_at(before, "threads") + number_at(after, "threads")))
        compare(changes, "threads", "threads a rank", as_text(before, "threads"),
                as_text(after, "threads"));
    compare_builds(changes, profile_code(old->profile), profile_code(new->profile));
    compare_hosts(changes, old->run, new->run);
    compare_placement(changes, old, new);
    compare_settings(changes, json_object_get(before, "settings"),
                     json_object_get(after, "settings"));
    return changes;
}
