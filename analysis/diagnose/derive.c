#include "diagnose/derive.h"

#include "diagnose/efficiency.h"
#include "diagnose/findings/findings.h"
#include "store/derived.h"

static struct table *tabulate_losses(const struct findings *findings)
{
    struct table *table = DERIVED_CREATE(DERIVED_LOSSES, "The account of lost time");
    for (const struct loss *loss = findings->losses;
         loss && loss < findings->losses + findings->loss_count; loss++)
        table_append(table,
                     (int64_t[]){string_id(loss->kind), loss->cost_ns,
                                 string_id(rank_list_ranges(&loss->ranks)),
                                 string_id(loss->function), string_id(loss->site.mpi_function),
                                 loss->site.address, string_id(loss->site.caller),
                                 string_id(loss->site.file), loss->site.line});
    return table;
}

static struct table *tabulate_findings(const struct findings *findings, finding_writer write)
{
    struct table *table = DERIVED_CREATE(DERIVED_FINDINGS, "What to fix");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->all[i];
        const struct call_site *site = &finding->site;
        const char *text = write ? write(findings->job->profile, finding) : finding->text;
        table_append(table, (int64_t[]){(int64_t)i,
                                        string_id(finding->kind),
                                        string_id(text),
                                        finding->cost_ns,
                                        string_id(finding->function),
                                        string_id(finding->file),
                                        finding->line,
                                        string_id(site->mpi_function),
                                        site->address,
                                        finding->evidence,
                                        finding->saving_ns,
                                        string_id(site->caller),
                                        string_id(site->file),
                                        site->line,
                                        string_id(finding->variant),
                                        string_id(finding->subject),
                                        string_id(finding->pinning),
                                        cell_of_real(finding->figures[0]),
                                        cell_of_real(finding->figures[1]),
                                        cell_of_real(finding->figures[2])});
    }
    return table;
}

static struct table *tabulate_finding_ranks(const struct findings *findings)
{
    struct table *table = DERIVED_CREATE(DERIVED_FINDING_RANKS, "The ranks of each finding");
    for (size_t i = 0; i < findings->count; i++)
        for (size_t j = 0; j < findings->all[i].ranks.count; j++)
            table_append(table, (int64_t[]){(int64_t)i, findings->all[i].ranks.ranks[j]});
    return table;
}

/* NULL for a run that was not traced. */
static struct table *tabulate_trace(const struct timeline *timeline)
{
    if (!timeline->is_traced && !timeline->trace_problem)
        return NULL;
    struct table *table = DERIVED_CREATE(DERIVED_TRACE, "Whether the account rests on the trace");
    table_append(table, &(int64_t){string_id(timeline->trace_problem)});
    return table;
}

int diagnose_derive(profile *run, finding_writer write)
{
    struct hang *hang;
    int error = hang_find(run, &hang);
    if (error < 0)
        return error;
    struct job job = job_measure(run);
    struct account account = account_create(&job, hang->cause_count > 0);
    struct findings findings = findings_create(&account, hang);
    struct table *tables[] = {account.by_rank,
                              account.by_site,
                              account.by_rank_and_site,
                              account.by_length,
                              efficiencies_tabulate(&job),
                              teams_tabulate(job.teams),
                              teams_tabulate_regions(job.teams),
                              teams_tabulate_named_regions(job.teams),
                              tabulate_trace(&account.timeline),
                              tabulate_losses(&findings),
                              tabulate_findings(&findings, write),
                              tabulate_finding_ranks(&findings)};
    for (size_t i = 0; i < sizeof tables / sizeof(struct table *); i++) {
        if (error < 0)
            table_destroy(tables[i]);
        else if (tables[i])
            error = profile_store(run, tables[i]);
    }
    findings_clear(&findings);
    account_clear(&account);
    job_clear(&job);
    hang_destroy(hang);
    return error;
}
