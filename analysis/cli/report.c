#include "base/text.h"
#include "cli/reading.h"
#include "html/html.h"
#include "report/flat.h"
#include "report/text/text.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: instr report [PATH...] [options]\n"
    "Shows where a run's time went, and what to fix. PATH is a merged profile, a run folder, a\n"
    "rank file, or an output folder, whose newest run is taken; by default instr-results.\n"
    "A run that is spread over several folders takes them all.\n"
    "\n"
    "  -f, --format FORMAT    text (the default), json, csv or html\n"
    "  -o, --output FILE      write there, not to stdout\n"
    "\n"
    "Parts, shown in full instead of the overview; json and csv take one:\n"
    "  --findings  --losses  --quality  --ranks  --threads  --regions  --counters\n"
    "  --functions  --modules  --tree  --lines  --parallel-regions\n"
    "  --mpi  --sites  --mpi-paths  --sizes  --communicators  --traffic\n"
    "  --files  --file-paths  --memory  --heap\n"
    "  --positions            where the ranks of an unfinished run stood\n"
    "  --callers NAME         the paths that lead to a function; part of its name will do\n"
    "  --table NAME           any section, or a plugin's table such as os/process\n"
    "  --tables               list those\n"
    "\n"
    "Narrowing and widening:\n"
    "  -r, --rank N           only that rank\n"
    "  --thread N             only that thread of every rank\n"
    "  -e, --event NAME       weigh code by cpu-time, wall-time, kernel-time, blocked-time,\n"
    "                         another sampled event, a counter, or 'samples'\n"
    "  --per-rank             --functions, or a plugin's --table, for each rank in turn\n"
    "  -n, --top N            N rows in each list\n"
    "  --min-percent P        leave out branches of a tree under P%\n"
    "  -a, --all              leave nothing out\n"
    "\n"
    "For a run that is not merged yet:\n"
    "  -j, --jobs N           merge with N processes\n"
    "  -b, --binaries PATH    a moved program or library, or a folder of them; may be repeated\n"
    "\n"
    "Examples:\n"
    "  instr report\n"
    "  instr report profile.h5 --tree --rank 3\n"
    "  instr report --callers memcpy\n"
    "  instr report --format csv --sites -o sites.csv\n"
    "  instr report --format csv --functions --per-rank\n"
    "  instr report --format html -o report.html\n";

enum format { TEXT, JSON, CSV, HTML };
static const char *const formats[] = {"text", "json", "csv", "html", NULL};

static const struct part {
    const char *option, *section;
    void (*print)(struct text *text);
} parts[] = {
    {"positions", "positions", text_positions},
    {"findings", "findings", text_findings},
    {"losses", "losses", text_losses},
    {"ranks", "ranks", text_ranks},
    {"threads", "threads", text_threads},
    {"functions", "functions", text_functions},
    {"modules", "modules", text_modules},
    {"tree", "call_tree", text_tree},
    {"lines", "lines", text_lines},
    {"mpi", "mpi", text_mpi},
    {"sites", "mpi_sites", text_sites},
    {"mpi-paths", "mpi_paths", text_mpi_paths},
    {"sizes", "message_sizes", text_sizes},
    {"communicators", "communicators", text_communicators},
    {"traffic", "traffic", text_traffic},
    {"files", "files", text_files},
    {"file-paths", "file_paths", text_file_paths},
    {"memory", "memory", text_memory},
    {"heap", "heap", text_heap},
    {"regions", "regions", text_regions},
    {"parallel-regions", "parallel_regions", text_parallel_regions},
    {"counters", "counters", text_counters},
    {"quality", "quality", text_quality},
    {"tables", NULL, text_table_list},
};

enum { CALLERS = 256, TABLE, THREAD, PER_RANK, MIN_PERCENT, FIRST_PART };

static const struct option settings[] = {
    {"format", required_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"callers", required_argument, NULL, CALLERS},
    {"table", required_argument, NULL, TABLE},
    {"rank", required_argument, NULL, 'r'},
    {"thread", required_argument, NULL, THREAD},
    {"event", required_argument, NULL, 'e'},
    {"per-rank", no_argument, NULL, PER_RANK},
    {"top", required_argument, NULL, 'n'},
    {"min-percent", required_argument, NULL, MIN_PERCENT},
    {"all", no_argument, NULL, 'a'},
    {"jobs", required_argument, NULL, 'j'},
    {"binaries", required_argument, NULL, 'b'},
    {"help", no_argument, NULL, 'h'},
};

