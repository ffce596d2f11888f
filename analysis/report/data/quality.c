/* Everything that a reader should know before trusting a figure. */
#include "report/data/data.h"
#include "report/measure.h"
#include "schema/core.h"
#include "schema/sampler.h"
#include "trace/find.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_SAMPLES = 100 };

struct notes {
    struct report *report;
    json_t *rows;
};

__attribute__((format(printf, 5, 6))) static void note(struct notes *notes, const char *kind,
                                                       const char *subject, int64_t count,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(
        notes->rows, JSON_OBJECT({"kind", json_text(kind)}, {"subject", json_text_or_null(subject)},
                                 {"count", json_cell(count)}, {"text", json_text(text)}));
    free(text);
}

static void note_problems(struct notes *notes)
{
    EACH_ROW (row, profile_table(notes->report->profile, "profile/problems")) {
        bool is_file = strcmp(row_text(row, "kind"), "file") == 0;
        note(notes, is_file ? "unreadable_file" : "unresolved_binary", row_text(row, "subject"),
             INSTR_NOT_MEASURED, "%s: %s", row_text(row, "subject"), row_text(row, "reason"));
    }
}

static void note_stripped(struct notes *notes)
{
    size_t count;
    const char *names = data_stripped_modules(notes->report, &count);
    if (count > 0)
        note(notes, "stripped_binary", names, (int64_t)count,
             "%s %s stripped, so only exported functions have names. For the rest, install the "
             "debug package, give an unstripped copy or a debug file to --binaries, or set "
             "DEBUGINFOD_URLS, and read the run's folder again. Or rebuild with -g.",
             names, count == 1 ? "is" : "are");
}

static void note_ranks(struct notes *notes)
{
    const struct profile_run *run = notes->report->run;
    int64_t torn = 0, paused = 0, wall = 0;
    for (int rank = 0; rank < run->ranks; rank++) {
        if (!report_shows(notes->report, rank, PROFILE_ALL))
            continue;
        torn += run->rank[rank].torn;
        cell_add(&paused, run->rank[rank].paused);
        cell_add(&wall, run->rank[rank].wall);
    }
    if (torn > 0 && !run->running)
        note(notes, "torn_journal", NULL, torn,
             "The last flush of %s rank%s was cut short, and is left out.", units_exact(torn).text,
             plural(torn));
    if (paused > 0)
        note(notes, "paused", NULL, INSTR_NOT_MEASURED,
             "Measuring was paused for %s of the run; the figures cover the rest.",
             units_percent(ratio_of(paused, wall)).text);
}

static int64_t samples_under(const struct profile_code *code, const struct profile_costs *samples,
                             const char *marker)
{
    for (size_t i = 1; i < code->function_count; i++)
        if (code->functions[i].kind == PROFILE_MARKER && !strcmp(code->functions[i].name, marker))
            return samples->function_total[i];
    return 0;
}

static void note_stacks(struct notes *notes, const struct measure *event)
{
    static const struct {
        const char *marker, *kind, *fate;
    } markers[] = {
        {MARKER_INCOMPLETE, "incomplete_stacks", "lack their outer callers"},
        {MARKER_FOLDED, "folded_stacks", "are on call paths for which there was no room"},
        {MARKER_UNKNOWN, "unknown_code", "pass through code outside every loaded file"},
    };
    const struct profile_code *code = profile_code(notes->report->profile);
    int64_t all = event->samples->total;
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++) {
        int64_t count = samples_under(code, event->samples, markers[i].marker);
        if (count > 0)
            note(notes, markers[i].kind, event->name, count,
                 "%s of %s %s samples (%s) %s; they are under %s.", units_exact(count).text,
                 units_exact(all).text, event->name, units_percent(ratio_of(count, all)).text,
                 markers[i].fate, markers[i].marker);
    }
    if (all < FEW_SAMPLES && measure_is_time(event))
        note(
            notes, "few_samples", event->name, all,
            "%s sample%s too few to tell the functions' shares. Run longer, or raise INSTR_SAMPLE.",
            units_exact(all).text, all == 1 ? " is" : "s are");
}

static int64_t sum_over_ranks(const struct summary *summary, struct row row, const char *column)
{
    const struct spread *spread = report_spread(summary, row, column);
    return spread ? spread->sum : INSTR_NOT_MEASURED;
}

