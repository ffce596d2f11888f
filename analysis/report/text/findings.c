/* What to fix, and the whole account of lost time. */
#include "report/text/text.h"

#include <string.h>

enum { FINDINGS_SHOWN = 5 };

static const char *kind_in_words(const json_t *row)
{
    char kind[64];
    snprintf(kind, sizeof kind, "%s", text_at(row, "kind"));
    for (char *space = kind; (space = strchr(space, '_'));)
        *space = ' ';
    return string_keep(kind);
}

/* What findings and losses are shares of, whichever part of the run is shown. */
static double all_ranks_seconds(const struct text *text)
{
    return number_at(report_get(text->report, "account"), "total_s");
}

static void print_finding(struct text *text, const json_t *finding, size_t number)
{
    struct page *page = &text->page;
    const char *kind = kind_in_words(finding);
    double cost = number_at(finding, "cost_s"), saving = number_at(finding, "saving_s");
    double share = ratio_of(cost, all_ranks_seconds(text));
    page_print(page, strcmp(kind, "deadlock") ? STYLE_WARNING : STYLE_BAD, "%3zu. %s", number,
               kind);
    if (!isnan(cost))
        page_print(page, STYLE_STRONG, ", %s lost", units_seconds(cost).text);
    if (share <= 1)
        page_print(page, STYLE_FAINT, " (%s of all ranks' time)", units_percent(share).text);
    if (saving > 0)
        page_print(page, STYLE_STRONG, "; a fix saves about %s", units_seconds(saving).text);
    else if (saving == 0)
        page_print(page, STYLE_PLAIN, "; a fix saves nothing by itself");
    page_end_line(page);
    page_paragraph(page, STYLE_PLAIN, "     ", "%s", text_at(finding, "text"));
    page_print(page, STYLE_FAINT, "     See: %s", text_at(finding, "next"));
    page_end_line(page);
}

void text_findings(struct text *text)
{
    const json_t *findings = report_get(text->report, "findings");
    size_t count = json_array_size(findings), shown = 0, limit = text_limit(text, FINDINGS_SHOWN);
    if (!report_diagnosis(text->report))
        return;
    page_heading(&text->page, "Findings",
                 report_shows_all(text->report) ? NULL : "of the whole run");
    double lost = 0;
    EACH_JSON (loss, report_get(text->report, "losses"))
        lost += number_at(loss, "cost_s");
    double share = ratio_of(lost, all_ranks_seconds(text));
    if (count == 0)
        page_paragraph(&text->page, STYLE_GOOD, "  None. ",
                       "%s of all ranks' time was lost%s (--losses).",
                       units_percent(fmax(share, 0)).text,
                       share >= 0.1 ? ", but this profile does not say why" : "");
    for (; shown < count && shown < limit; shown++)
        print_finding(text, json_array_get(findings, shown), shown + 1);
    text_finish_list(text, grid_create(""), count - shown, "--findings");
}

void text_losses(struct text *text)
{
    const json_t *losses = report_get(text->report, "losses");
    if (json_array_size(losses) == 0) {
        text_nothing(text, "Lost time", "No time was lost.");
        return;
    }
    double lost = 0, all = all_ranks_seconds(text);
    EACH_JSON (loss, losses)
        lost += number_at(loss, "cost_s");
    page_heading(&text->page, "Lost time", "%s, or %s of all ranks' time; %s",
                 units_seconds(lost).text, units_percent(ratio_of(lost, all)).text,
                 report_waiting_is_exact(text->report) ? "waiting is exact, functions are sampled"
                                                       : "causes are estimated");
    struct grid *grid = grid_create(">cost|>share|<kind|<by ranks|@in function|<first felt in|<at");
    EACH_JSON (loss, losses) {
        if (grid_rows(grid) == text_limit(text, 0))
            break;
        const json_t *site = json_object_get(loss, "site");
        text_seconds(grid, loss, "cost_s");
        grid_figure(grid, units_percent(ratio_of(number_at(loss, "cost_s"), all)));
        grid_text(grid, kind_in_words(loss));
        grid_figure(grid, text_rank_list(json_object_get(loss, "ranks")));
        grid_function(grid, STYLE_PLAIN, "", text_at(loss, "function"));
        grid_cell(grid, STYLE_ACCENT, "%s", text_at(site, "function"));
        grid_text(grid, number_at(site, "line") > 0 ? text_site(site) : "");
    }
    text_finish_list(text, grid, json_array_size(losses), "--losses");
}