enum {
    PART_COUNT = sizeof parts / sizeof *parts,
    SETTING_COUNT = sizeof settings / sizeof *settings,
};

struct request {
    const char *path, *output, *callers, *event;
    int format, rank, thread, top;
    bool all, parts[PART_COUNT];
    struct source table;
    struct text text;
    struct measures measures;
    struct profile_options merging;
    const char **binaries;
};

/* Returns false for a bad value, having said so. */
static bool take_option(struct request *request, int found, const char *value)
{
    switch (found) {
    case 'f':
        return (request->format = cli_choose("report", "--format", value, formats)) >= 0;
    case 'r':
        return cli_read_count("report", "--rank", value, 0, &request->rank);
    case THREAD:
        return cli_read_count("report", "--thread", value, 0, &request->thread);
    case 'n':
        return cli_read_count("report", "--top", value, 1, &request->top);
    case 'j':
        return cli_read_count("report", "--jobs", value, 1, &request->merging.jobs);
    case MIN_PERCENT:
        return cli_read_percent("report", "--min-percent", value, &request->text.min_share);
    case 'b':
        return cli_add_binaries("report", value, request->binaries);
    case 'o':
        request->output = value;
        break;
    case CALLERS:
        request->callers = value;
        break;
    case TABLE:
        request->table.name = value;
        break;
    case 'e':
        request->event = value;
        break;
    case PER_RANK:
        request->table.per_rank = true;
        break;
    case 'a':
        request->all = true;
        break;
    default:
        request->parts[found - FIRST_PART] = true;
    }
    return true;
}

static int count_parts(const struct request *request)
{
    int count = !!request->callers + !!request->table.name;
    for (int i = 0; i < PART_COUNT; i++)
        count += request->parts[i];
    return count;
}

/* The functions of each rank are a plain table in every format. */
static bool choose_table_by_rank(struct request *request)
{
    for (int i = 0; i < PART_COUNT && !request->table.name; i++)
        if (request->parts[i] && parts[i].print == text_functions) {
            request->parts[i] = false;
            request->table.name = parts[i].section;
        }
    if (request->format == CSV && count_parts(request) == 0)
        request->table.name = "functions";
    const char *name = request->table.name;
    return name && (strchr(name, '/') || strcmp(name, "functions") == 0);
}

/* An option that the format cannot honour is refused, not ignored. */
static int check_format(struct request *request)
{
    const char *format = formats[request->format];
    if (request->table.per_rank && !choose_table_by_rank(request))
        return cli_bad_usage("report", "--per-rank needs --functions or --table PLUGIN/TABLE");
    if (request->format == TEXT)
        return CLI_GO_ON;
    if (request->event || request->top || !isnan(request->text.min_share))
        return cli_bad_usage("report",
                             "--event, --top and --min-percent are for text; %s has "
                             "every event and row",
                             format);
    int count = count_parts(request);
    if (request->format == HTML && (count > 0 || request->thread != PROFILE_ALL))
        return cli_bad_usage("report", "html shows the whole run; only --rank goes with it");
    if (count > 1)
        return cli_bad_usage("report", "%s takes one part at a time", format);
    for (int i = 0; i < PART_COUNT; i++)
        if (request->parts[i])
            request->table.name = parts[i].section;
    if (count == 1 && !request->table.name)
        return cli_bad_usage("report", "--callers and --tables are for text, not %s", format);
    if (request->format == CSV && !request->table.name)
        request->table.name = "functions";
    return CLI_GO_ON;
}

