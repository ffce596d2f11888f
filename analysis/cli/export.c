#include "export/export.h"
#include "base/ranges.h"
#include "cli/reading.h"
#include "store/memory.h"
#include "store/path.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
    "Usage: instr export [PATH...] --format FORMAT -o FILE [options]\n"
    "\n"
    "Writes a run for another viewer. PATH is a merged profile, a run folder, a rank file or an\n"
    "output folder; the default is instr-results.\n"
    "\n"
    "  -f, --format FORMAT  pprof      for go tool pprof\n"
    "                       folded     for flamegraph.pl and speedscope; time in microseconds\n"
    "                       perfetto   for ui.perfetto.dev: calls, messages and samples in time\n"
    "                       otf2       for Vampir and ViTE: MPI calls and regions; -o is a folder\n"
    "                       callgrind  for KCachegrind and callgrind_annotate\n"
    "                       gmon       for gprof\n"
    "  -o, --output FILE    where to write; - or nothing for standard output\n"
    "  -r, --rank LIST      only these ranks, such as 0 or 0-3,8\n"
    "  -e, --event NAME     cpu-time (the default), wall-time, kernel-time, blocked-time,\n"
    "                       another sampled event, a counter, or 'samples'\n"
    "      --module NAME    for gmon: a library to cover in place of the program\n"
    "  -b, --binaries PATH  a moved program or library, or a folder of them; may be repeated\n"
    "\n"
    "Examples:\n"
    "  instr export --format pprof -o run.pb.gz && go tool pprof -top run.pb.gz\n"
    "  instr export --format folded --event page-faults | flamegraph.pl > faults.svg\n"
    "  instr export profile.h5 --format perfetto --rank 0-15 -o trace.json\n"
    "  instr export --format otf2 -o trace && vite trace/traces.otf2\n"
    "  instr export --format gmon -o gmon.out && gprof -p ./app gmon.out\n";

enum format { PPROF, FOLDED, PERFETTO, CALLGRIND, GMON, OTF2 };
static const char *const format_names[] = {"pprof", "folded", "perfetto", "callgrind",
                                           "gmon",  "otf2",   NULL};
static int (*const writers[])(const struct export_request *, FILE *) = {
    export_pprof, export_folded, export_perfetto, export_callgrind, export_gmon};

enum { MOST_TRACED_RANKS = 256 }; /* unless --rank asks for more */

struct arguments {
    const char *path, *output, *ranks, *event, *module;
    const char **binaries; /* NULL-ended */
    const char *const *other_parts;
    int format;
};

static int check_arguments(const struct arguments *given)
{
    bool to_stdout = strcmp(given->output, "-") == 0;
    if (given->module && given->format != GMON)
        return cli_bad_usage("export", "--module is only for --format gmon");
    if (given->format == OTF2)
        return given->event ? cli_bad_usage("export", "otf2 holds no samples; leave out --event")
               : to_stdout ? cli_bad_usage("export", "otf2 is several files; name a folder with -o")
                           : CLI_GO_ON;
    if (given->event && given->format == PERFETTO)
        return cli_bad_usage("export", "a perfetto trace holds every event; leave out --event");
    if (to_stdout && isatty(STDOUT_FILENO) && (given->format == PPROF || given->format == GMON))
        return cli_bad_usage("export", "%s is a binary format; name a file with -o",
                             format_names[given->format]);
    return cli_would_overwrite("export", given->output) ? CLI_BAD_USAGE : CLI_GO_ON;
}

static int parse_arguments(int argc, char **argv, struct arguments *given)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'},
        {"rank", required_argument, NULL, 'r'},   {"event", required_argument, NULL, 'e'},
        {"module", required_argument, NULL, 'm'}, {"binaries", required_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0}};
    for (int found; (found = getopt_long(argc, argv, ":f:o:r:e:b:h", options, NULL)) != -1;) {
        switch (found) {
        case 'f':
            given->format = cli_choose("export", "--format", optarg, format_names);
            if (given->format < 0)
                return CLI_BAD_USAGE;
            break;
        case 'o':
            given->output = optarg;
            break;
        case 'r':
            given->ranks = optarg;
            break;
        case 'e':
            given->event = optarg;
            break;
        case 'm':
            given->module = optarg;
            break;
        case 'b':
            if (!cli_add_binaries("export", optarg, given->binaries))
                return CLI_BAD_USAGE;
            break;
        case 'h':
            return cli_print_help(help);
        default:
            return cli_bad_option(found, argv, options);
        }
    }
    given->path = argv[optind];
    given->other_parts = cli_other_parts(argc, argv);
    return check_arguments(given);
}

/* Marks the ranks of a list such as "0-3,8". False if it is not one, or reaches `limit`. */
static bool mark_ranks(const char *list, bool *marked, int limit)
{
    do {
        long first, last;
        if (!next_range(&list, INT_MAX, &first, &last) || first > last || last >= limit)
            return false;
        for (long rank = first; rank <= last; rank++)
            marked[rank] = true;
    } while (*list);
    return true;
}

static int choose_ranks(struct export_request *request, const char *list)
{
    const struct profile_run *run = profile_run(request->run);
    bool *marked = memory_array((size_t)run->ranks, sizeof *marked);
    bool valid = !list || mark_ranks(list, marked, run->ranks), any_measured = false;
    request->ranks = memory_array((size_t)run->ranks, sizeof *request->ranks);
    for (int rank = 0; rank < run->ranks; rank++) {
        if (list && !marked[rank])
            continue;
        request->ranks[request->rank_count++] = rank;
        any_measured |= run->rank[rank].measured;
    }
    free(marked);
    if (!valid)
        return cli_bad_usage("export",
                             "--rank cannot be '%s'; list ranks from 0 to %d, as in 0-3,8", list,
                             run->ranks - 1);
    if (!any_measured)
        return cli_fail(
            "none of those ranks was measured; 'instr report' lists the ones that were");
    return CLI_DONE;
}

