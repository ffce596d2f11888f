#include "store/parts.h"

#include "base/error.h"
#include "store/keyset.h"
#include "store/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* For hosts' clocks, and for ranks that were killed before a flush. */
#define SLACK_NS 120e9

struct part {
    struct run_files found;
    struct rank_data header; /* of its first readable file; `ranks` is 0 if there is none */
    bool is_profile;
};

static int part_find(const char *path, struct part *part)
{
    *part = (struct part){0};
    int status = run_files_find(path, &part->found);
    if (status < 0)
        return status;
    part->is_profile =
        run_files_peek(part->found.files, &part->header) == INSTR_ESTATE && part->found.is_one_file;
    if (part->found.is_one_file)
        table_row(part->found.files, 0)[RUN_FILE_RANK] = path_rank(path);
    return 0;
}

/* A name from INSTR_RUN_ID may recur, but the ranks of one launch run at the same time. */
static bool is_one_launch(const struct rank_data *a, const struct rank_data *b)
{
    return a->ranks && a->ranks == b->ranks && a->run_key == b->run_key &&
           fabs((double)a->start_unix_ns - (double)b->start_unix_ns) <=
               fmax((double)a->wall_ns, (double)b->wall_ns) + SLACK_NS;
}

static int fail_different(const char *first, const char *second)
{
    return instr_fail(INSTR_EINVAL,
                      "%s and %s are of different runs; name the folders of one run, or compare "
                      "runs with 'instr diff'",
                      first, second);
}

/* Of two copies of a rank's data, keeps the one that reaches further. */
static int choose_copy(int64_t *kept, const int64_t *other)
{
    const char *paths[] = {string_text(kept[RUN_FILE_PATH]), string_text(other[RUN_FILE_PATH])};
    struct rank_data first, second;
    bool has_first = rank_data_peek(paths[0], &first) == 0;
    if (rank_data_peek(paths[1], &second) < 0)
        return 0;
    if (has_first && !rank_data_is_same_process(&first, &second))
        return fail_different(paths[0], paths[1]);
    if (!has_first || second.wall_ns > first.wall_ns)
        kept[RUN_FILE_PATH] = other[RUN_FILE_PATH];
    return 0;
}

static int keep_one_a_rank(struct table *files)
{
    table_sort(files, 2);
    size_t kept = 0;
    int status = 0;
    for (size_t row = 0; status == 0 && row < files->row_count; row++) {
        const int64_t *file = table_row(files, row);
        if (kept && file[RUN_FILE_RANK] != RUN_FILE_UNNUMBERED &&
            file[RUN_FILE_RANK] == table_cell(files, kept - 1, RUN_FILE_RANK))
            status = choose_copy(table_row(files, kept - 1), file);
        else
            memmove(table_row(files, kept++), file, files->column_count * sizeof *file);
    }
    files->row_count = kept;
    return status;
}

struct joining {
    struct run_files *run;
    struct rank_data header; /* of the first part that has one */
    const char *header_path;
    size_t count;
    char *name;
};

static int join(struct joining *self, const struct part *part)
{
    const struct run_files *found = &part->found;
    struct run_files *run = self->run;
    if (part->is_profile)
        return instr_fail(INSTR_EINVAL,
                          "%s is a merged profile, and so a whole run; name one run, or compare "
                          "runs with 'instr diff'",
                          found->path);
    if (!self->header.ranks) {
        self->header = part->header;
        self->header_path = found->path;
    } else if (part->header.ranks && !is_one_launch(&self->header, &part->header)) {
        return fail_different(self->header_path, found->path);
    }
    run->files = run->files ?: table_create_like(found->files);
    for (size_t row = 0; row < found->files->row_count; row++)
        table_append(run->files, table_row(found->files, row));
    run->runs = found->runs > run->runs ? found->runs : run->runs;
    must_append(&self->name, "%s%s", self->count ? " " : "", found->path);
    *APPEND(run->parts, self->count) = found->path;
    return 0;
}

