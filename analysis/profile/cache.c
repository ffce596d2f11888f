#include "profile/cache.h"

#include "base/text.h"
#include "journal/format.h"
#include "store/inputs.h"
#include "store/keyset.h"
#include "store/leftovers.h"
#include "store/memory.h"
#include "version.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "merged-"

enum { MOST_BYTES = 1 << 30, MOST_IDLE_SECONDS = 7 * 24 * 3600 };

/* As long as debuginfod's client believes that a server lacks a file. */
enum { SERVER_SECONDS = 600 };

/* Not in the home folder unless asked: on a cluster its quota is small. */
static const char *cache_folder(void)
{
    const char *home = getenv("XDG_CACHE_HOME"), *scratch = getenv("TMPDIR"), *folder;
    if (home && *home == '/') {
        mkdir(home, 0700);
        folder = memory_format("%s/instr", home);
    } else {
        folder =
            memory_format("%s/instr-cache-%u", scratch && *scratch ? scratch : "/tmp", geteuid());
    }
    mkdir(folder, 0700);
    struct stat status;
    bool is_private = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
                      status.st_uid == geteuid() && !(status.st_mode & 077);
    return is_private ? folder : NULL;
}

/* A sum, as a folder lists its files in any order. */
static void add_fact(uint64_t *key, const char *text, int64_t number)
{
    const uint64_t pair[] = {instr_text_hash(text, strlen(text)), (uint64_t)number};
    *key += instr_text_hash((const char *)pair, sizeof pair);
}

static void add_file(uint64_t *key, const char *path)
{
    add_fact(key, path_base_name(path), file_stamp(path));
}

/* A rank may have several files, such as a journal beside its rank file. A profile has only the
 * path of a trace, so it does not hold once that has moved. */
static void add_if_of_a_rank(const char *path, bool is_folder, void *key)
{
    if (is_folder || strncmp(path_base_name(path), "rank-", strlen("rank-")) != 0)
        return;
    add_file(key, path);
    char *folder =
        path_has_suffix(path, INSTR_TRACE_SUFFIX) ? realpath(path_folder(path), NULL) : NULL;
    if (folder)
        add_fact(key, folder, 0);
    free(folder);
}

static void add_run(uint64_t *key, const struct run_files *run)
{
    struct keyset folders = {.width = 1};
    for (size_t row = 0; row < run->files->row_count; row++) {
        const char *path = table_text(run->files, row, RUN_FILE_PATH);
        if (table_cell(run->files, row, RUN_FILE_RANK) == RUN_FILE_UNNUMBERED)
            add_file(key, path);
        add_fact(key, path_base_name(path), run->is_one_file);
        size_t known = folders.count;
        if (keyset_add(&folders, &(int64_t){string_id(path_folder(path))}) == known)
            folder_list(path_folder(path), add_if_of_a_rank, key);
    }
    keyset_clear(&folders);
}

static void add_name(const char *path, void *key)
{
    add_fact(key, path, 0);
}

const char *cache_path(const struct run_files *run, const struct profile_options *options)
{
    uint64_t key = 0;
    add_fact(&key, INSTR_PACKAGE_VERSION, file_stamp("/proc/self/exe"));
    add_fact(&key, "--log-rows", options->log_rows);
    add_fact(&key, "--mpi-internals", options->mpi_internals);
    for (const char *const *place = options->binaries; place && *place; place++) {
        add_fact(&key, *place, place - options->binaries);
        folder_walk(*place, add_name, &key);
    }
    const char *servers = getenv("DEBUGINFOD_URLS"), *folder = cache_folder();
    if (servers && *servers)
        add_fact(&key, servers, 0);
    add_run(&key, run);
    return folder ? memory_format("%s/" PREFIX "%016" PRIx64 SEALED_SUFFIX, folder, key) : NULL;
}

static bool may_servers_have_more(const char *path)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    struct stat status;
    return servers && *servers &&
           (stat(path, &status) != 0 || time(NULL) - status.st_mtime > SERVER_SECONDS);
}

store *cache_open(const char *path)
{
    store *file;
    struct table *inputs;
    if (may_servers_have_more(path) || store_open(path, &file) < 0)
        return NULL;
    store_read(file, "", INPUTS_NAME, &inputs);
    bool holds = inputs_are_unchanged(inputs);
    table_destroy(inputs);
    if (!holds) {
        store_close(file);
        return NULL;
    }
    utimensat(AT_FDCWD, path, (struct timespec[]){{0, UTIME_NOW}, {0, UTIME_OMIT}}, 0);
    return file;
}

enum { IDLE, SIZE, PATH };

static void add_entry(const char *path, bool is_folder, void *entries)
{
    struct stat status;
    if (is_folder || strncmp(path_base_name(path), PREFIX, strlen(PREFIX)) != 0)
        return;
    if (!path_has_suffix(path, SEALED_SUFFIX))
        leftover_remove_if_dead(path);
    else if (lstat(path, &status) == 0)
        table_append(entries,
                     (int64_t[]){time(NULL) - status.st_atime, status.st_size, string_id(path)});
}

void cache_trim(const char *newest)
{
    static const instr_column columns[] = {{"idle"}, {"size"}, {"path", INSTR_STRING}};
    struct table *entries = TABLE_CREATE("", "", columns);
    folder_list(path_folder(newest), add_entry, entries);
    table_sort(entries, 1);
    int64_t bytes = 0;
    for (size_t row = 0; row < entries->row_count; row++) {
        const int64_t *entry = table_row(entries, row);
        bytes += entry[SIZE];
        if (entry[PATH] != string_id(newest) &&
            (bytes > MOST_BYTES || entry[IDLE] > MOST_IDLE_SECONDS))
            unlink(string_text(entry[PATH]));
    }
    table_destroy(entries);
}