static int parse(int argc, char **argv, struct request *request)
{
    struct option options[SETTING_COUNT + PART_COUNT + 1] = {0};
    memcpy(options, settings, sizeof settings);
    for (int i = 0; i < PART_COUNT; i++)
        options[SETTING_COUNT + i] = (struct option){parts[i].option, .val = FIRST_PART + i};
    for (int found; (found = getopt_long(argc, argv, ":f:o:r:e:n:j:b:ah", options, NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found == '?' || found == ':')
            return cli_bad_option(found, argv, options);
        if (!take_option(request, found, optarg))
            return CLI_BAD_USAGE;
    }
    request->path = argv[optind];
    request->merging.other_parts = cli_other_parts(argc, argv);
    return cli_would_overwrite("report", request->output) ? CLI_BAD_USAGE : check_format(request);
}

static int unknown_table(struct report *report, const char *name)
{
    struct instr_nearest nearest = {.typed = name};
    const char *section, *description;
    for (size_t i = 0; (section = data_section_name(i, &description)); i++)
        instr_nearest_offer(&nearest, section);
    for (const char *const *table = profile_table_names(report->profile); *table; table++)
        instr_nearest_offer(&nearest, *table);
    if (instr_nearest_is_close(&nearest))
        return cli_bad_usage("report", "this run has no table '%s'; did you mean '%s'?", name,
                             nearest.best);
    return cli_bad_usage("report", "this run has no table '%s'; --tables lists them", name);
}

/* Checks what only the run can tell. */
static int select_from(struct report *report, struct request *request)
{
    int rank = request->rank, thread = request->thread;
    if (rank >= report->run->ranks)
        return cli_bad_usage("report", "there is no rank %d; the run has 0 to %d", rank,
                             report->run->ranks - 1);
    if (rank != PROFILE_ALL && !report->run->rank[rank].measured)
        return cli_fail("rank %d was not measured: it is %s", rank, report->run->rank[rank].state);
    report->rank = request->format == HTML ? PROFILE_ALL : rank;
    report->thread = thread;
    if (thread != PROFILE_ALL && json_array_size(report_get(report, "threads")) == 0)
        return cli_bad_usage("report", "there is no thread %d; --threads lists them", thread);
    if (request->table.name && !data_exists(report, request->table.name))
        return unknown_table(report, request->table.name);
    if (request->event) {
        request->measures = measures_of(report);
        if (!(request->text.measure = measures_find(report, &request->measures, request->event)))
            return cli_bad_usage("report", "%s", instr_last_error());
    }
    return CLI_GO_ON;
}

static int write_text(struct report *report, const struct request *request, FILE *output)
{
    struct text text = request->text;
    text.report = report;
    text.page = page_on(output);
    text.detailed = count_parts(request) > 0;
    text.top = request->top ? (size_t)request->top : request->all ? SIZE_MAX : 0;
    text.min_share = request->all && isnan(text.min_share) ? 0 : text.min_share;
    uint32_t callee = request->callers ? text_find_function(&text, request->callers) : 0;
    if (request->callers && !callee)
        return cli_fail_as_noted();
    text_title(&text);
    text_ending(&text);
    if (!text.detailed)
        text_overview(&text);
    for (int i = 0; i < PART_COUNT; i++)
        if (request->parts[i])
            parts[i].print(&text);
    if (callee)
        text_callers(&text, callee);
    if (request->table.name)
        text_table(&text, request->table);
    return CLI_DONE;
}

static int write_report(struct report *report, const struct request *request, FILE *output)
{
    if (request->format == TEXT)
        return write_text(report, request, output);
    if (request->format == HTML)
        html_write(report, request->rank, output);
    else if (!request->table.name)
        data_write_all(report, output);
    else if (request->format == JSON)
        data_write(report, request->table, output);
    else if (flat_write_csv(report, request->table, output) == 0)
        fprintf(stderr, "instr: %s has no rows in this run\n", request->table.name);
    if (request->table.name && !report->run->complete)
        fputs("instr: the run is incomplete; 'instr report' says how\n", stderr);
    return CLI_DONE; /* closing the report tells of a failure to read */
}

static int carry_out(struct report *report, struct request *request)
{
    int status = select_from(report, request);
    if (status != CLI_GO_ON)
        return status;
    FILE *output = cli_open_output(request->output);
    if (!output)
        return CLI_FAILED;
    status = write_report(report, request, output);
    return cli_close_output(output, request->output) == CLI_DONE ? status : CLI_FAILED;
}

int cli_report(int argc, char **argv)
{
    struct request request = {.rank = PROFILE_ALL,
                              .thread = PROFILE_ALL,
                              .text = {.min_share = NAN},
                              .binaries = memory_array((size_t)argc + 1, sizeof(char *))};
    request.merging.binaries = request.binaries;
    int status = parse(argc, argv, &request);
    if (status == CLI_GO_ON) {
        struct report *report = cli_open_report(request.path, &request.merging);
        status = report ? cli_close_report(report, carry_out(report, &request)) : CLI_FAILED;
    }
    free(request.measures.items);
    free(request.binaries);
    return status;
}