int run_parts_find(const char *path, const char *const *other_parts, struct run_files *run)
{
    if (!other_parts || !*other_parts)
        return run_files_find(path, run);
    *run = (struct run_files){0};
    struct joining joining = {run};
    int status = 0;
    for (; status == 0 && path; path = *other_parts++) {
        struct part part;
        status = part_find(path, &part);
        if (status == 0)
            status = join(&joining, &part);
        run_files_clear(&part.found);
    }
    *APPEND(run->parts, joining.count) = NULL;
    run->path = string_keep(joining.name);
    free(joining.name);
    return status == 0 ? keep_one_a_rank(run->files) : status;
}

struct sorting {
    struct run_list *list;
    struct keyset ranks; /* run, rank */
};

static bool completes(const struct sorting *self, size_t run, const struct part *part)
{
    const struct table *files = part->found.files;
    if (!is_one_launch(&self->list->runs[run].header, &part->header))
        return false;
    for (size_t row = 0; row < files->row_count; row++) {
        int64_t key[] = {(int64_t)run, table_cell(files, row, RUN_FILE_RANK)};
        if (key[1] != RUN_FILE_UNNUMBERED && keyset_find(&self->ranks, key) >= 0)
            return false;
    }
    return true;
}

static void add_part(struct sorting *self, const char *path, const struct part *part)
{
    struct run_list *list = self->list;
    size_t number = 0;
    while (number < list->count && !completes(self, number, part))
        number++;
    if (number == list->count) {
        struct run_paths *run = APPEND(list->runs, list->count);
        *APPEND(run->paths, run->count) = NULL;
        run->header = part->header;
    }
    struct run_paths *run = &list->runs[number];
    run->paths[run->count - 1] = string_keep(path);
    *APPEND(run->paths, run->count) = NULL;
    const struct table *files = part->found.files;
    for (size_t row = 0; row < table_rows(files); row++)
        keyset_add(&self->ranks,
                   (int64_t[]){(int64_t)number, table_cell(files, row, RUN_FILE_RANK)});
}

/* A file that is not named as a rank's is a profile, or nothing that could be joined. */
static int add_path(struct sorting *self, const char *path, bool is_folder)
{
    struct part part = {0};
    int status = is_folder || path_rank(path) != RUN_FILE_UNNUMBERED
                     ? part_find(path, &part)
                     : run_files_find(path, &part.found);
    if (status == 0)
        add_part(self, path, &part);
    run_files_clear(&part.found);
    return status;
}

static void note_entry(const char *path, bool is_folder, void *entries)
{
    if (is_folder ? folder_is_run(path) : path_has_suffix(path, SEALED_SUFFIX))
        table_append(entries, (int64_t[]){string_id(path), is_folder});
}

static int add_every_run(struct sorting *self, const char *folder)
{
    static const instr_column columns[] = {{"path", INSTR_STRING}, {"is_folder"}};
    struct table *entries = TABLE_CREATE("", "", columns);
    folder_list(folder, note_entry, entries);
    table_sort(entries, 1);
    int status = entries->row_count ? 0 : add_path(self, folder, true);
    for (size_t row = 0; status == 0 && row < entries->row_count; row++)
        status = add_path(self, table_text(entries, row, 0), table_cell(entries, row, 1));
    table_destroy(entries);
    return status;
}

int run_list_create(const char *const *paths, bool every_run, struct run_list *list)
{
    *list = (struct run_list){0};
    struct sorting sorting = {list, .ranks = {.width = 2}};
    int status = 0;
    for (; status == 0 && *paths; paths++) {
        struct stat entry;
        bool is_folder = stat(*paths, &entry) == 0 && S_ISDIR(entry.st_mode);
        status = every_run && is_folder && !folder_is_run(*paths)
                     ? add_every_run(&sorting, *paths)
                     : add_path(&sorting, *paths, is_folder);
    }
    keyset_clear(&sorting.ranks);
    return status;
}

void run_list_clear(struct run_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->runs[i].paths);
    free(list->runs);
    *list = (struct run_list){0};
}