static void note_sampling(struct notes *notes)
{
    const struct summary *events = report_summary(notes->report, TABLE_SAMPLER_EVENTS);
    if (!events || table_rows(events->totals) == 0)
        note(notes, "unavailable_sampling", NULL, INSTR_NOT_MEASURED,
             "Sampling was off, so there are no functions, call paths or source lines.");
    EACH_ROW (row, events ? events->totals : NULL) {
        const char *name = row_text(row, "event"), *reason = row_text(row, "reason");
        struct measure event = measure_named(notes->report, name);
        int64_t lost = sum_over_ranks(events, row, "lost");
        if (row_cell(row, "available") == 0)
            note(notes, "unavailable_sampling", name, INSTR_NOT_MEASURED, "%s was not sampled: %s",
                 name, reason);
        else if (strcmp(row_text(row, "source"), "timer") == 0)
            note(notes, "timer_sampling", name, INSTR_NOT_MEASURED,
                 "%s was sampled by a timer, which fires at most once a kernel tick%s%s", name,
                 *reason ? ": " : ".", reason);
        else if (*reason && strcmp(row_text(row, "source"), "tick") == 0)
            note(notes, "timer_sampling", name, INSTR_NOT_MEASURED,
                 "%s was sampled on the kernel's tick alone, which can mislead in a program that "
                 "is paced by a clock: %s",
                 name, reason);
        if (lost > 0)
            note(notes, "lost_samples", name, lost, "%s %s sample%s lost.", units_exact(lost).text,
                 name, lost == 1 ? " was" : "s were");
        if (event.samples && !event.is_counter)
            note_stacks(notes, &event);
    }
}

static void note_pathless_time(struct notes *notes)
{
    const char *kernel = profile_kernel_reason(notes->report->profile);
    const char *blocked = profile_blocked_reason(notes->report->profile);
    const json_t *time = report_get(notes->report, "time");
    if (*kernel)
        note(notes, "pathless_time", "kernel", INSTR_NOT_MEASURED,
             "Time in the kernel has no callers, and is under " MARKER_KERNEL ": %s.", kernel);
    if (*blocked)
        note(notes, "pathless_time", "blocked", INSTR_NOT_MEASURED,
             "Blocked time has no callers, so code is shown by CPU time only: %s.", blocked);
    if (number_at(time, "bypassed_mpi_s") > 0)
        note(notes, "bypassed_mpi", NULL, INSTR_NOT_MEASURED,
             "Samples show about %s in MPI calls that went past instr; no list of calls has them.",
             units_seconds(number_at(time, "bypassed_mpi_s")).text);
}

/* A reason with the event's own name taken out, so that it reads the same for others. */
static const char *general_reason(const json_t *counter)
{
    const char *reason = text_at(counter, "reason");
    const char *mention = memory_format(" for %s", text_at(counter, "name"));
    const char *at = strstr(reason, mention);
    return at ? memory_format("%.*s for it%s", (int)(at - reason), reason, at + strlen(mention))
              : reason;
}

/* One note for all the events that share a reason: without a PMU, most do. */
static void note_unavailable_counters(struct notes *notes)
{
    json_t *by_reason = json_object(), *names;
    EACH_JSON (counter, report_get(notes->report, "counters")) {
        const char *reason = general_reason(counter), *before = text_at(by_reason, reason);
        if (isnan(number_at(counter, "value")))
            json_put(by_reason, reason,
                     json_sprintf("%s%s%s", before, *before ? ", " : "", text_at(counter, "name")));
    }
    const char *reason;
    json_object_foreach (by_reason, reason, names)
        note(notes, "unavailable_event", json_string_value(names), INSTR_NOT_MEASURED,
             "%s%s is unavailable: %s.", strstr(json_string_value(names), ", ") ? "Each of " : "",
             json_string_value(names), reason);
    json_decref(by_reason);
}

