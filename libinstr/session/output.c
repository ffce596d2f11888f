#include "session/output.h"

#include "base/environment.h"
#include "base/raw_file.h"
#include "base/text.h"
#include "session/clock.h"
#include "session/notes.h"
#include "session/state.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RANKS_PER_FOLDER = 1000, MOST_NAMESAKES = 10000 };

static void name_after_id(char *name, size_t size, const char *run_id)
{
    snprintf(name, size, "%s", run_id);
    for (char *at = name; *at; at++)
        if (*at == '/' || iscntrl((unsigned char)*at) || (*at == '.' && at == name))
            *at = '_';
}

void instr_output_plan(struct instr_output *output, const char *folder, const char *run_id,
                       const struct instr_layer_launch *launch)
{
    const char *launch_key = launch->key;
    const instr_process *process = &instr_session.process;
    char own_key[PATH_MAX];
    snprintf(output->shown, sizeof output->shown, "%s", folder);
    instr_environment_path(folder, output->folder, sizeof output->folder);
    for (size_t end = strlen(output->folder); end > 1 && output->folder[end - 1] == '/';)
        output->folder[--end] = '\0';
    if (!launch_key && process->ranks == 1) {
        snprintf(own_key, sizeof own_key, "%s %d %" PRId64, process->host, getpid(),
                 instr_clock.start_unix_ns);
        launch_key = own_key;
    }
    output->name_may_recur = *run_id || !launch_key;
    char name[100], suffix[16] = "";
    name_after_id(name, sizeof name, *run_id ? run_id : "run");
    if (launch_key && (!*run_id || launch->spawned))
        snprintf(suffix, sizeof suffix, "-%012" PRIx64,
                 instr_text_hash(launch_key, strlen(launch_key)) >> 16);
    snprintf(output->base_name, sizeof output->base_name, "%s%s", name, suffix);
    if (!*run_id && !launch_key) {
        instr_warn("the launcher gives the ranks no shared name for this run; set INSTR_RUN_ID, so "
                   "that launches at the same time stay apart");
    }
}

/* The user's own link, say to scratch space, is followed; one that someone else planted is not. */
static int check_folder(const char *path, bool may_be_own_link)
{
    struct stat entry;
    if (lstat(path, &entry) != 0)
        return errno;
    if (S_ISLNK(entry.st_mode))
        return may_be_own_link && (entry.st_uid == geteuid() || entry.st_uid == 0) ? 0 : ELOOP;
    return S_ISDIR(entry.st_mode) ? 0 : ENOTDIR;
}

static int make_folder(const char *path, bool may_be_own_link)
{
    int error = mkdir(path, 0777) == 0 ? 0 : errno;
    int found = error ? check_folder(path, may_be_own_link) : 0;
    return found == ENOENT ? error : found;
}

static int make_with_parents(char *path)
{
    int error = make_folder(path, true);
    char *slash = strrchr(path, '/');
    if (error != ENOENT || !slash || slash == path)
        return error;
    *slash = '\0';
    error = make_with_parents(path);
    *slash = '/';
    return error ? error : make_folder(path, true);
}

/* A launch that reuses a name with more ranks would otherwise put its last ranks into the earlier
 * launch's folder. The first rank to come notes the count; the others only read it. */
static bool is_for_our_size(const char *run_folder)
{
    char path[PATH_MAX + 16], ours[16], theirs[16] = "";
    snprintf(path, sizeof path, "%s/.ranks", run_folder);
    int length = snprintf(ours, sizeof ours, "%d\n", instr_session.process.ranks);
    int fd = instr_raw_open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC);
    if (fd >= 0)
        instr_raw_pwrite(fd, ours, length, 0);
    else if ((fd = instr_raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)) >= 0)
        instr_raw_pread(fd, theirs, sizeof theirs - 1, 0);
    if (fd >= 0)
        instr_raw_close(fd);
    return !*theirs || strcmp(theirs, ours) == 0;
}

/* EEXIST if this folder is another launch's. */
static int try_run_folder(struct instr_output *output, bool may_be_sealed)
{
    const instr_process *process = &instr_session.process;
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", output->folder, output->run_name);
    if (length + 64 > PATH_MAX)
        return ENAMETOOLONG;
    int error = make_folder(path, false);
    if (!error && output->name_may_recur && !is_for_our_size(path))
        return EEXIST;
    if (!error && process->ranks > RANKS_PER_FOLDER) {
        length += sprintf(path + length, "/%03d", process->rank / RANKS_PER_FOLDER);
        error = make_folder(path, false);
    }
    if (error)
        return error == ELOOP || error == ENOTDIR ? EEXIST : error;
    struct stat entry;
    /* In this order, since sealing makes the rank file before it removes the journal. */
    sprintf(path + length, "/rank-%05d.journal", process->rank);
    memcpy(output->journal, path, sizeof path);
    bool taken = lstat(path, &entry) == 0;
    sprintf(path + length, "/rank-%05d.h5", process->rank);
    return taken || (!may_be_sealed && lstat(path, &entry) == 0) ? EEXIST : 0;
}

int instr_output_prepare(struct instr_output *output)
{
    int error = make_with_parents(output->folder);
    if (error)
        return error;
    for (int number = 1; number <= MOST_NAMESAKES; number++) {
        snprintf(output->run_name, sizeof output->run_name, number == 1 ? "%s" : "%s.%d",
                 output->base_name, number);
        if ((error = try_run_folder(output, false)) != EEXIST)
            break;
    }
    return error;
}

int instr_output_restore(struct instr_output *output)
{
    /* Someone may have taken the rank for dead, and sealed its journal. */
    int error = make_with_parents(output->folder) ?: try_run_folder(output, true);
    return error == EEXIST ? instr_output_prepare(output) : error;
}
