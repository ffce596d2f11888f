#include "cli/merge_command.h"

#include "cli/usage.h"
#include "diagnose/derive.h"
#include "merge/tables.h"
#include "present/escape.h"
#include "profile/profile.h"
#include "report/wording.h"
#include "store/folder.h"
#include "store/leftovers.h"
#include "store/memory.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "profile.h5"

enum { PROBLEMS_SHOWN = 20 };

static const char help[] =
    "Usage: instr merge [PATH...] [options]\n"
    "       mpirun -np N instr-merge-mpi [PATH...] [options]\n\n"
    "Combines a run's rank files and journals into one profile, which needs neither those\n"
    "files nor the binaries. PATH is a run folder, one rank's file, or an output folder,\n"
    "whose newest run is taken (default: " DEFAULT_RESULTS "). A run that is spread over\n"
    "several folders takes them all.\n\n"
    "  -o, --output FILE      where to write it (default: profile.h5)\n"
    "  -j, --jobs N           worker processes (default: one a core; with MPI, one a rank)\n"
    "  -b, --binaries PLACE   a binary or a folder of them, if they have moved since the run;\n"
    "                         may be repeated\n"
    "      --log-rows N       the most rows that a log, such as the samples in time order,\n"
    "                         keeps over all ranks (default: 4000000); totals stay exact\n"
    "      --mpi-internals    keep the MPI library's own frames below each MPI function\n"
    "  -q, --quiet            print only problems\n\n"
    "Examples:\n"
    "  instr merge instr-results -o profile.h5\n"
    "  instr merge --binaries old-build/ -o profile.h5\n"
    "  mpirun -np 64 instr-merge-mpi instr-results -o profile.h5\n";

struct request {
    const char *path, *output;
    const char **binaries;
    struct profile_options options;
};

static int parse(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},   {"jobs", required_argument, NULL, 'j'},
        {"binaries", required_argument, NULL, 'b'}, {"log-rows", required_argument, NULL, 'l'},
        {"mpi-internals", no_argument, NULL, 'i'},  {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},           {0}};
    struct profile_options *chosen = &request->options;
    int log_rows = 0;
    for (int found; (found = getopt_long(argc, argv, ":o:j:b:qh", options, NULL)) != -1;) {
        bool is_valid = true;
        if (found == 'o')
            request->output = optarg;
        else if (found == 'j')
            is_valid = cli_read_count("merge", "-j", optarg, 1, &chosen->jobs);
        else if (found == 'b')
            is_valid = cli_add_binaries("merge", optarg, request->binaries);
        else if (found == 'l')
            is_valid = cli_read_count("merge", "--log-rows", optarg, 1, &log_rows);
        else if (found == 'i')
            chosen->mpi_internals = true;
        else if (found == 'q')
            chosen->quiet = true;
        else
            return found == 'h' ? cli_print_help(help) : cli_bad_option(found, argv, options);
        if (!is_valid)
            return CLI_BAD_USAGE;
    }
    chosen->other_parts = cli_other_parts(argc, argv);
    chosen->log_rows = log_rows;
    request->path = optind < argc ? argv[optind] : NULL;
    return CLI_GO_ON;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

/* Programs write files of that name too, and nobody has asked to replace this one. */
static int check_default_output(void)
{
    struct stat status;
    if (stat(DEFAULT_OUTPUT, &status) != 0 || !status.st_size || store_is_profile(DEFAULT_OUTPUT))
        return CLI_GO_ON;
    return cli_fail(DEFAULT_OUTPUT " exists, and is no profile that this instr can read; "
                                   "choose a name with -o, or give this one to replace it");
}

