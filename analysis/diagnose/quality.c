/* Findings about how the run ended, and about what its profile lacks. */
#include "diagnose/hang.h"
#include "diagnose/study.h"
#include "present/units.h"
#include "store/memory.h"

#include <string.h>

/* The part of the samples that a fault must touch before it can mislead. */
static const double SAMPLES_THAT_MATTER = 0.1;
enum { ENOUGH_SAMPLES = 50 };

int find_deadlocks(struct study *study)
{
    struct hang *hang;
    int error = hang_find(study->profile, &hang);
    if (error < 0)
        return error;
    for (size_t i = 0; i < hang->cause_count; i++) {
        const struct hang_cause *cause = &hang->causes[i];
        struct finding finding = {
            .kind = "deadlock",
            .text = string_keep(cause->text),
            .cost_ns = cause->waited_ns,
            .function = string_keep(cause->function),
            .file = string_keep(cause->file),
            .line = cause->line,
            .evidence = EVIDENCE_OPEN_CALLS,
        };
        struct rank_list ranks = {.ranks = cause->ranks, .count = cause->rank_count};
        study_add_finding(study, finding, &ranks, NULL);
    }
    hang_destroy(hang);
    return 0;
}

static void add_unpriced(struct study *study, const char *kind, const struct rank_list *ranks,
                         const char *text)
{
    struct finding finding = {
        .kind = kind, .text = text, .cost_ns = INSTR_NOT_MEASURED, .evidence = EVIDENCE_QUALITY};
    study_add_finding(study, finding, ranks ? ranks : &(struct rank_list){0}, NULL);
}

static void find_unfinished_ranks(struct study *study)
{
    static const struct {
        const char *state, *phrase;
    } endings[] = {
        {"aborted", "called MPI_Abort"},     {"exited", "exited without MPI_Finalize"},
        {"killed", "died or got killed"},    {"running", "had not ended yet"},
        {"truncated", "could not write on"}, {"missing", "left no file"},
        {"damaged", "left a damaged file"},
    };
    const struct profile_run *run = study->run;
    struct rank_list all = {0};
    const char *story = "";
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct rank_list ranks = {0};
        for (int rank = 0; rank < run->ranks; rank++)
            if (strcmp(run->rank[rank].state, endings[i].state) == 0)
                rank_list_add(&ranks, rank);
        if (ranks.count)
            story = memory_format("%s%s%s %s", story, *story ? "; " : "",
                                  rank_list_text(&ranks, false), endings[i].phrase);
        rank_list_clear(&ranks);
    }
    for (int rank = 0; rank < run->ranks; rank++)
        if (strcmp(run->rank[rank].state, "finished") != 0)
            rank_list_add(&all, rank);
    size_t absent = (size_t)(run->ranks - run->ranks_measured);
    const char *on_cut =
        all.count > absent ? " A rank's figures reach only to its last flush." : "";
    const char *on_absent = absent ? " Figures cover only the other ranks: check that all load "
                                     "instr, and that every node's files are in the run's folder."
                                   : "";
    if (all.count)
        add_unpriced(study, "incomplete", &all,
                     memory_format("The run is incomplete: %s.%s%s", story, on_absent, on_cut));
    rank_list_clear(&all);
}

static void find_nameless_code(struct study *study, const struct profile_costs *costs)
{
    const struct profile_code *code = study->code;
    struct groups shares = GROUPS_OF(double, 1);
    double broken = 0, total = (double)costs->total;
    for (size_t i = 1; i < code->function_count; i++) {
        if (*code->modules[code->functions[i].module].problem)
            *(double *)groups_get(&shares, &(int64_t){code->functions[i].module}) +=
                (double)costs->function_self[i] / total;
        if (strcmp(code->functions[i].name, MARKER_INCOMPLETE) == 0)
            broken += (double)costs->function_total[i] / total;
    }
    for (size_t i = 0; i < groups_count(&shares); i++) {
        const struct profile_module *module = &code->modules[*groups_key(&shares, i)];
        double share = *(double *)groups_at(&shares, i);
        if (share >= SAMPLES_THAT_MATTER)
            add_unpriced(study, "data_quality", NULL,
                         memory_format("%s of the samples are in %s, which gives no names: %s.",
                                       units_percent(share).text, module->name, module->problem));
    }
    groups_clear(&shares);
    if (broken >= SAMPLES_THAT_MATTER)
        add_unpriced(study, "data_quality", NULL,
                     memory_format("%s of the samples have an incomplete call stack, so callers' "
                                   "totals are too low. Build with -fasynchronous-unwind-tables.",
                                   units_percent(broken).text));
}

static void find_poor_samples(struct study *study)
{
    double samples = 0;
    for (int rank = 0; rank < study->run->ranks; rank++)
        samples += fmax(cell_value(study->run->rank[rank].samples), 0);
    struct profile_costs *costs =
        samples >= ENOUGH_SAMPLES ? profile_costs(study->profile, &PROFILE_EVERYTHING) : NULL;
    if (costs && costs->total > 0)
        find_nameless_code(study, costs);
    if (costs)
        profile_costs_destroy(costs);
}

/* Logs thin themselves by design; a full table of totals loses the detail that reports show. */
static void find_full_tables(struct study *study)
{
    const char *full = "";
    for (const char *const *name = profile_table_names(study->profile); *name; name++) {
        const struct table *schema = profile_schema(study->profile, *name);
        if (schema && schema->lost > 0 && !(schema->flags & INSTR_LOG_TABLE) &&
            strncmp(*name, "waits/", strlen("waits/")) != 0)
            full = memory_format("%s%s%s", full, *full ? ", " : "", *name);
    }
    if (*full)
        add_unpriced(study, "data_quality", NULL,
                     memory_format("There was no room for every row of %s. Totals are exact, but "
                                   "the rest is folded into rows marked " STRING_FOLDED
                                   "; measure a part of the run with MPI_Pcontrol to see it.",
                                   full));
}

void find_gaps_in_data(struct study *study)
{
    find_unfinished_ranks(study);
    find_poor_samples(study);
    find_full_tables(study);
}
