#include "store/path.h"

#include "store/memory.h"
#include "store/strings.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), tail = strlen(suffix);
    return length >= tail && strcmp(path + length - tail, suffix) == 0;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(const char *path)
{
    size_t length = path_base_name(path) - path;
    return length ? string_text(string_id_of(path, length)) : ".";
}

const char *path_twin(const char *path)
{
    const char *dot = strrchr(path_base_name(path), '.');
    return memory_format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path,
                         path_has_suffix(path, JOURNAL_SUFFIX) ? SEALED_SUFFIX : JOURNAL_SUFFIX);
}

/* Asks the file system only where the listing does not say: each stat is slow on a parallel one. */
static bool is_folder(const char *path, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK)
        return entry->d_type == DT_DIR;
    return !path_has_suffix(path, SEALED_SUFFIX) && stat(path, &status) == 0 &&
           S_ISDIR(status.st_mode);
}

void folder_list(const char *folder, entry_visitor visit, void *user)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *path =
            memory_format("%s%s%s", folder, path_has_suffix(folder, "/") ? "" : "/", entry->d_name);
        visit(path, is_folder(path, entry), user);
    }
    if (listing)
        closedir(listing);
}

struct walk {
    void (*visit)(const char *path, void *user);
    void *user;
    int depth;
};

static void walk_entry(const char *path, bool is_folder, void *user)
{
    struct walk deeper = *(struct walk *)user;
    if (!is_folder)
        deeper.visit(path, deeper.user);
    else if (++deeper.depth <= 2)
        folder_list(path, walk_entry, &deeper);
}

void folder_walk(const char *folder, void (*visit)(const char *path, void *user), void *user)
{
    folder_list(folder, walk_entry, &(struct walk){visit, user, 0});
}

int64_t path_rank(const char *path)
{
    const char *name = path_base_name(path);
    char *end;
    if (strncmp(name, "rank-", 5) != 0 || !isdigit((unsigned char)name[5]))
        return RUN_FILE_UNNUMBERED;
    long long rank = strtoll(name + 5, &end, 10);
    return strcmp(end, SEALED_SUFFIX) == 0 || strcmp(end, JOURNAL_SUFFIX) == 0
               ? rank
               : RUN_FILE_UNNUMBERED;
}
