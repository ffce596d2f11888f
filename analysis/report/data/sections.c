#include "report/data/data.h"

#include <string.h>

static const struct section {
    const char *name, *description;
    json_t *(*make)(struct report *report);
    void (*stream)(struct report *report, struct sink sink); /* for those that can be long */
} sections[] = {
    {"run", "what was run, where, and how it ended", data_run},
    {"findings", "what to fix, costliest first", data_findings},
    {"losses", "all the lost time, by cause", data_losses},
    {"account", "all ranks' time, as useful work and each kind of loss", data_account},
    {"efficiency", "the POP efficiencies", data_efficiency},
    {"time", "the split into compute, MPI transfer and waiting", data_time},
    {"quality", "what is missing, dropped or estimated", data_quality},
    {"overhead", "an estimate of instr's own cost", data_overhead},
    {"positions", "where the ranks of an unfinished run stood", data_positions},
    {"ranks", "each rank's host, CPUs, state, times and counters", NULL, data_ranks},
    {"threads", "each thread's times, summed over the ranks", data_threads},
    {"functions", "sampled time and counters of each function", data_functions},
    {"modules", "sampled time of the program and of each library", data_modules},
    {"call_tree", "sampled time of each call path", NULL, data_call_tree},
    {"lines", "sampled time of each source line", NULL, data_lines},
    {"mpi", "calls, time and bytes of each MPI function", data_mpi},
    {"mpi_sites", "the same for each call site, with its waiting", data_mpi_sites},
    {"mpi_paths", "the same for each call path", data_mpi_paths},
    {"message_sizes", "each call site's messages by size", data_message_sizes},
    {"communicators", "calls, time and bytes of each communicator", data_communicators},
    {"locality", "traffic within and between nodes", data_locality},
    {"traffic", "who sent how much to whom", NULL, data_traffic},
    {"file_interfaces", "which kinds of file call were measured", data_file_interfaces},
    {"files", "POSIX, stdio and MPI-IO calls on each file", data_files},
    {"file_paths", "the same for each call path", data_file_paths},
    {"memory", "each rank's memory, its growth and its limit", NULL, data_memory},
    {"heap", "what each call path allocated and kept", data_heap},
    {"regions", "time, counters and efficiencies of each region", data_regions},
    {"parallel_regions", "idle time and efficiency of each OpenMP region", data_parallel_regions},
    {"counters", "each event's total, outside MPI and inside", data_counters},
    {"metrics", "figures derived from the counters", data_metrics},
};

enum { SECTION_COUNT = sizeof sections / sizeof *sections };

static const struct section *find_section(const char *name)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
    return NULL;
}

const char *data_section_name(size_t index, const char **description)
{
    if (index >= SECTION_COUNT)
        return NULL;
    *description = sections[index].description;
    return sections[index].name;
}

bool data_exists(struct report *report, const char *name)
{
    for (const char *const *table = profile_table_names(report->profile); *table; table++)
        if (strcmp(*table, name) == 0)
            return true;
    return find_section(name) != NULL;
}

json_t *report_get(struct report *report, const char *name)
{
    const struct section *section = find_section(name);
    if (section && section->make && !json_object_get(report->sections, name))
        json_object_set_new(report->sections, name, must(section->make(report)));
    return json_object_get(report->sections, name);
}

void data_each_row(struct report *report, struct source source, struct sink sink)
{
    const struct section *section = find_section(source.name);
    if (!section) {
        data_table_rows(report, source, sink);
    } else if (source.per_rank) {
        data_functions_by_rank(report, sink);
    } else if (!section->make) {
        section->stream(report, sink);
    } else {
        json_t *whole = report_get(report, source.name);
        if (json_is_object(whole))
            sink.take(json_incref(whole), sink.user);
        EACH_JSON (row, whole)
            sink.take(json_incref(row), sink.user);
    }
}

static const char *plugin_of(const char *table)
{
    return string_text(string_id_of(table, strcspn(table, "/")));
}

/* {PLUGIN: {TABLE: "PLUGIN/TABLE"}} */
static json_t *plugin_tables(struct report *report)
{
    json_t *plugins = json_object();
    for (const char *const *name = profile_table_names(report->profile); *name; name++) {
        if (!data_is_plugin_table(*name))
            continue;
        const char *plugin = plugin_of(*name);
        if (!json_object_get(plugins, plugin))
            json_put(plugins, plugin, json_object());
        json_put(json_object_get(plugins, plugin), *name + strlen(plugin) + 1, json_text(*name));
    }
    return plugins;
}

/* ---- Writing, with a row on each line ---- */

struct list {
    FILE *output;
    int indent;
    size_t count;
};

static void start_item(struct list *list, const char *key)
{
    fprintf(list->output, "%s\n%*s", list->count++ ? "," : "", list->indent + 2, "");
    if (!key)
        return;
    json_t *text = json_text(key);
    json_write(list->output, text);
    json_decref(text);
    fputs(": ", list->output);
}

static void end_list(const struct list *list, char bracket)
{
    if (list->count)
        fprintf(list->output, "\n%*s", list->indent, "");
    fputc(bracket, list->output);
}

static struct list start_list(FILE *output, int indent, char bracket)
{
    fputc(bracket, output);
    return (struct list){output, indent};
}

static void write_row(json_t *row, void *user)
{
    struct list *list = user;
    start_item(list, NULL);
    json_write(list->output, row);
    json_decref(row);
}

static void write_source(struct report *report, struct source source, FILE *output, int indent)
{
    const struct section *section = find_section(source.name);
    if (section && section->make && !source.per_rank &&
        !json_is_array(report_get(report, source.name))) {
        json_write(output, report_get(report, source.name));
        return;
    }
    struct list rows = start_list(output, indent, '[');
    data_each_row(report, source, (struct sink){write_row, &rows});
    end_list(&rows, ']');
}

/* An object whose strings name the tables that go in their places. */
static void write_outline(struct report *report, json_t *outline, FILE *output, int indent)
{
    struct list members = start_list(output, indent, '{');
    const char *key;
    json_t *value;
    json_object_foreach (outline, key, value) {
        start_item(&members, key);
        if (json_is_string(value))
            write_source(report, (struct source){json_string_value(value)}, output, indent + 2);
        else if (json_is_object(value))
            write_outline(report, value, output, indent + 2);
        else
            json_write(output, value);
    }
    end_list(&members, '}');
}

void data_write(struct report *report, struct source source, FILE *output)
{
    write_source(report, source, output, 0);
    fputc('\n', output);
}

void data_write_all(struct report *report, FILE *output)
{
    json_t *outline = json_pack("{si}", "schema", DATA_SCHEMA);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        json_put(outline, sections[i].name, json_text(sections[i].name));
    json_put(outline, "plugins", plugin_tables(report));
    write_outline(report, outline, output, 0);
    fputc('\n', output);
    json_decref(outline);
}
