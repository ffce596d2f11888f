#include "store/liveness.h"

#include "store/memory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Allows for a slow file system and for clocks that differ between hosts. */
enum { GRACE_SECONDS = 30, CLOCK_SLACK_SECONDS = 5 };

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A process that began after the measurement has only inherited the number. */
static bool process_lives(int64_t pid, int64_t start_unix_ns)
{
    if (pid < 1 || pid > INT32_MAX || (kill((pid_t)pid, 0) != 0 && errno == ESRCH))
        return false;
    char line[1024];
    FILE *file = fopen(memory_format("/proc/%d/stat", (int)pid), "re");
    if (!file)
        return true;
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    if (!field || field[2] == 'Z' || field[2] == 'X')
        return false;
    enum { FIELDS_TO_START_TIME = 20 };
    for (int i = 0; field && i < FIELDS_TO_START_TIME; i++)
        field = strchr(field + 1, ' ');
    double since_boot = field ? strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK) : 0;
    double began = seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME) + since_boot;
    return began <= (double)start_unix_ns / 1e9 + CLOCK_SLACK_SECONDS;
}

static bool flush_is_awaited(const struct stat *file, const struct rank_data *data)
{
    /* Copying a journal renews its file's time, but not the times inside it. */
    double interval = ((double)data->next_flush_ns - (double)data->wall_ns) / 1e9;
    double flushed = ((double)data->start_unix_ns + (double)data->wall_ns) / 1e9;
    if ((double)file->st_mtime < flushed)
        flushed = (double)file->st_mtime;
    return data->next_flush_ns > 0 &&
           seconds_on(CLOCK_REALTIME) < flushed + 2 * interval + GRACE_SECONDS;
}

bool journal_is_live(const char *path, const struct stat *before, const struct rank_data *data)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (strcmp(host, data->host) == 0 ? process_lives(data->pid, data->start_unix_ns)
                                      : flush_is_awaited(before, data))
        return true;
    /* It may have ended in good order since the reading, and that ending must not be replaced. */
    struct stat after;
    return stat(path, &after) != 0 || after.st_size != before->st_size;
}