/* No viewer opens the trace of a whole large job. */
static void thin_ranks(struct export_request *request)
{
    size_t measured = 0;
    for (size_t i = 0; i < request->rank_count; i++)
        if (request->report->run->rank[request->ranks[i]].measured)
            request->ranks[measured++] = request->ranks[i];
    request->rank_count = measured;
    if (measured <= MOST_TRACED_RANKS)
        return;
    for (size_t i = 0; i < MOST_TRACED_RANKS; i++)
        request->ranks[i] = request->ranks[i * measured / MOST_TRACED_RANKS];
    request->rank_count = MOST_TRACED_RANKS;
    fprintf(stderr,
            "instr: the trace has %d of the %zu ranks, evenly spaced; choose others with --rank\n",
            MOST_TRACED_RANKS, measured);
}

static int choose_measure(struct export_request *request, const struct arguments *given)
{
    if (given->format == PERFETTO || given->format == OTF2)
        return CLI_DONE;
    request->measures = measures_of(request->report);
    if (report_failure(request->report))
        return CLI_FAILED; /* closing the report says why */
    if (request->measures.count == 0)
        return cli_fail("this run has no samples to export; run for longer, and with INSTR_SAMPLE "
                        "not off");
    request->chosen = given->event
                          ? measures_find(request->report, &request->measures, given->event)
                          : request->measures.items;
    return request->chosen ? CLI_DONE : cli_bad_usage("export", "%s", instr_last_error());
}

#ifdef HAVE_OTF2
static void remove_file(const char *path, bool is_folder, void *unused)
{
    (void)is_folder, (void)unused;
    unlink(path);
}

/* An archive is never written over, as it may be another tool's only copy. */
static int write_archive(const struct export_request *request, const char *folder)
{
    const char *stem = memory_format("%s/" OTF2_NAME, folder);
    const char *parts[] = {memory_format("%s.otf2", stem), memory_format("%s.def", stem), stem};
    struct stat entry;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (lstat(parts[i], &entry) == 0)
            return cli_fail("%s exists; remove that archive, or name another folder", parts[i]);
    bool is_new = mkdir(folder, 0777) == 0;
    if ((!is_new && errno != EEXIST) || access(memory_format("%s/.", folder), W_OK) != 0)
        return cli_fail("cannot write in %s: %s", folder, strerror(errno));
    int status = export_otf2(request, folder) < 0 ? cli_fail_as_noted() : CLI_DONE;
    if (status == CLI_DONE && !report_failure(request->report))
        return CLI_DONE;
    folder_list(stem, remove_file, NULL);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        remove(parts[i]);
    if (is_new)
        rmdir(folder);
    return CLI_FAILED;
}
#else
static int write_archive(const struct export_request *request, const char *folder)
{
    (void)request, (void)folder;
    return cli_fail(
        "this instr was built without OTF2; install libotf2-trace-dev (Debian, Ubuntu) "
        "or otf2-devel (Fedora, RHEL) and run configure again, or use --format perfetto");
}
#endif

/* A failed export leaves no file that could be taken for a good one. */
static int write_file(const struct export_request *request, const struct arguments *given)
{
    FILE *output = cli_open_output(given->output);
    if (!output)
        return CLI_FAILED;
    struct stat file;
    bool is_file = output != stdout && !lstat(given->output, &file) && S_ISREG(file.st_mode);
    int status = writers[given->format](request, output) < 0 ? cli_fail_as_noted() : CLI_DONE;
    if (cli_close_output(output, given->output) != CLI_DONE || report_failure(request->report))
        status = CLI_FAILED;
    if (status != CLI_DONE && is_file)
        unlink(given->output);
    return status;
}

static int export_run(const struct arguments *given)
{
    if (given->format < 0)
        return cli_bad_usage("export",
                             "choose a --format: pprof, folded, perfetto, otf2, callgrind or gmon");
    struct report *report =
        cli_open_report(given->path, &(struct profile_options){.binaries = given->binaries,
                                                               .other_parts = given->other_parts});
    if (!report)
        return CLI_FAILED;
    struct export_request request = {report->profile, report, .module = given->module};
    int status = choose_ranks(&request, given->ranks);
    if (status == CLI_DONE && given->format == PERFETTO && !given->ranks)
        thin_ranks(&request);
    if (status == CLI_DONE)
        status = choose_measure(&request, given);
    if (status == CLI_DONE)
        status = given->format == OTF2 ? write_archive(&request, given->output)
                                       : write_file(&request, given);
    if (status == CLI_DONE && !profile_run(request.run)->complete)
        fprintf(stderr, "instr: this covers %s; 'instr report' says what is missing\n",
                export_summary(&request));
    free(request.measures.items);
    free(request.ranks);
    return cli_close_report(report, status);
}

int cli_export(int argc, char **argv)
{
    struct arguments given = {
        .output = "-", .format = -1, .binaries = memory_array((size_t)argc, sizeof(char *))};
    int status = parse_arguments(argc, argv, &given);
    if (status == CLI_GO_ON)
        status = export_run(&given);
    free(given.binaries);
    return status;
}
