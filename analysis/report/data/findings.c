/* The findings, and the account that they come from. */
#include "diagnose/job.h"
#include "report/data/data.h"
#include "report/wording.h"

#include <string.h>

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

static bool is_waiting_for_work(const char *kind)
{
    static const char *const kinds[] = {"late_", "load_imbalance", NULL};
    return string_starts_with_any(kind, kinds);
}

/* All waiting for one function is one finding, which has the kind of most of it. It also stands for
 * what the late ranks lose there themselves. */
static bool is_about(const json_t *finding, const json_t *loss)
{
    static const char *const own_kinds[] = {"io", "page_faults", "blocked", NULL};
    const char *kind = text_at(loss, "kind"), *function = text_at(loss, "function");
    if (strcmp(text_at(finding, "kind"), kind) == 0)
        return true;
    return (is_waiting_for_work(kind) || (*function && string_starts_with_any(kind, own_kinds))) &&
           is_waiting_for_work(text_at(finding, "kind")) &&
           strcmp(text_at(finding, "function"), function) == 0;
}

static json_t *kind_row(struct report *report, const char *kind, double all)
{
    const json_t *losses = report_get(report, "losses"), *findings = report_get(report, "findings");
    json_t *places = json_array();
    double cost = 0;
    EACH_JSON (loss, losses)
        cost += strcmp(text_at(loss, "kind"), kind) == 0 ? number_at(loss, "cost_s") : 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        bool has_part = false;
        EACH_JSON (loss, losses)
            has_part |= strcmp(text_at(loss, "kind"), kind) == 0 &&
                        is_about(json_array_get(findings, i), loss);
        if (has_part)
            json_array_append_new(places, json_integer((json_int_t)i));
    }
    return JSON_OBJECT({"kind", json_text(kind)}, {"cost_s", json_figure(cost)},
                       {"share", json_figure(ratio_of(cost, all))}, {"findings", places});
}

json_t *data_account(struct report *report)
{
    const struct profile_run *run = report->run;
    double longest = 0, lost = 0;
    for (int rank = 0; rank < run->ranks; rank++)
        longest = fmax(longest, cell_seconds(run->rank[rank].wall) -
                                    fmax(cell_seconds(run->rank[rank].paused), 0));
    int ranks = 0;
    for (int rank = 0; rank < run->ranks; rank++)
        ranks += run->rank[rank].measured && !job_leaves_out(&run->rank[rank], longest * 1e9);
    double all = longest * ranks;
    struct keyset seen = {.width = 1};
    json_t *kinds = json_array();
    EACH_JSON (loss, report_get(report, "losses")) {
        lost += number_at(loss, "cost_s");
        if (keyset_add(&seen, &(int64_t){string_id(text_at(loss, "kind"))}) ==
            json_array_size(kinds))
            json_array_append_new(kinds, kind_row(report, text_at(loss, "kind"), all));
    }
    keyset_clear(&seen);
    return JSON_OBJECT({"ranks", json_integer(ranks)}, {"total_s", json_figure(all)},
                       {"useful_s", json_figure(fmax(all - lost, 0))},
                       {"lost_s", json_figure(lost)}, {"kinds", data_sort(kinds, "cost_s")});
}
