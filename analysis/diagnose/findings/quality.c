/* Findings about how the run ended, and about what its profile lacks. */
#include "diagnose/findings/findings.h"
#include "schema/core.h"
#include "schema/mpi.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <string.h>

/* The part of the samples, or of the time, that must lack something before it can mislead. */
static const double SHARE_THAT_MATTERS = 0.1;
static const double CPU_THAT_MATTERS = 0.2; /* of all ranks' time */
enum { ENOUGH_SAMPLES = 50 };

static void add_deadlocks(struct findings *self, const struct hang *hang)
{
    for (const struct hang_cause *cause = hang->causes;
         cause && cause < hang->causes + hang->cause_count; cause++) {
        struct finding *finding =
            findings_add(self, "deadlock", "", EVIDENCE_OPEN_CALLS, (struct rank_list){0});
        for (size_t i = 0; i < cause->rank_count; i++)
            rank_list_add(&finding->ranks, cause->ranks[i]);
        finding->text = string_keep(cause->text);
        finding->cost_ns = cause->waited_ns;
        finding->function = cause->function ? string_keep(cause->function) : NULL;
        finding->file = cause->file ? string_keep(cause->file) : NULL;
        finding->line = cause->line;
    }
}

static void find_unfinished_ranks(struct findings *self)
{
    struct rank_list ranks = {0};
    for (int rank = 0; rank < self->job->run->ranks; rank++)
        if (strcmp(self->job->run->rank[rank].state, "finished") != 0)
            rank_list_add(&ranks, rank);
    if (ranks.count)
        findings_add(self, "incomplete", "states", EVIDENCE_QUALITY, ranks);
}

static void find_unmeasured_threads(struct findings *self)
{
    const struct job *job = self->job;
    struct rank_list ranks = {0};
    double all = 0;
    EACH_ROW (row, profile_table(job->profile, TABLE_CORE_PROCESS)) {
        all += row_amount(row, "unmeasured_cpu");
        if (row_value(row, "unmeasured_cpu") >= CPU_THAT_MATTERS * job->run_time)
            rank_list_add(&ranks, (int)row_cell(row, "rank"));
    }
    if (all >= CPU_THAT_MATTERS * job->rank_time && job->run_time >= FINDINGS_LEAST_RUN_NS)
        findings_add(self, "unmeasured", "threads", EVIDENCE_QUALITY, ranks)->figures[0] = all;
    else
        rank_list_clear(&ranks);
}

static void add_gap(struct findings *self, const char *variant, const char *subject, double share)
{
    if (!(share >= SHARE_THAT_MATTERS))
        return;
    struct finding *finding =
        findings_add(self, "data_quality", variant, EVIDENCE_QUALITY, (struct rank_list){0});
    finding->subject = subject;
    finding->figures[0] = share;
}

static void find_nameless_code(struct findings *self, const struct profile_costs *costs)
{
    const struct profile_code *code = self->job->code;
    struct groups shares = GROUPS_OF(double, 1);
    double broken = 0, folded = 0, total = (double)costs->total;
    for (size_t i = 1; i < code->function_count; i++) {
        const char *name = code->functions[i].name;
        if (*code->modules[code->functions[i].module].problem)
            *(double *)groups_get(&shares, &(int64_t){code->functions[i].module}) +=
                (double)costs->function_self[i] / total;
        if (strcmp(name, MARKER_INCOMPLETE) == 0)
            broken += (double)costs->function_total[i] / total;
        if (strcmp(name, MARKER_FOLDED) == 0 || strcmp(name, STRING_FOLDED) == 0)
            folded += (double)costs->function_total[i] / total;
    }
    for (size_t i = 0; i < groups_count(&shares); i++) {
        const struct profile_module *module = &code->modules[*groups_key(&shares, i)];
        add_gap(self, "nameless",
                memory_format("%s, which gives no names: %s", module->name, module->problem),
                *(double *)groups_at(&shares, i));
    }
    groups_clear(&shares);
    add_gap(self, "incomplete_stacks", NULL, broken);
    add_gap(self, "full_table", TABLE_SAMPLER_PROFILE, folded);
}

static void find_poor_samples(struct findings *self)
{
    const struct job *job = self->job;
    double samples = 0;
    for (int rank = 0; rank < job->run->ranks; rank++)
        samples += amount_of(job->run->rank[rank].samples);
    struct profile_costs *costs =
        samples >= ENOUGH_SAMPLES ? profile_costs(job->profile, &PROFILE_EVERYTHING) : NULL;
    if (costs && costs->total > 0)
        find_nameless_code(self, costs);
    profile_costs_destroy(costs);
}

static void find_folded_sites(struct findings *self)
{
    double folded = 0;
    EACH_ROW (row, profile_totals(self->job->profile, TABLE_MPI_SITES)) {
        uint32_t caller = profile_site(self->job->profile, row_cell(row, "site"))->function;
        folded += strcmp(self->job->code->functions[caller].name, STRING_FOLDED) == 0
                      ? row_amount(row, "time")
                      : 0;
    }
    add_gap(self, "full_table", TABLE_MPI_SITES, ratio_of(folded, self->job->rank_time));
}

void findings_from_quality(struct findings *self, const struct hang *hang)
{
    add_deadlocks(self, hang);
    find_unmeasured_threads(self);
    find_unfinished_ranks(self);
    find_poor_samples(self);
    find_folded_sites(self);
}
