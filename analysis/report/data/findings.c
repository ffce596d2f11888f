/* The findings, and the account that they come from. */
#include "report/data/data.h"
#include "report/wording.h"

static json_t *site_object(const struct call_site *site)
{
    if (!site->mpi_function)
        return json_null();
    return JSON_OBJECT({"function", json_text(site->mpi_function)},
                       {"caller", json_text_or_null(site->caller)},
                       {"file", json_text_or_null(site->file)}, {"line", data_line(site->line)});
}

static json_t *finding_row(struct report *report, const struct finding *finding)
{
    static const char *const evidence[EVIDENCE_COUNT] = {
        [EVIDENCE_SITE] = "mpi_sites",      [EVIDENCE_SIZES] = "message_sizes",
        [EVIDENCE_FUNCTION] = "functions",  [EVIDENCE_RANKS] = "ranks",
        [EVIDENCE_PLACEMENT] = "placement", [EVIDENCE_OPEN_CALLS] = "positions",
        [EVIDENCE_QUALITY] = "quality",     [EVIDENCE_LOSSES] = "losses",
        [EVIDENCE_MEMORY] = "memory",       [EVIDENCE_PARALLEL_REGIONS] = "parallel_regions"};
    return JSON_OBJECT(
        {"kind", json_text(finding->kind)},
        {"text", json_text(wording_of_finding(report->profile, finding))},
        {"cost_s", json_seconds(finding->cost_ns)}, {"saving_s", json_seconds(finding->saving_ns)},
        {"ranks", data_rank_array(finding->ranks.ranks, finding->ranks.count)},
        {"function", json_text_or_null(finding->function)},
        {"file", json_text_or_null(finding->file)}, {"line", data_line(finding->line)},
        {"site", site_object(&finding->site)}, {"evidence", json_text(evidence[finding->evidence])},
        {"next", json_text(wording_of_next(report->profile, finding))});
}

json_t *data_findings(struct report *report)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    json_t *rows = json_array();
    for (size_t i = 0; diagnosis && i < diagnosis->finding_count; i++)
        json_array_append_new(rows, finding_row(report, &diagnosis->findings[i]));
    return rows;
}

json_t *data_losses(struct report *report)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    json_t *rows = json_array();
    for (size_t i = 0; diagnosis && i < diagnosis->loss_count; i++) {
        const struct loss *loss = &diagnosis->losses[i];
        json_array_append_new(
            rows,
            JSON_OBJECT({"kind", json_text(loss->kind)}, {"cost_s", json_seconds(loss->cost_ns)},
                        {"ranks", data_rank_array(loss->ranks.ranks, loss->ranks.count)},
                        {"function", json_text_or_null(loss->function)},
                        {"site", site_object(&loss->site)}));
    }
    return rows;
}
