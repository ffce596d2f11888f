/* Where the ranks of a running or killed job are. */
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { GROUPS_SHOWN = 12, REQUESTS_SHOWN = 4 };

static void describe_envelope(char **details, const json_t *operation, bool with_tag)
{
    const char *communicator = text_at(operation, "communicator");
    if (with_tag && number_at(operation, "tag") >= 0)
        must_append(details, "%stag %.0f", **details ? ", " : "", number_at(operation, "tag"));
    if (*communicator)
        must_append(details, "%son %s", **details ? ", " : "", communicator);
}

static void add_requests(struct grid *grid, const json_t *group)
{
    const json_t *requests = json_object_get(json_object_get(group, "call"), "requests");
    const json_t *ranks = json_object_get(group, "ranks");
    size_t count = json_array_size(requests);
    for (size_t i = 0; i < count && i <= REQUESTS_SHOWN; i++) {
        const json_t *request = json_array_get(requests, i);
        grid_text(grid, "");
        grid_text(grid, "");
        if (i == REQUESTS_SHOWN) {
            grid_cell(grid, STYLE_FAINT, "  ... and %zu more", count - i);
            grid_text(grid, "");
            break;
        }
        char *details = must_format("%s", "");
        if (json_is_true(json_object_get(request, "any_peer")))
            must_append(&details, "any peer");
        else if (number_at(request, "peer") >= 0)
            must_append(&details, "peer %.0f", number_at(request, "peer"));
        describe_envelope(&details, request, true);
        if (json_array_size(ranks) > 1)
            must_append(&details, " (rank %.0f's)", json_number_value(json_array_get(ranks, 0)));
        grid_cell(grid, STYLE_FAINT, "  %s at %s", text_at(request, "function"),
                  text_site(request));
        grid_cell(grid, STYLE_FAINT, "%s", details);
        free(details);
    }
}

static void add_call(struct grid *grid, const json_t *group, const json_t *call)
{
    struct figure shortest = units_seconds(number_at(group, "shortest_s"));
    struct figure longest = units_seconds(number_at(group, "longest_s"));
    if (strcmp(shortest.text, longest.text) == 0)
        grid_figure(grid, longest);
    else
        grid_cell(grid, STYLE_PLAIN, "%s - %s", shortest.text, longest.text);
    grid_cell(grid, STYLE_STRONG, "%s at %s", text_at(call, "function"), text_site(call));

    const json_t *peers = json_object_get(group, "peers");
    char *details = must_format("%s", "");
    if (json_array_size(peers) > 0)
        must_append(&details, "peer%s %s", plural(json_array_size(peers)),
                    text_rank_list(peers).text);
    else if (json_is_true(json_object_get(call, "any_peer")))
        must_append(&details, "any peer");
    describe_envelope(&details, call, json_is_true(json_object_get(group, "same_tag")));
    if (number_at(call, "thread") > 0)
        must_append(&details, "%sthread %.0f", *details ? ", " : "", number_at(call, "thread"));
    grid_text(grid, details);
    free(details);
}

static void add_activity(struct text *text, struct grid *grid, const json_t *group)
{
    const json_t *running = json_object_get(group, "running");
    const char *state = text_at(group, "state");
    bool was_live = !strcmp(state, "running") || !strcmp(state, "killed");
    grid_text(grid, "");
    grid_cell(grid, STYLE_WARNING, "%s",
              was_live && report_has_mpi_calls(text->report) ? "outside MPI" : state);
    if (!json_is_object(running)) {
        grid_text(grid, "");
        return;
    }
    bool is_idle = json_is_true(json_object_get(running, "idle"));
    const char *line =
        number_at(running, "line") > 0 ? memory_format(" (%s)", text_site(running)) : "";
    grid_cell(grid, STYLE_PLAIN, "%s %s%s",
              is_idle    ? "asleep or blocked, last seen in"
              : was_live ? "running"
                         : "last seen in",
              name_brief_kept(text_at(running, "function")), line);
}

void text_positions(struct text *text)
{
    const json_t *groups = report_get(text->report, "positions");
    size_t count = json_array_size(groups), limit = text_limit(text, GROUPS_SHOWN);
    if (count == 0) {
        text_nothing(text, "Where the ranks are", "Every rank that was measured has finished.");
        return;
    }
    page_heading(&text->page,
                 text->report->run->running ? "Where the ranks are" : "Where the ranks were",
                 "at each one's last flush");
    struct grid *grid = grid_create("~ranks|>for|~in|~");
    /* The odd ones out matter most, so a long list loses its middle. */
    size_t hidden = count > limit ? count - limit : 0, first_hidden = (limit + 1) / 2;
    for (size_t i = 0; i < count; i++) {
        if (i >= first_hidden && i < first_hidden + hidden)
            continue;
        const json_t *group = json_array_get(groups, i), *call = json_object_get(group, "call");
        grid_figure(grid, text_rank_list(json_object_get(group, "ranks")));
        if (json_is_object(call))
            add_call(grid, group, call);
        else
            add_activity(text, grid, group);
        add_requests(grid, group);
    }
    text_finish_list(text, grid, grid_rows(grid) + hidden, "--positions");
}
