/* instr diff and instr scaling. */
#include "compare/compare.h"
#include "cli/reading.h"

#include <getopt.h>
#include <stdlib.h>

#define COMMON_HELP                                                                                \
    "  -f, --format FORMAT    text (the default) or json\n"                                        \
    "  -o, --output FILE      write there, not to stdout\n"                                        \
    "  -n, --top N            N rows in each list of the text\n"                                   \
    "  -a, --all              every row\n"

static const char diff_help[] =
    "Usage: instr diff OLD NEW [options]\n"
    "Shows what changed between two runs: by function, MPI call site, region and counter, and in\n"
    "build, MPI library and placement. Each is a merged profile, a run folder or an output "
    "folder.\n"
    "\n" COMMON_HELP "  -e, --event NAME       list functions by cpu-time or by wall-time\n"
    "  --fail-above PERCENT   exit with 3 if NEW takes more than that much longer than OLD\n"
    "\n"
    "Examples:\n"
    "  instr diff before.h5 after.h5\n"
    "  instr diff baseline.h5 instr-results --fail-above 5\n";

static const char scaling_help[] =
    "Usage: instr scaling PATH... [options]\n"
    "Compares runs of several sizes with the smallest: speed-up, efficiencies, and the functions\n"
    "and MPI calls that lose the scaling. Each PATH is a merged profile or a run's folder.\n"
    "\n"
    "  --strong               the problem is the same in every run (the default)\n"
    "  --weak                 the problem grows with the number of ranks and threads\n" COMMON_HELP
    "\n"
    "Examples:\n"
    "  instr scaling np16.h5 np64.h5 np256.h5\n"
    "  instr scaling --weak instr-results/*\n";

enum { FAIL_ABOVE = 256, STRONG, WEAK };

#define COMMON_OPTIONS                                                                             \
    {"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'},            \
        {"top", required_argument, NULL, 'n'}, {"all", no_argument, NULL, 'a'},                    \
        {"help", no_argument, NULL, 'h'},

struct request {
    const char *output, *measure;
    int as_json, top;
    bool all, weak;
    double limit; /* NAN for none */
};

static int parse(int argc, char **argv, const struct option *options, const char *help,
                 struct request *request)
{
    static const char *const measures[] = {"cpu-time", "wall-time", "cpu", "wall", NULL};
    bool is_diff = help == diff_help;
    *request = (struct request){.limit = NAN};
    for (int found; (found = getopt_long(argc, argv, is_diff ? ":f:o:n:e:ah" : ":f:o:n:ah", options,
                                         NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found == '?' || found == ':')
            return cli_bad_option(found, argv, options);
        if ((found == 'f' && (request->as_json = cli_choose_text_or_json(argv[0], optarg)) < 0) ||
            (found == 'n' && !cli_read_count(argv[0], "--top", optarg, 1, &request->top)) ||
            (found == FAIL_ABOVE &&
             !cli_read_percent(argv[0], "--fail-above", optarg, &request->limit)))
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

static int close_runs(struct runs runs, int status)
{
    for (size_t i = 0; i < runs.count; i++)
        status = cli_close_report(runs.reports[i], status);
    free(runs.reports);
    return status;
}

/* Opens the paths that follow the options, and closes them again after `compare`. */
static int with_runs(int argc, char **argv, const struct request *request,
                     int (*compare)(struct runs runs, const struct request *request))
{
    size_t count = (size_t)(argc - optind);
    struct runs runs = {memory_array(count, sizeof *runs.reports), count};
    for (size_t i = 0; i < count; i++)
        if (!(runs.reports[i] = cli_open_report(argv[optind + i], NULL)))
            return close_runs(runs, CLI_FAILED);
    return close_runs(runs, compare(runs, request));
}

/* Releases the document. */
static int write_out(json_t *document, const struct request *request,
                     void (*print)(const json_t *document, struct page *page, size_t top))
{
    FILE *output = cli_open_output(request->output);
    if (output && request->as_json) {
        json_write_document(output, json_incref(document));
    } else if (output) {
        struct page page = page_on(output);
        print(document, &page, request->all && !request->top ? SIZE_MAX : (size_t)request->top);
    }
    json_decref(document);
    return output ? cli_close_output(output, request->output) : CLI_FAILED;
}

/* A run that was cut short looks fast, and must not pass for that. */
static int judge(struct runs runs, double change, double limit)
{
    if (!runs.reports[0]->run->complete)
        return cli_fail("--fail-above cannot be judged: the old run is incomplete");
    if (change > limit) {
        cli_fail("the new run takes %s more time, which is above the limit of %g%%",
                 units_percent(change).text, 100 * limit);
        return CLI_LIMIT_EXCEEDED;
    }
    if (!runs.reports[1]->run->complete)
        return cli_fail("--fail-above cannot be judged: the new run is incomplete");
    if (isnan(change))
        return cli_fail("--fail-above cannot be judged: the old run measured no time");
    return CLI_DONE;
}

static int run_diff(struct runs runs, const struct request *request)
{
    json_t *diff = diff_create(runs.reports[0], runs.reports[1], request->measure);
    double change = number_at(json_object_get(diff, "elapsed"), "change");
    int status = write_out(diff, request, diff_print);
    return status != CLI_DONE || isnan(request->limit) ? status
                                                       : judge(runs, change, request->limit);
}

int cli_diff(int argc, char **argv)
{
    static const struct option options[] = {{"fail-above", required_argument, NULL, FAIL_ABOVE},
                                            {"event", required_argument, NULL, 'e'},
                                            COMMON_OPTIONS{0}};
    struct request request;
    int status = parse(argc, argv, options, diff_help, &request);
    if (status != CLI_GO_ON)
        return status;
    if (argc - optind != 2)
        return cli_bad_usage("diff", "give two runs, the old and the new");
    return with_runs(argc, argv, &request, run_diff);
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

int cli_scaling(int argc, char **argv)
{
    static const struct option options[] = {{"strong", no_argument, NULL, STRONG},
                                            {"weak", no_argument, NULL, WEAK},
                                            COMMON_OPTIONS{0}};
    struct request request;
    int status = parse(argc, argv, options, scaling_help, &request);
    if (status != CLI_GO_ON)
        return status;
    if (argc - optind < 2)
        return cli_bad_usage("scaling", "give two or more runs, such as instr-results/*");
    return with_runs(argc, argv, &request, run_scaling);
}
