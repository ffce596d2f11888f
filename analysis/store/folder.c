#include "store/folder.h"

#include "base/error.h"
#include "store/leftovers.h"
#include "store/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const instr_column file_columns[] = {{"rank"}, {"path", INSTR_STRING}};

static void add_file(const char *path, bool is_folder, void *files)
{
    if (!is_folder &&
        (path_has_suffix(path, SEALED_SUFFIX) || path_has_suffix(path, JOURNAL_SUFFIX)))
        table_append(files, (int64_t[]){path_rank(path), string_id(path)});
    else if (!is_folder)
        leftover_remove_if_dead(path);
}

/* A run whose own name is a number holds none of that thousand's ranks. */
static void add_thousand(const char *path, long long thousand, struct table *files)
{
    size_t first = files->row_count;
    folder_list(path, add_file, files);
    for (size_t row = first; row < files->row_count; row++)
        if (table_cell(files, row, RUN_FILE_RANK) / 1000 == thousand)
            return;
    files->row_count = first;
}

static void add_entry(const char *path, bool is_folder, void *files)
{
    const char *name = path_base_name(path);
    if (!is_folder)
        add_file(path, false, files);
    else if (strlen(name) >= 3 && !name[strspn(name, "0123456789")])
        add_thousand(path, strtoll(name, NULL, 10), files);
}

/* NULL if the folder holds no rank's file. */
static struct table *list_run(const char *folder)
{
    struct table *files = TABLE_CREATE("files", "", file_columns);
    folder_list(folder, add_entry, files);
    table_sort(files, 2); /* ".h5" sorts before ".journal" */
    size_t kept = 0;
    for (size_t row = 0; row < files->row_count; row++) {
        int64_t rank = table_cell(files, row, RUN_FILE_RANK);
        if (!kept || rank == RUN_FILE_UNNUMBERED ||
            rank != table_cell(files, kept - 1, RUN_FILE_RANK))
            memmove(table_row(files, kept++), table_row(files, row), 2 * sizeof rank);
    }
    files->row_count = kept;
    if (kept && table_cell(files, 0, RUN_FILE_RANK) != RUN_FILE_UNNUMBERED)
        return files;
    table_destroy(files);
    return NULL;
}

bool folder_is_run(const char *folder)
{
    struct table *files = list_run(folder);
    bool is_run = files != NULL;
    table_destroy(files);
    return is_run;
}

int run_files_peek(const struct table *files, struct rank_data *header)
{
    enum { MOST_TRIED = 4 };
    int status = INSTR_EUNKNOWN;
    for (size_t row = 0; status < 0 && row < table_rows(files) && row < MOST_TRIED; row++)
        status = rank_data_peek(table_text(files, row, RUN_FILE_PATH), header);
    return status;
}

/* A folder's own time is the last resort: sealing, merging and copying all renew it. */
static int64_t start_of(const char *folder)
{
    static const char *const first_files[] = {"rank-00000.h5", "000/rank-00000.h5",
                                              "rank-00000.journal", "000/rank-00000.journal", NULL};
    struct rank_data header;
    for (const char *const *name = first_files; *name; name++)
        if (rank_data_peek(memory_format("%s/%s", folder, *name), &header) == 0)
            return header.start_unix_ns;
    struct table *files = list_run(folder);
    bool has_header = run_files_peek(files, &header) == 0;
    table_destroy(files);
    if (has_header)
        return header.start_unix_ns;
    struct stat status = {0};
    stat(folder, &status);
    return status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
}

static void add_candidate(const char *path, bool is_folder, void *candidates)
{
    if (is_folder)
        table_append(candidates, (int64_t[]){start_of(path), string_id(path)});
}

static void choose_newest(struct run_files *run)
{
    struct table *candidates = TABLE_CREATE("runs", "", file_columns);
    folder_list(run->path, add_candidate, candidates);
    table_sort(candidates, 2);
    for (size_t row = candidates->row_count; row-- && !run->files;) {
        run->path = table_text(candidates, row, RUN_FILE_PATH);
        run->files = list_run(run->path);
    }
    run->runs = candidates->row_count;
    table_destroy(candidates);
}

int run_files_find(const char *path, struct run_files *run)
{
    *run = (struct run_files){.path = string_keep(path)};
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return instr_fail(INSTR_ESYSTEM, "cannot open %s: %s%s", path, strerror(errno),
                          errno == ENOENT ? "; name a job's output folder, a run in it, or a "
                                            "merged profile"
                                          : "");
    if (!S_ISDIR(status.st_mode)) {
        run->is_one_file = true;
        run->files = TABLE_CREATE("files", "", file_columns);
        table_append(run->files, (int64_t[]){RUN_FILE_UNNUMBERED, string_id(path)});
        return 0;
    }
    run->files = list_run(path);
    if (!run->files)
        choose_newest(run);
    if (!run->files)
        return instr_fail(
            INSTR_EUNKNOWN,
            "%s holds no run: there is no rank-N.h5 or rank-N.journal in it or in its "
            "folders",
            path);
    return 0;
}

void run_files_clear(struct run_files *run)
{
    table_destroy(run->files);
    free(run->parts);
    *run = (struct run_files){0};
}