static void note_counters(struct notes *notes)
{
    note_unavailable_counters(notes);
    int shown = report_rank_count(notes->report);
    EACH_JSON (counter, report_get(notes->report, "counters")) {
        const char *name = text_at(counter, "name");
        double ranks = number_at(json_object_get(counter, "spread"), "ranks");
        double coverage = number_at(counter, "coverage"), left_out = number_at(counter, "left_out");
        if (json_is_true(json_object_get(counter, "estimated")))
            note(notes, "estimated_event", name, INSTR_NOT_MEASURED,
                 "%s is an estimate: it was counted for %s of the CPU time, as it took turns with "
                 "other events, or as threads were too short to count each.",
                 name, isnan(coverage) ? "part" : units_percent(coverage).text);
        if (json_is_true(json_object_get(counter, "partial")) && left_out > 0)
            note(notes, "partial_event", name, INSTR_NOT_MEASURED,
                 "%s is a partial sum: it leaves out %s of the CPU time, in which it had no "
                 "counter. So do its regions and metrics.",
                 name, units_percent(left_out).text);
        if (ranks < shown && strcmp(text_at(counter, "scope"), "node") != 0)
            note(notes, "partial_event", name, (int64_t)ranks,
                 "%s was counted on only %.0f of %d ranks; so are the metrics that use it.", name,
                 ranks, shown);
    }
}

static void note_mpi(struct notes *notes)
{
    if (report_uses_mpi(notes->report) && !report_has_mpi_calls(notes->report))
        note(notes, "unrecorded_mpi", NULL, INSTR_NOT_MEASURED,
             "The mpi plugin was off, so there are no MPI calls, traffic or open calls to list.");
    const struct diagnosis *diagnosis =
        trace_was_taken(notes->report->profile) ? report_diagnosis(notes->report) : NULL;
    if (diagnosis && diagnosis->trace_problem && report_uses_mpi(notes->report))
        note(notes, "unused_trace", NULL, INSTR_NOT_MEASURED,
             "The account does not rest on the trace, and is no more exact than without one: %s.",
             diagnosis->trace_problem);
}

static void note_plugins_and_warnings(struct notes *notes)
{
    struct keyset seen = {.width = 2};
    EACH_ROW (row, profile_table(notes->report->profile, TABLE_CORE_PLUGINS)) {
        int64_t key[] = {row_cell(row, "name"), row_cell(row, "reason")};
        if (strcmp(row_text(row, "state"), "failed") != 0 || keyset_find(&seen, key) >= 0 ||
            !report_shows(notes->report, row_cell(row, "rank"), PROFILE_ALL))
            continue;
        keyset_add(&seen, key);
        note(notes, "failed_plugin", string_text(key[0]), INSTR_NOT_MEASURED,
             "Plugin %s did not run: %s", string_text(key[0]), string_text(key[1]));
    }
    keyset_clear(&seen);
    EACH_ROW (row, report_totals(notes->report, TABLE_CORE_WARNINGS))
        note(notes, "warning", NULL, row_cell(row, "count"), "%s", row_text(row, "text"));
}

static void note_tables(struct notes *notes)
{
    for (const char *const *name = profile_table_names(notes->report->profile); *name; name++) {
        const struct table *schema = profile_schema(notes->report->profile, *name);
        if (!schema)
            continue;
        bool is_log = schema->flags & INSTR_LOG_TABLE;
        if (schema->lost > 0 && is_log && strcmp(*name, TABLE_CORE_REGION_EVENTS) != 0)
            note(notes, "dropped_rows", *name, schema->lost, "%s had no room for %s rows.", *name,
                 units_exact(schema->lost).text);
        else if (schema->lost > 0 && !is_log)
            note(notes, "folded_rows", *name, schema->lost,
                 "%s was full: %s updates went to its " STRING_FOLDED " rows. Totals stay exact.",
                 *name, units_exact(schema->lost).text);
        if (is_log && schema->kept_level > 0 && data_is_plugin_table(*name))
            note(notes, "thinned_log", *name, INSTR_NOT_MEASURED, "%s keeps one row in %s.", *name,
                 units_count(ldexp(1, schema->kept_level)).text);
    }
}

static void note_regions(struct notes *notes)
{
    EACH_ROW (row, report_totals(notes->report, TABLE_CORE_REGIONS)) {
        int64_t count = row_cell(row, "mismatches");
        if (count > 0)
            note(notes, "mismatched_region", row_text(row, "path"), count,
                 "Region '%s' had %s mismatched end%s; check that its begins and ends pair up.",
                 row_text(row, "path"), units_exact(count).text, plural(count));
    }
}

json_t *data_quality(struct report *report)
{
    struct notes notes = {report, json_array()};
    note_problems(&notes);
    note_stripped(&notes);
    note_ranks(&notes);
    note_sampling(&notes);
    note_pathless_time(&notes);
    note_mpi(&notes);
    note_counters(&notes);
    note_regions(&notes);
    note_tables(&notes);
    note_plugins_and_warnings(&notes);
    return notes.rows;
}
