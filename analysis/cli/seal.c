/* instr seal: journals become rank files. */
#include "base/error.h"
#include "cli/usage.h"
#include "journal/format.h"
#include "store/folder.h"
#include "store/leftovers.h"
#include "store/rank_file.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
    "Usage: instr seal [PATH] [options]\n\n"
    "Turns journals into HDF5 rank files. A job does this itself at its end; one that was\n"
    "killed leaves journals, which every command also reads as they are.\n"
    "PATH is a journal, a run folder or an output folder (default: " DEFAULT_RESULTS ").\n"
    "A journal is removed only once its rank file is whole and on disk.\n\n"
    "  -f, --force   also take the journals of a job that seems to be running, and those\n"
    "                that can be read only in part\n"
    "  -q, --quiet   print only failures\n\n"
    "Examples:\n"
    "  instr seal\n"
    "  instr seal instr-results/RUN/rank-00003.journal\n";

struct sealing {
    bool force, quiet;
    size_t sealed, running, failed;
};

static int read_finalize(struct table *process)
{
    int column = table_column(process, "finalize");
    char line[32];
    if (!fgets(line, sizeof line, stdin))
        return instr_fail(INSTR_ESTATE, "the job is still in MPI_Finalize");
    int64_t ns = strtoll(line, NULL, 10);
    if (ns > 0 && column >= 0 && process->row_count > 0)
        table_row(process, 0)[column] = ns;
    return 0;
}

/* Sees that the rank file holds all that the journal does. One that is there may hold more, as when
 * a run was copied both before and after its end. Returns 0 or an instr_error. */
static int secure(const struct rank_data *data, const char *sealed)
{
    struct rank_data there;
    table_completer complete = getenv(INSTR_FINALIZE_ON_INPUT) ? read_finalize : NULL;
    int status = rank_data_load(sealed, &there);
    if (status == INSTR_ESYSTEM && access(sealed, F_OK) == 0)
        return instr_fail(status, "%s is there, and cannot be read: %s", sealed,
                          string_keep(instr_last_error()));
    if (status < 0)
        return rank_data_write(data, sealed, complete);
    if (!rank_data_is_same_process(data, &there))
        status = instr_fail(INSTR_ESTATE, "%s is from another process; move one of the two away",
                            sealed);
    else if (there.wall_ns < data->wall_ns)
        status = rank_data_write(data, sealed, complete);
    rank_data_clear(&there);
    return status;
}

static void seal_loaded(const char *path, struct rank_data *data, struct sealing *sealing)
{
    if (strcmp(data->state, "running") == 0) {
        if (!sealing->force) {
            sealing->running++;
            return;
        }
        data->state = "killed";
    }
    if (data->unread && !sealing->force) {
        cli_fail("cannot seal all of %s: %s, or give --force to drop the rest", path, data->unread);
        sealing->failed++;
    } else if (secure(data, path_twin(path)) < 0) {
        cli_fail("%s; the journal is kept, and can be read as it is", instr_last_error());
        sealing->failed++;
    } else if (unlink(path) != 0 && errno != ENOENT) {
        cli_fail("sealed %s, but cannot remove it: %s", path, strerror(errno));
        sealing->failed++;
    } else {
        sealing->sealed++;
    }
}

static void seal(const char *path, void *user)
{
    struct sealing *sealing = user;
    struct rank_data data;
    if (!path_has_suffix(path, JOURNAL_SUFFIX)) {
        leftover_remove_if_dead(path);
    } else if (rank_data_load(path, &data) == 0) {
        seal_loaded(path, &data, sealing);
        rank_data_clear(&data);
    } else if (access(path, F_OK) == 0) { /* else another seal was quicker */
        cli_fail("cannot seal %s: %s", path, instr_last_error());
        sealing->failed++;
    }
}

static int seal_path(const char *path, struct sealing *sealing)
{
    struct stat status;
    if (path_has_suffix(path, JOURNAL_SUFFIX) && access(path, F_OK) != 0 &&
        access(path_twin(path), F_OK) == 0)
        path = path_twin(path); /* sealed already */
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return cli_fail("cannot open %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        folder_walk(path, seal, sealing);
    else if (path_has_suffix(path, JOURNAL_SUFFIX))
        seal(path, sealing);
    else if (!path_has_suffix(path, SEALED_SUFFIX))
        return cli_fail("%s is not a journal; name a rank-N" JOURNAL_SUFFIX " or a folder", path);

    if (!sealing->quiet && sealing->running)
        fprintf(stderr,
                "instr: left %zu journal%s of a job that is still running; --force takes them\n",
                sealing->running, sealing->running == 1 ? "" : "s");
    if (!sealing->quiet)
        printf("Sealed %zu journal%s in %s\n", sealing->sealed, sealing->sealed == 1 ? "" : "s",
               path);
    return sealing->failed ? CLI_FAILED : cli_close_output(stdout, NULL);
}

int cli_seal(int argc, char **argv)
{
    static const struct option options[] = {{"force", no_argument, NULL, 'f'},
                                            {"quiet", no_argument, NULL, 'q'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct sealing sealing = {0};
    for (int found; (found = getopt_long(argc, argv, ":fqh", options, NULL)) != -1;) {
        if (found == 'f') {
            sealing.force = true;
        } else if (found == 'q') {
            sealing.quiet = true;
        } else if (found == 'h') {
            return cli_print_help(help);
        } else {
            return cli_bad_option(found, argv, options);
        }
    }
    if (argc - optind > 1)
        return cli_bad_usage("seal", "give one PATH, not %d", argc - optind);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then a failure like a full disk */
    int status = seal_path(optind < argc ? argv[optind] : DEFAULT_RESULTS, &sealing);
    /* A rank is waiting, and the destructors of HDF5's many libraries have nothing to save. */
    if (getenv(INSTR_FINALIZE_ON_INPUT))
        _exit(status);
    return status;
}
