#include "report/library_calls.h"
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { SITES_SHOWN = 8, BAR_WIDTH = 24, SIZE_BINS = 65 };

static const char no_calls[] = "No MPI call was recorded.";

static double sum_of(const json_t *rows, const char *member)
{
    double sum = 0;
    EACH_JSON (row, rows)
        sum += fmax(number_at(row, member), 0);
    return sum;
}

/* The cells "time|share|calls|sent|received". */
static void add_calls(struct grid *grid, const json_t *row, double all_seconds)
{
    text_seconds(grid, row, "time_s");
    grid_figure(grid, units_percent(ratio_of(number_at(row, "time_s"), all_seconds)));
    grid_figure(grid, units_count(number_at(row, "calls")));
    text_bytes(grid, row, "bytes_sent");
    text_bytes(grid, row, "bytes_received");
}

void text_mpi(struct text *text)
{
    const json_t *functions = report_get(text->report, "mpi");
    if (json_array_size(functions) == 0) {
        text_nothing(text, "MPI functions", no_calls);
        return;
    }
    page_heading(&text->page, "MPI functions", NULL);
    double seconds = sum_of(functions, "time_s");
    struct grid *grid = grid_create(">time|>of MPI|>calls|>sent|>received|>a call|<function");
    EACH_JSON (row, functions) {
        if (grid_rows(grid) == text_limit(text, 0))
            break;
        add_calls(grid, row, seconds);
        grid_figure(grid,
                    units_seconds(ratio_of(number_at(row, "time_s"), number_at(row, "calls"))));
        grid_text(grid, text_at(row, "function"));
    }
    text_finish_list(text, grid, json_array_size(functions), "--mpi");
}

static struct label caller_label(struct report *report, const json_t *site)
{
    const struct profile_code *code = profile_code(report->profile);
    struct label label = {string_keep(text_at(site, "caller"))};
    for (uint32_t i = 1; i < code->function_count && !label.caller; i++)
        if (code->functions[i].kind == PROFILE_UNNAMED && code->functions[i].name == label.function)
            label.caller = named_caller_text(code, report_named_caller(report, i));
    return label;
}

/* The cells "call|from|at". Without a line, the address tells one function's sites apart. */
static void add_site(const struct text *text, struct grid *grid, const json_t *site)
{
    grid_cell(grid, STYLE_ACCENT, "%s", text_at(site, "function"));
    grid_label(grid, STYLE_PLAIN, "", caller_label(text->report, site));
    grid_text(grid, number_at(site, "line") > 0 ? text_site(site)
                    : text->detailed            ? text_at(site, "address")
                                                : "");
}

void text_sites(struct text *text)
{
    const json_t *sites = report_get(text->report, "mpi_sites");
    if (json_array_size(sites) == 0) {
        text_nothing(text, "Costliest MPI sites", no_calls);
        return;
    }
    double seconds = sum_of(sites, "time_s");
    page_heading(&text->page, "Costliest MPI sites", "%s in %s calls, which sent %s",
                 units_seconds(seconds).text, units_count(sum_of(sites, "calls")).text,
                 units_bytes(sum_of(sites, "bytes_sent")).text);
    struct grid *grid = grid_create(">time|>of MPI|>waiting|>calls|>bytes/call|<call|@from|<at");
    EACH_JSON (site, sites) {
        if (grid_rows(grid) == text_limit(text, SITES_SHOWN))
            break;
        double bytes = fmax(number_at(site, "bytes_sent"), number_at(site, "bytes_received"));
        text_seconds(grid, site, "time_s");
        grid_figure(grid, units_percent(ratio_of(number_at(site, "time_s"), seconds)));
        text_waiting(text, grid, site);
        grid_figure(grid, units_count(number_at(site, "calls")));
        grid_text(grid, bytes > 0 ? units_bytes(bytes / number_at(site, "calls")).text : "");
        add_site(text, grid, site);
    }
    text_finish_list(text, grid, json_array_size(sites), "--sites");
}

void text_mpi_paths(struct text *text)
{
    const json_t *paths = report_get(text->report, "mpi_paths");
    if (json_array_size(paths) == 0) {
        text_nothing(text, "MPI by call path", no_calls);
        return;
    }
    page_heading(&text->page, "MPI by call path", "~ marks an estimate");
    double seconds = sum_of(paths, "time_s");
    size_t shown = 0;
    EACH_JSON (row, paths) {
        if (shown == text_limit(text, 0))
            break;
        shown++;
        const char *mark = json_is_true(json_object_get(row, "estimated")) ? "~" : "";
        page_print(&text->page, STYLE_ACCENT, "  %s", text_at(row, "function"));
        page_print(&text->page, STYLE_PLAIN, ": %s%s (%s of MPI) in %s%s call%s", mark,
                   units_seconds(number_at(row, "time_s")).text,
                   units_percent(ratio_of(number_at(row, "time_s"), seconds)).text, mark,
                   units_count(number_at(row, "calls")).text, plural(number_at(row, "calls")));
        if (number_at(row, "wait_s") > 0)
            page_print(&text->page, STYLE_PLAIN, ", ~%s of it waiting",
                       units_seconds(number_at(row, "wait_s")).text);
        page_end_line(&text->page);
        text_path(text, row);
    }
    text_finish_list(text, grid_create(""), json_array_size(paths) - shown, "--mpi-paths");
}

