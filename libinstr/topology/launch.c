/* Finds out what the launcher did about binding. */
#include "base/error.h"
#include "topology/pinning.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WRAPPERS = 8 };

/* Not Slurm's: its daemon's affinity says nothing about the job. */
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_ID", "PMI_RANK"};

static FILE *open_about(pid_t process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    return fopen(path, "re");
}

/* Finds the record of a /proc file that starts with `key` and `separator`, and gives its number.
 * Returns 1 if it is there, 0 if not, and -1 if the file is closed to us. */
static int find_number(FILE *file, int delimiter, const char *key, char separator, long *number)
{
    if (!file)
        return -1;
    char *record = NULL;
    size_t capacity = 0, length = strlen(key);
    int found = 0;
    while (!found && getdelim(&record, &capacity, delimiter, file) > 0)
        found = strncmp(record, key, length) == 0 && record[length] == separator;
    if (found)
        *number = strtol(record + length + 1, NULL, 10);
    free(record);
    fclose(file);
    return found;
}

/* The nearest ancestor that was not started as this rank, so past any wrapper script; or 0. */
static pid_t find_launcher(const char *variable)
{
    long process = getppid(), unused;
    for (int i = 0; i < MOST_WRAPPERS && process > 0; i++) {
        int is_wrapper = find_number(open_about(process, "environ"), '\0', variable, '=', &unused);
        if (is_wrapper == 0)
            return process;
        if (is_wrapper < 0 ||
            find_number(open_about(process, "status"), '\n', "PPid", ':', &process) != 1)
            break;
    }
    return 0;
}

int instr_launch_read(struct instr_launch *launch)
{
    if (!instr_cpus_of_thread(0, &launch->cpus))
        return instr_fail(INSTR_ESYSTEM, "cannot read the CPU affinity: %s", strerror(errno));
    launch->bound = getenv("OMPI_MCA_orte_bound_at_launch");
    pid_t launcher = 0;
    for (size_t i = 0; !launcher && i < sizeof rank_variables / sizeof *rank_variables; i++)
        if (getenv(rank_variables[i]))
            launcher = find_launcher(rank_variables[i]);
    if (!launcher || !instr_cpus_of_thread(launcher, &launch->job))
        launch->job = (struct instr_cpus){0};
    return 0;
}
