#include "store/leftovers.h"

#include "base/text.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/rank_file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SUFFIX ".tmp"

/* A writer on another host cannot be asked, and one that is at work writes more often than this. */
enum { ABANDONED_SECONDS = 600 };

static unsigned host_tag(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return (unsigned)instr_text_hash(host, strlen(host));
}

const char *leftover_name_for(const char *path)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return memory_format("%s.%x-%lx-%x" SUFFIX, path, getpid(), now.tv_nsec, host_tag());
}

/* A rank rewrites its journal under the one name. */
static bool rank_is_dead(const char *snapshot)
{
    const char *journal = memory_format("%.*s", (int)(strlen(snapshot) - strlen(SUFFIX)), snapshot);
    struct rank_data data;
    if (rank_data_load(journal, &data) != 0)
        return access(path_twin(journal), F_OK) == 0;
    bool is_dead = strcmp(data.state, "running") != 0;
    rank_data_clear(&data);
    return is_dead;
}

static void remove_if_dead(const char *path, bool may_be_any_file)
{
    const char *name = path_base_name(path);
    struct stat status;
    if (!path_has_suffix(name, SUFFIX) || lstat(path, &status) != 0)
        return;
    const char *tag = memrchr(name, '.', strlen(name) - strlen(SUFFIX));
    unsigned pid, moment, host = host_tag();
    int fields = tag ? sscanf(tag, ".%8x-%8x-%8x", &pid, &moment, &host) : 0;
    bool is_ranks = strncmp(name, "rank-", 5) == 0 &&
                    (strstr(name, SEALED_SUFFIX ".") || strstr(name, JOURNAL_SUFFIX "."));
    if (!is_ranks && !(may_be_any_file ? fields >= 2 : fields == 3))
        return;
    if (time(NULL) - status.st_mtime > ABANDONED_SECONDS ||
        (path_has_suffix(name, JOURNAL_SUFFIX SUFFIX)
             ? rank_is_dead(path)
             : fields >= 2 && host == host_tag() && kill((pid_t)pid, 0) != 0 && errno == ESRCH))
        unlink(path);
}

void leftover_remove_if_dead(const char *path)
{
    remove_if_dead(path, false);
}

static void clear_entry(const char *path, bool is_folder, void *target)
{
    const char *name = path_base_name(path);
    if (!is_folder && strncmp(name, target, strlen(target)) == 0 && name[strlen(target)] == '.')
        remove_if_dead(path, true);
}

void leftovers_clear_beside(const char *path)
{
    folder_list(path_folder(path), clear_entry, (void *)path_base_name(path));
}