void text_communicators(struct text *text)
{
    const json_t *communicators = report_get(text->report, "communicators");
    if (json_array_size(communicators) == 0) {
        text_nothing(text, "Communicators", no_calls);
        return;
    }
    page_heading(&text->page, "Communicators", NULL);
    double seconds = sum_of(communicators, "time_s");
    struct grid *grid = grid_create(">time|>share|>calls|>sent|>received|>size|<name|<world ranks");
    EACH_JSON (row, communicators) {
        if (grid_rows(grid) == text_limit(text, 0))
            break;
        add_calls(grid, row, seconds);
        grid_figure(grid, units_count(number_at(row, "size")));
        if (*text_at(row, "name"))
            grid_text(grid, text_at(row, "name"));
        else
            grid_cell(grid, STYLE_FAINT, "unnamed %.6s", text_at(row, "id"));
        grid_text(grid, text_at(row, "members"));
    }
    text_finish_list(text, grid, json_array_size(communicators), "--communicators");
}

/* ---- Message sizes ---- */

static void print_histogram(struct text *text, const json_t *bins)
{
    double counts[SIZE_BINS] = {0}, all = sum_of(bins, "messages");
    EACH_JSON (bin, bins) {
        double size = number_at(bin, "from_bytes");
        if (size >= 0)
            counts[size < 1 ? 0 : 1 + ilogb(size)] += number_at(bin, "messages");
    }
    struct grid *grid = grid_create(">at least|>under|>messages|>share|<");
    for (int i = 0; i < SIZE_BINS; i++) {
        if (counts[i] == 0)
            continue;
        grid_figure(grid, units_bytes(i ? ldexp(1, i - 1) : 0));
        grid_figure(grid, units_bytes(ldexp(1, i)));
        grid_figure(grid, units_count(counts[i]));
        text_share(text, grid, counts[i] / all, BAR_WIDTH);
    }
    grid_print(grid, &text->page);
}

void text_sizes(struct text *text)
{
    json_t *bins = report_get(text->report, "message_sizes");
    if (json_array_size(bins) == 0) {
        text_nothing(text, "Message sizes", "No message was recorded.");
        return;
    }
    page_heading(&text->page, "Message sizes",
                 "a message counts where it is sent, and where it is received");
    print_histogram(text, bins);
    page_heading(&text->page, "Message sizes by site", "commonest first");
    bins = data_sort(json_copy(bins), "messages");
    struct grid *grid = grid_create(">messages|>at least|<call|@from|<at");
    EACH_JSON (bin, bins) {
        if (grid_rows(grid) == text_limit(text, 0))
            break;
        grid_figure(grid, units_count(number_at(bin, "messages")));
        grid_figure(grid, units_bytes(number_at(bin, "from_bytes")));
        add_site(text, grid, bin);
    }
    text_finish_list(text, grid, json_array_size(bins), "--sizes");
    json_decref(bins);
}

/* ---- Traffic ---- */

struct heaviest {
    json_t *pairs;
    size_t limit, seen;
};

static void trim(struct heaviest *heaviest)
{
    data_sort(heaviest->pairs, "bytes");
    for (size_t count = json_array_size(heaviest->pairs); count > heaviest->limit;)
        json_array_remove(heaviest->pairs, --count);
}

static void offer_pair(json_t *pair, void *user)
{
    struct heaviest *heaviest = user;
    heaviest->seen++;
    json_array_append_new(heaviest->pairs, pair);
    if (json_array_size(heaviest->pairs) / 2 > heaviest->limit)
        trim(heaviest);
}

static void print_locality(struct text *text, const json_t *locality)
{
    static const char *const kinds[][2] = {{"on_node", "on-node"},
                                           {"off_node", "off-node"},
                                           {"unknown", "to ranks whose host is unknown"}};
    double all = 0;
    for (int i = 0; i < 3; i++)
        all += number_at(json_object_get(locality, kinds[i][0]), "bytes");
    struct grid *grid = grid_create("<|>messages|>bytes|>share|<");
    for (int i = 0; i < 3; i++) {
        const json_t *sum = json_object_get(locality, kinds[i][0]);
        if (i == 2 && number_at(sum, "messages") == 0)
            break;
        grid_text(grid, kinds[i][1]);
        grid_figure(grid, units_count(number_at(sum, "messages")));
        grid_figure(grid, units_bytes(number_at(sum, "bytes")));
        text_share(text, grid, ratio_of(number_at(sum, "bytes"), all), BAR_WIDTH);
    }
    grid_print(grid, &text->page);
}

void text_traffic(struct text *text)
{
    struct heaviest heaviest = {json_array(), text_limit(text, 0)};
    data_traffic(text->report, (struct sink){offer_pair, &heaviest});
    trim(&heaviest);
    if (heaviest.seen == 0) {
        text_nothing(text, "Traffic", "No message or one-sided access was recorded.");
    } else {
        page_heading(&text->page, "Traffic", "messages and one-sided access");
        print_locality(text, report_get(text->report, "locality"));
        page_heading(&text->page, "Heaviest pairs", NULL);
    }
    struct grid *grid = grid_create(">from|>to|>messages|>bytes|<");
    EACH_JSON (pair, heaviest.pairs) {
        const json_t *on_node = json_object_get(pair, "on_node");
        double to = number_at(pair, "to");
        grid_cell(grid, STYLE_PLAIN, "%.0f", number_at(pair, "from"));
        grid_text(grid, isnan(to) ? "other" : memory_format("%.0f", to));
        grid_figure(grid, units_count(number_at(pair, "messages")));
        grid_figure(grid, units_bytes(number_at(pair, "bytes")));
        grid_text(grid, json_is_null(on_node)   ? ""
                        : json_is_true(on_node) ? "on-node"
                                                : "off-node");
    }
    text_finish_list(text, grid, heaviest.seen, "--traffic");
    json_decref(heaviest.pairs);
}
