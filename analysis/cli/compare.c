/* instr diff, instr scaling and instr trend. */
#include "cli/reading.h"
#include "compare/history.h"
#include "compare/limit.h"
#include "store/parts.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_HELP "  -f, --format FORMAT    text (the default) or json\n"
#define COMMON_HELP                                                                                \
    "  -o, --output FILE      write there, not to stdout\n"                                        \
    "  -n, --top N            N rows in each list of the text\n"                                   \
    "  -a, --all              every row\n"
#define EVENT_HELP "  -e, --event NAME       weigh functions by cpu-time or by wall-time\n"

static const char diff_help[] =
    "Usage: instr diff OLD NEW [options]\n"
    "Shows what changed between two runs: in findings, by call path, function, MPI call site,\n"
    "region and counter, and in build, MPI library and placement. Each is a merged profile, a run\n"
    "folder or an output folder; or all the folders over which a run is spread.\n"
    "\n" FORMAT_HELP COMMON_HELP EVENT_HELP
    "  --fail-above LIMIT     exit with 3 if NEW exceeds OLD by more than a percentage. LIMIT is\n"
    "                         PERCENT for the time, memory=PERCENT for the peak memory,\n"
    "                         function:NAME=PERCENT or region:NAME=PERCENT; may be repeated\n"
    "\n"
    "Examples:\n"
    "  instr diff before.h5 after.h5\n"
    "  instr diff baseline.h5 instr-results --fail-above 5\n"
    "  instr diff baseline.h5 instr-results --fail-above function:solve=10 --fail-above "
    "memory=20\n";

static const char scaling_help[] =
    "Usage: instr scaling PATH... [options]\n"
    "Compares runs of several sizes with the smallest: speed-up, efficiencies, and the functions\n"
    "and MPI calls that lose the scaling. Each PATH is a merged profile or a run's folder.\n"
    "\n"
    "  --strong               the problem is the same in every run (the default)\n"
    "  --weak                 the problem grows with the number of ranks and threads\n" FORMAT_HELP
        COMMON_HELP "\n"
    "Examples:\n"
    "  instr scaling np16.h5 np64.h5 np256.h5\n"
    "  instr scaling --weak instr-results/*\n";

static const char trend_help[] =
    "Usage: instr trend PATH... [options]\n"
    "Follows time, efficiencies, losses and the costliest functions over many runs of one code, "
    "in\n"
    "the order of their start. Marks each run at which something changed by more than the runs'\n"
    "own scatter, with what changed in build or set-up. Each PATH is a merged profile, a run's\n"
    "folder, or a folder of those; by default instr-results.\n"
    "\n"
    "  -f, --format FORMAT    text (the default), json or html\n" COMMON_HELP EVENT_HELP "\n"
    "Examples:\n"
    "  instr trend instr-results\n"
    "  instr trend nightly/*.h5 --format html -o trend.html\n";

enum { FAIL_ABOVE = 256, STRONG, WEAK };
enum format { TEXT, JSON, HTML };

