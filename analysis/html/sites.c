/* Places in the source: the MPI call sites, the hottest lines, and the text around both. */
#include "html/data.h"
#include "present/names.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_SITES = 1000, MOST_HOT_LINES = 200, MOST_QUOTED_SITES = 100, CONTEXT_LINES = 5 };

static json_t *brief_name(const char *function)
{
    return json_text_or_null(name_brief_kept(function));
}

/* The same for a row of mpi_sites and for its rows of message_sizes. */
static int64_t site_identity(const json_t *row)
{
    return string_id(memory_format("%s %s %s", text_at(row, "function"), text_at(row, "address"),
                                   text_at(row, "module")));
}

json_t *html_sites(const struct html_source *source)
{
    json_t *sites = html_excerpt(source, "mpi_sites", MOST_SITES), *size_lists = json_array();
    struct keyset identities = {.width = 1};
    EACH_JSON (site, json_object_get(sites, "rows")) {
        json_put(site, "brief", brief_name(text_at(site, "caller")));
        json_put(site, "sizes", json_array());
        if (keyset_add(&identities, (int64_t[]){site_identity(site)}) ==
            json_array_size(size_lists))
            json_array_append(size_lists, json_object_get(site, "sizes"));
    }
    EACH_JSON (bin, report_get(source->report, "message_sizes")) {
        ptrdiff_t site = keyset_find(&identities, (int64_t[]){site_identity(bin)});
        if (site >= 0 && number_at(bin, "from_bytes") >= 0)
            json_array_append_new(json_array_get(size_lists, (size_t)site),
                                  json_pack("[OO]", json_object_get(bin, "from_bytes"),
                                            json_object_get(bin, "messages")));
    }
    keyset_clear(&identities);
    json_decref(size_lists);
    return sites;
}

struct quotes {
    profile *profile;
    struct keyset files, lines;
    json_t *list; /* for each file, its name and its lines */
};

static void quote_around(struct quotes *quotes, const char *file, int middle)
{
    if (middle <= 0 || middle >= INT_MAX - CONTEXT_LINES)
        return;
    for (int line = middle - CONTEXT_LINES; line <= middle + CONTEXT_LINES; line++) {
        const char *text = line > 0 ? profile_source(quotes->profile, file, line) : NULL;
        size_t known = quotes->lines.count;
        if (!text || keyset_add(&quotes->lines, (int64_t[]){string_id(file), line}) < known)
            continue;
        size_t index = keyset_add(&quotes->files, (int64_t[]){string_id(file)});
        if (index == json_array_size(quotes->list))
            json_array_append_new(quotes->list, json_pack("[o[]]", json_text(file)));
        json_array_append_new(json_array_get(json_array_get(quotes->list, index), 1),
                              json_pack("[io]", line, json_text(text)));
    }
}

static void quote_place(struct quotes *quotes, const json_t *place)
{
    quote_around(quotes, text_at(place, "file"), (int)fmax(0, number_at(place, "line")));
}

static void quote_sites_and_findings(struct quotes *quotes, struct report *report)
{
    const json_t *sites = report_get(report, "mpi_sites");
    for (size_t i = 0; i < json_array_size(sites) && i < MOST_QUOTED_SITES; i++)
        quote_place(quotes, json_array_get(sites, i));
    EACH_JSON (finding, report_get(report, "findings")) {
        quote_place(quotes, finding);
        quote_place(quotes, json_object_get(finding, "site"));
    }
    EACH_JSON (position, report_get(report, "positions"))
        quote_place(quotes, json_object_get(position, "call"));
}

/* By the first measure. A line is listed if it is among the hottest, or is quoted beside one. */
static json_t *hot_lines(struct quotes *quotes, const struct html_source *source)
{
    json_t *list = json_array();
    if (source->measures.count == 0)
        return list;
    const struct profile_costs *costs = source->measures.items[0].costs;
    const struct profile_function *functions = profile_code(source->profile)->functions;
    size_t count;
    struct profile_line *lines = profile_lines(source->profile, costs, &count);
    for (size_t i = 0, calls = 0; i < count; i++) {
        const struct profile_frame *at = &lines[i].at;
        if (at->line <= 0 || !*at->file)
            continue;
        if (json_array_size(list) < MOST_HOT_LINES ||
            (lines[i].total > costs->total / 100 && calls++ < MOST_HOT_LINES))
            quote_around(quotes, at->file, at->line);
        else if (keyset_find(&quotes->lines, (int64_t[]){string_id(at->file), at->line}) < 0)
            continue;
        json_array_append_new(
            list,
            JSON_OBJECT({"function", brief_name(functions[at->function].name)},
                        {"file", json_text(at->file)}, {"line", json_integer(at->line)},
                        {"self", json_cell(lines[i].self)}, {"total", json_cell(lines[i].total)}));
    }
    free(lines);
    return list;
}

json_t *html_lines(const struct html_source *source)
{
    struct quotes quotes = {source->profile, .files.width = 1, .lines.width = 2,
                            .list = json_array()};
    quote_sites_and_findings(&quotes, source->report);
    json_t *hot = hot_lines(&quotes, source);
    keyset_clear(&quotes.files);
    keyset_clear(&quotes.lines);
    return json_pack("{so so}", "hot", hot, "text", quotes.list);
}
