/* synth-run RANKS DIR [--light | --minimal]: writes the rank files of a run that never ran. */
#include "rank.h"
#include "store/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS_A_FOLDER = 1000 };

static bool make_folder(const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        if (mkdir(string_text(string_id_of(path, end - path)), 0777) != 0 && errno != EEXIST) {
            fprintf(stderr, "synth-run: cannot make %s: %s\n", path, strerror(errno));
            return false;
        }
    }
    return true;
}

static const char *folder_of(const struct synthetic_run *run, const char *top, int rank)
{
    return run->ranks > RANKS_A_FOLDER ? memory_format("%s/%03d", top, rank / RANKS_A_FOLDER) : top;
}

static int write_share(const struct synthetic_run *run, const char *top, int first, int step)
{
    for (int rank = first; rank < run->ranks; rank += step) {
        struct rank_data data;
        rank_generate(run, rank, &data);
        const char *path = memory_format("%s/rank-%05d.h5", folder_of(run, top, rank), rank);
        int status = rank_data_write(&data, path, NULL);
        rank_data_clear(&data);
        if (status < 0) {
            fprintf(stderr, "synth-run: %s\n", instr_last_error());
            return 1;
        }
    }
    return 0;
}

/* More writers than cores, as each waits for the disk after every file. */
static bool write_all(const struct synthetic_run *run, const char *top)
{
    int writers = (int)sysconf(_SC_NPROCESSORS_ONLN) + 1, status;
    bool done = true;
    for (int i = 0; done && i < writers; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(write_share(run, top, i, writers));
        done = child > 0;
    }
    while (wait(&status) > 0)
        done &= status == 0;
    return done;
}

int main(int argc, char **argv)
{
    static struct synthetic_run run;
    run.is_minimal = argc == 4 && strcmp(argv[3], "--minimal") == 0;
    bool is_light = run.is_minimal || (argc == 4 && strcmp(argv[3], "--light") == 0);
    char *end = NULL;
    long ranks = argc == 3 || is_light ? strtol(argv[1], &end, 10) : 0;
    if (ranks < 1 || ranks > RANK_FILE_MAX_RANKS || *end || !*argv[2]) {
        fputs("Usage: synth-run RANKS DIR [--light | --minimal]\n\n"
              "Writes a run with one slow host into DIR. A rank has about 2,000 call paths,\n"
              "100 MPI sites, 26 neighbours and 5,000 samples; a light one, a tenth of the\n"
              "paths and samples; a minimal one also lacks the logs, counters and waits.\n",
              stderr);
        return 2;
    }
    run.ranks = (int)ranks;
    run.steps = is_light ? 20 : 200;
    run.paths = is_light ? 200 : 2000;
    run.slow_host = ranks >= 4 * RANKS_A_HOST ? run.ranks / RANKS_A_HOST * 5 / 8 : 2;
    program_create(&run.program, run.paths * 3 / 2);
    for (int rank = 0; rank < run.ranks; rank += RANKS_A_FOLDER)
        if (!make_folder(folder_of(&run, argv[2], rank)))
            return 1;
    if (!write_all(&run, argv[2]))
        return 1;
    printf("Wrote %d ranks into %s; the slow host is %s\n", run.ranks, argv[2],
           host_name(run.slow_host));
    return 0;
}