#define COMMON_OPTIONS                                                                             \
    {"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'},            \
        {"top", required_argument, NULL, 'n'}, {"all", no_argument, NULL, 'a'},                    \
        {"help", no_argument, NULL, 'h'},

struct request {
    const char *output, *measure;
    int format, top;
    bool all, weak;
    struct limit *limits;
    size_t limit_count;
    struct run_list runs;
};

struct command {
    const char *help, *short_options;
    const struct option *options;
    bool is_trend;
    int (*carry_out)(const struct request *request);
};

/* A later limit on the same thing replaces the earlier. */
static bool add_limit(struct request *request, const char *text)
{
    static const char *const kinds[] = {"time", "memory", "function", "region", NULL};
    const char *equals = strrchr(text, '='), *colon = memchr(text, ':', equals ? equals - text : 0);
    struct limit limit = {LIMIT_TIME, ""};
    if (equals) {
        const char *kind = memory_format("%.*s", (int)((colon ?: equals) - text), text);
        while (kinds[limit.kind] && strcasecmp(kinds[limit.kind], kind) != 0)
            limit.kind++;
        limit.name = colon ? memory_format("%.*s", (int)(equals - colon - 1), colon + 1) : "";
    }
    if (!kinds[limit.kind] || (limit.kind >= LIMIT_FUNCTION) != (*limit.name != 0) ||
        (!equals && strchr(text, ':'))) {
        cli_bad_usage("diff",
                      "--fail-above takes PERCENT, memory=PERCENT, function:NAME=PERCENT or "
                      "region:NAME=PERCENT, not '%s'",
                      text);
        return false;
    }
    if (!cli_read_percent("diff", "--fail-above", equals ? equals + 1 : text, &limit.share))
        return false;
    size_t at = 0;
    while (at < request->limit_count && (request->limits[at].kind != limit.kind ||
                                         strcmp(request->limits[at].name, limit.name) != 0))
        at++;
    if (at == request->limit_count)
        (void)APPEND(request->limits, request->limit_count);
    request->limits[at] = limit;
    return true;
}

static int parse(int argc, char **argv, const struct command *command, struct request *request)
{
    static const char *const measures[] = {"cpu-time", "wall-time", "cpu", "wall", NULL};
    const char *const formats[] = {"text", "json", command->is_trend ? "html" : NULL, NULL};
    for (int found;
         (found = getopt_long(argc, argv, command->short_options, command->options, NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(command->help);
        if (found == '?' || found == ':')
            return cli_bad_option(found, argv, command->options);
        if ((found == 'f' &&
             (request->format = cli_choose(argv[0], "--format", optarg, formats)) < 0) ||
            (found == 'n' && !cli_read_count(argv[0], "--top", optarg, 1, &request->top)) ||
            (found == FAIL_ABOVE && !add_limit(request, optarg)))
            return CLI_BAD_USAGE;
        if (found == 'e') {
            int chosen = cli_choose(argv[0], "--event", optarg, measures);
            if (chosen < 0)
                return CLI_BAD_USAGE;
            request->measure = measures[chosen % 2];
        }
        request->output = found == 'o' ? optarg : request->output;
        request->all |= found == 'a';
        request->weak = found == WEAK || (request->weak && found != STRONG);
    }
    return cli_would_overwrite(argv[0], request->output) ? CLI_BAD_USAGE : CLI_GO_ON;
}

static int run_command(int argc, char **argv, const struct command *command)
{
    static const char *const by_default[] = {DEFAULT_RESULTS, NULL};
    struct request request = {0};
    int status = parse(argc, argv, command, &request);
    const char *const *paths =
        command->is_trend && optind == argc ? by_default : (const char *const *)argv + optind;
    if (status == CLI_GO_ON)
        status = run_list_create(paths, command->is_trend, &request.runs) < 0
                     ? cli_fail_as_noted()
                     : command->carry_out(&request);
    run_list_clear(&request.runs);
    free(request.limits);
    return status;
}

static struct report *open_run(const struct request *request, size_t index, bool quiet)
{
    const char *const *paths = request->runs.runs[index].paths;
    return cli_open_report(*paths,
                           &(struct profile_options){.quiet = quiet, .other_parts = paths + 1});
}

static int close_runs(struct runs runs, int status)
{
    for (size_t i = 0; i < runs.count; i++)
        status = cli_close_report(runs.reports[i], status);
    free(runs.reports);
    return status;
}

/* Opens all the runs, and closes them again after `compare`. */
static int with_runs(const struct request *request,
                     int (*compare)(struct runs runs, const struct request *request))
{
    size_t count = request->runs.count;
    struct runs runs = {memory_array(count, sizeof *runs.reports), count};
    for (size_t i = 0; i < count; i++)
        if (!(runs.reports[i] = open_run(request, i, false)))
            return close_runs(runs, CLI_FAILED);
    return close_runs(runs, compare(runs, request));
}

static size_t rows_wanted(const struct request *request)
{
    return request->all && !request->top ? SIZE_MAX : (size_t)request->top;
}

/* Releases the document. */
static int write_out(json_t *document, const struct request *request,
                     void (*print)(const json_t *document, struct page *page, size_t top))
{
    FILE *output = cli_open_output(request->output);
    if (output && request->format == JSON) {
        json_write_document(output, json_incref(document));
    } else if (output && request->format == HTML) {
        history_write_page(document, output);
    } else if (output) {
        struct page page = page_on(output);
        print(document, &page, rows_wanted(request));
    }
    json_decref(document);
    return output ? cli_close_output(output, request->output) : CLI_FAILED;
}

static int judge(const json_t *diff, const struct request *request)
{
    int status = CLI_DONE;
    const char *said = NULL;
    for (size_t i = 0; i < request->limit_count; i++) {
        struct verdict verdict = limit_judge(&request->limits[i], diff);
        if (verdict.text && verdict.text != said)
            cli_fail("%s", said = verdict.text);
        if (verdict.outcome != LIMIT_KEPT && status != CLI_LIMIT_EXCEEDED)
            status = verdict.outcome == LIMIT_EXCEEDED ? CLI_LIMIT_EXCEEDED : CLI_FAILED;
    }
    return status;
}

static int run_diff(struct runs runs, const struct request *request)
{
    json_t *diff = diff_create(runs.reports[OLD], runs.reports[NEW], request->measure);
    int status = write_out(json_incref(diff), request, diff_print);
    if (status == CLI_DONE)
        status = judge(diff, request);
    json_decref(diff);
    return status;
}

static int carry_out_diff(const struct request *request)
{
    if (request->runs.count != 2)
        return cli_bad_usage("diff", "give two runs, the old and the new, not %zu",
                             request->runs.count);
    return with_runs(request, run_diff);
}

int cli_diff(int argc, char **argv)
{
    static const struct option options[] = {{"fail-above", required_argument, NULL, FAIL_ABOVE},
                                            {"event", required_argument, NULL, 'e'},
                                            COMMON_OPTIONS{0}};
    return run_command(argc, argv,
                       &(struct command){diff_help, ":f:o:n:e:ah", options, false, carry_out_diff});
}

static double size_of(struct report *report)
{
    return scaling_size(report_get(report, "run"));
}

static int compare_sizes(const void *first, const void *second)
{
    struct report *a = *(struct report *const *)first, *b = *(struct report *const *)second;
    if (size_of(a) != size_of(b))
        return size_of(a) < size_of(b) ? -1 : 1;
    return (a->run->start_unix_ns > b->run->start_unix_ns) -
           (a->run->start_unix_ns < b->run->start_unix_ns);
}

static int run_scaling(struct runs runs, const struct request *request)
{
    qsort(runs.reports, runs.count, sizeof *runs.reports, compare_sizes);
    double smallest = size_of(runs.reports[0]);
    if (smallest == size_of(runs.reports[runs.count - 1]))
        return cli_bad_usage(
            "scaling", "every run has %.0f %s%s; 'instr diff' compares runs of one size", smallest,
            smallest > runs.reports[0]->run->ranks ? "thread" : "rank", plural(smallest));
    return write_out(scaling_create(runs, request->weak), request, scaling_print);
}

static int carry_out_scaling(const struct request *request)
{
    if (request->runs.count < 2)
        return cli_bad_usage("scaling", "give two or more runs, such as instr-results/*");
    return with_runs(request, run_scaling);
}

int cli_scaling(int argc, char **argv)
{
    static const struct option options[] = {{"strong", no_argument, NULL, STRONG},
                                            {"weak", no_argument, NULL, WEAK},
                                            COMMON_OPTIONS{0}};
    return run_command(
        argc, argv,
        &(struct command){scaling_help, ":f:o:n:ah", options, false, carry_out_scaling});
}

/* One run at a time is open. One that cannot be read is named, and fails the command at its end. */
static int carry_out_trend(const struct request *request)
{
    bool by_wall = request->measure && strcmp(request->measure, "wall-time") == 0;
    struct history *history = history_create(by_wall ? WALL_CLOCK : CPU_CLOCK);
    for (size_t i = 0; i < request->runs.count; i++) {
        struct report *report = open_run(request, i, true);
        if (report)
            history_add(history, report);
        cli_close_report(report, CLI_DONE);
    }
    size_t read = history_run_count(history), left_out = request->runs.count - read;
    int status =
        read ? write_out(history_document(history, rows_wanted(request)), request, history_print)
             : CLI_FAILED;
    history_destroy(history);
    if (read && left_out)
        return cli_fail("the trend leaves out %zu run%s that could not be read", left_out,
                        plural((double)left_out));
    return status;
}

int cli_trend(int argc, char **argv)
{
    static const struct option options[] = {{"event", required_argument, NULL, 'e'},
                                            COMMON_OPTIONS{0}};
    return run_command(
        argc, argv, &(struct command){trend_help, ":f:o:n:e:ah", options, true, carry_out_trend});
}
