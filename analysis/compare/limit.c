#include "compare/limit.h"

#include "base/text.h"
#include "compare/compare.h"
#include "present/names.h"
#include "store/path.h"

#include <string.h>

static struct verdict not_judged(const char *reason)
{
    return (struct verdict){LIMIT_NOT_JUDGED,
                            memory_format("--fail-above cannot be judged: %s", reason)};
}

/* `subject` and `resource` are such as "eos takes" and "time". */
static struct verdict judge(const struct limit *limit, double old, double new, const char *subject,
                            const char *resource)
{
    if (isnan(old) || isnan(new))
        return not_judged(memory_format("the %s run did not measure that %s",
                                        isnan(old) ? "old" : "new", resource));
    if (old > 0 ? (new - old) / old <= limit->share : new == 0)
        return (struct verdict){LIMIT_KEPT};
    const char *growth =
        old > 0 ? memory_format("%s more %s", units_percent((new - old) / old).text, resource)
                : memory_format("%s where it took none", resource);
    return (struct verdict){LIMIT_EXCEEDED, memory_format("%s %s, which is above the limit of %g%%",
                                                          subject, growth, 100 * limit->share)};
}

static const char *name_of(const json_t *row)
{
    return json_object_get(row, "path") ? string_keep(text_at(row, "path"))
                                        : name_brief_kept(text_at(row, "name"));
}

/* The row of that name or else, if there is only one, that whose name ends so after its scopes or
 * outer regions. NULL, with `reason` set, if there is none. */
static const json_t *find_row(const json_t *rows, const char *kind, const char *name,
                              const char **reason)
{
    bool is_region = strcmp(kind, "region") == 0;
    const char *whole = is_region ? name : name_brief_kept(name);
    const char *end = memory_format("%s%s", is_region ? "/" : "::", whole);
    struct instr_nearest nearest = {.typed = whole};
    const json_t *found = NULL, *rival = NULL;
    EACH_JSON (row, rows) {
        if (strcmp(name_of(row), whole) == 0)
            return row;
        if (path_has_suffix(name_of(row), end))
            *(found ? &rival : &found) = row;
        instr_nearest_offer(&nearest, name_of(row));
    }
    if (rival)
        *reason = memory_format("'%s' may be %s or %s; give the whole name", name, name_of(found),
                                name_of(rival));
    else if (instr_nearest_is_close(&nearest))
        *reason = memory_format("neither run has a %s '%s'; did you mean '%s'?", kind, name,
                                nearest.best);
    else
        *reason = memory_format("neither run has a %s '%s'; --all lists them", kind, name);
    return rival ? NULL : found;
}

static struct verdict judge_row(const struct limit *limit, const json_t *diff)
{
    bool is_region = limit->kind == LIMIT_REGION;
    const char *reason = NULL;
    const json_t *row = find_row(json_object_get(diff, is_region ? "regions" : "functions"),
                                 is_region ? "region" : "function", limit->name, &reason);
    if (!row)
        return not_judged(reason);
    const json_t *times = is_region ? row : json_object_get(diff_by_measure(diff, row), "total");
    double old = number_at(times, "old_s"), new = number_at(times, "new_s");
    bool is_noise = json_is_true(json_object_get(times, "within_noise"));
    /* Else a limit would pass for ever once its subject is renamed. */
    if (new == 0 && old > 0 && !is_noise)
        return not_judged(memory_format("the new run has no time in %s", name_of(row)));
    struct verdict verdict =
        judge(limit, old, new, memory_format("%s takes", name_of(row)), "time");
    if (verdict.outcome == LIMIT_EXCEEDED && is_noise)
        return (struct verdict){
            LIMIT_KEPT, memory_format("%s, but within sampling noise; to tell, run for longer or "
                                      "with a higher INSTR_SAMPLE",
                                      verdict.text)};
    return verdict;
}

static struct verdict judge_figure(const struct limit *limit, const json_t *diff)
{
    const json_t *elapsed = json_object_get(diff, "elapsed");
    const json_t *memory = json_object_get(diff, "peak_memory");
    if (limit->kind == LIMIT_MEMORY)
        return judge(limit, number_at(memory, "old"), number_at(memory, "new"), "the new run takes",
                     "peak memory");
    if (limit->kind != LIMIT_TIME)
        return judge_row(limit, diff);
    if (!(number_at(elapsed, "old_s") > 0))
        return not_judged("the old run measured no time");
    return judge(limit, number_at(elapsed, "old_s"), number_at(elapsed, "new_s"),
                 "the new run takes", "time");
}

static bool is_complete(const json_t *diff, const char *run)
{
    return json_is_true(json_object_get(json_object_get(diff, run), "complete"));
}

/* A run that was cut short looks fast, and must not pass for that. */
struct verdict limit_judge(const struct limit *limit, const json_t *diff)
{
    if (!is_complete(diff, "old"))
        return not_judged("the old run is incomplete");
    struct verdict verdict = judge_figure(limit, diff);
    return verdict.outcome == LIMIT_EXCEEDED || is_complete(diff, "new")
               ? verdict
               : not_judged("the new run is incomplete");
}
