#include "cli/reading.h"
#include "report/text/text.h"
#include "schema/core.h"

#include <getopt.h>
#include <stdlib.h>
#include <time.h>

static const char help[] =
    "Usage: instr status [PATH...] [options]\n"
    "Shows where the ranks of a running, stuck or killed job are, and who waits for whom. It only\n"
    "reads the job's journals. PATH is a run folder, or an output folder, whose newest run is\n"
    "taken; by default instr-results. A run that is spread over several folders takes them all.\n"
    "\n"
    "  -f, --format FORMAT   text (the default) or json\n"
    "  -a, --all             every group of ranks, however many there are\n"
    "\n"
    "Examples:\n"
    "  instr status\n"
    "  watch instr status /scratch/me/instr-results\n";

/* How long ago the latest flush of any rank was, by this machine's clock. */
static double seconds_since_flush(const struct profile_run *run)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double latest = NAN;
    for (int rank = 0; rank < run->ranks; rank++)
        latest = fmax(latest, cell_seconds(run->rank[rank].start_unix_ns) +
                                  cell_seconds(run->rank[rank].wall));
    double age = (double)now.tv_sec + (double)now.tv_nsec / 1e9 - latest;
    return age < 0 ? 0 : age;
}

static void print_text(struct report *report, const struct hang *hang, bool all)
{
    struct text text = {report, page_on(stdout), .detailed = true, .top = all ? SIZE_MAX : 0};
    text_title(&text);
    text_ending(&text);
    text_positions(&text);
    if (hang->group_count == 0)
        return;
    page_note(&text.page, "The latest flush was %s ago.",
              units_seconds(seconds_since_flush(report->run)).text);
    page_heading(&text.page, "Who waits for whom", NULL);
    for (size_t i = 0; i < hang->cause_count; i++)
        page_paragraph(&text.page, STYLE_BAD, "  - ", "%s", hang->causes[i].text);
    if (hang->cause_count == 0)
        page_paragraph(&text.page, STYLE_PLAIN, "  ",
                       "No rank has waited unusually long for another.");
}

static void print_json(struct report *report, const struct hang *hang)
{
    json_t *causes = json_array();
    for (size_t i = 0; i < hang->cause_count; i++) {
        const struct hang_cause *cause = &hang->causes[i];
        json_array_append_new(
            causes,
            JSON_OBJECT({"text", json_text(cause->text)},
                        {"cost_s", json_seconds(cause->waited_ns)},
                        {"ranks", data_rank_array(cause->ranks, cause->rank_count)},
                        {"function", json_text(cause->function)}, {"file", json_text(cause->file)},
                        {"line", data_line(cause->line)}));
    }
    json_write_document(stdout,
                        JSON_OBJECT({"schema", json_integer(DATA_SCHEMA)},
                                    {"run", json_incref(report_get(report, "run"))},
                                    {"flush_age_s", json_figure(seconds_since_flush(report->run))},
                                    {"positions", json_incref(report_get(report, "positions"))},
                                    {"causes", causes}));
}

/* Merges only what is shown, which keeps a large job's status quick. */
static struct report *open_for_status(const char *path, const char *const *other_parts)
{
    const char **tables = NULL;
    size_t count = 0;
    for (const char *const *table = hang_tables; *table; table++)
        *APPEND(tables, count) = *table;
    *APPEND(tables, count) = TABLE_CORE_PLACEMENT; /* for the `run` section */
    *APPEND(tables, count) = NULL;
    struct report *report = cli_open_report(
        path, &(struct profile_options){.only = tables, .other_parts = other_parts});
    free(tables);
    return report;
}

int cli_status(int argc, char **argv)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"all", no_argument, NULL, 'a'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    int as_json = 0;
    bool all = false;
    for (int found; (found = getopt_long(argc, argv, ":f:ah", options, NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found == '?' || found == ':')
            return cli_bad_option(found, argv, options);
        all |= found == 'a';
        if (found == 'f' && (as_json = cli_choose_text_or_json("status", optarg)) < 0)
            return CLI_BAD_USAGE;
    }
    struct report *report = open_for_status(argv[optind], cli_other_parts(argc, argv));
    if (!report)
        return CLI_FAILED;
    const struct hang *hang = report_hang(report);
    if (hang && as_json)
        print_json(report, hang);
    else if (hang)
        print_text(report, hang, all);
    return cli_close_report(report, cli_close_output(stdout, NULL));
}