/* The finished file is renamed over this name, so it must be one that may be replaced. */
static int check_output(const char *output, const char *input)
{
    struct stat status = {0}, other;
    if (stat(output, &status) == 0 && !S_ISREG(status.st_mode))
        return cli_bad_usage("merge", "-o %s: it is not an ordinary file", output);
    if (!*output || strcmp(output, "-") == 0 ||
        (fstat(STDOUT_FILENO, &other) == 0 && is_same_file(&status, &other)))
        return cli_bad_usage("merge", "-o needs a file's name; a profile cannot go to stdout");
    if (input && stat(input, &other) == 0 && is_same_file(&status, &other))
        return cli_bad_usage("merge", "%s would be both read and replaced; choose another -o",
                             output);
    if (path_rank(output) != RUN_FILE_UNNUMBERED)
        return cli_bad_usage("merge", "-o %s: that is the name of a rank's file", output);
    return CLI_GO_ON;
}

static void warn_of_problems(profile *merged)
{
    const struct table *problems = profile_table(merged, "profile/problems");
    for (size_t row = 0; row < table_rows(problems) && row < PROBLEMS_SHOWN; row++) {
        bool is_binary = strcmp(table_text(problems, row, PROBLEMS_KIND), "binary") == 0;
        const char *line =
            memory_format("instr: %s %s: %s", is_binary ? "no names for" : "left out",
                          table_text(problems, row, PROBLEMS_SUBJECT),
                          table_text(problems, row, PROBLEMS_REASON));
        char *safe = escape_terminal(line);
        fprintf(stderr, "%s\n", safe);
        free(safe);
    }
    if (table_rows(problems) > PROBLEMS_SHOWN)
        fprintf(stderr, "instr: and %zu more, listed in the profile's table /profile/problems\n",
                problems->row_count - PROBLEMS_SHOWN);
}

static void warn_if_incomplete(const struct profile_run *run)
{
    int unfinished = 0;
    for (int i = 0; i < run->ranks; i++)
        unfinished += run->rank[i].measured && strcmp(run->rank[i].state, "finished") != 0;
    if (!run->complete)
        fprintf(stderr,
                "instr: the run is incomplete: of %d ranks, %d left no usable file and %d %s\n",
                run->ranks, run->ranks - run->ranks_measured, unfinished,
                run->running ? "have not finished yet" : "did not finish");
}

static int copy_profile(const struct request *request)
{
    if (*request->binaries || request->options.log_rows || request->options.mpi_internals)
        return cli_bad_usage("merge", "%s is merged already; those options need the run's folder",
                             request->path);
    if (store_copy(request->path, request->output) < 0)
        return cli_fail_as_noted();
    if (!request->options.quiet)
        printf("Copied %s, which is merged already, to %s\n", request->path, request->output);
    return cli_close_output(stdout, NULL);
}

static int merge(const struct request *request, struct worker_pool *pool)
{
    store_remove_unfinished_on_signals();
    if (request->path && !*request->options.other_parts && store_is_profile(request->path))
        return copy_profile(request);
    profile *merged;
    if (profile_merge(request->path, &request->options, pool, request->output, &merged) < 0)
        return cli_fail_as_noted();
    if (diagnose_derive(merged, wording_of_finding) < 0) {
        int status = cli_fail_as_noted();
        profile_close(merged);
        return status;
    }
    warn_of_problems(merged);
    warn_if_incomplete(profile_run(merged));
    int ranks = profile_run(merged)->ranks_measured;
    if (profile_commit(merged) < 0)
        return cli_fail_as_noted();
    if (!request->options.quiet)
        printf("Merged %d rank%s into %s\n", ranks, ranks == 1 ? "" : "s", request->output);
    return cli_close_output(stdout, NULL);
}

int merge_command(int argc, char **argv, struct worker_pool *pool)
{
    struct request request = {.binaries = memory_array(argc, sizeof *request.binaries)};
    request.options.binaries = request.binaries;
    int status = parse(argc, argv, &request);
    if (status == CLI_GO_ON && !request.output) {
        request.output = DEFAULT_OUTPUT;
        status = check_default_output();
    }
    if (status == CLI_GO_ON)
        status = check_output(request.output, request.path);
    if (status == CLI_GO_ON) {
        leftovers_clear_beside(request.output);
        status = merge(&request, pool);
    }
    free(request.binaries);
    return status;
}

int cli_merge(int argc, char **argv)
{
    return merge_command(argc, argv, NULL);
}
