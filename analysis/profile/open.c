#include "base/error.h"
#include "merge/merge.h"
#include "profile/cache.h"
#include "profile/private.h"
#include "schema/core.h"
#include "store/inputs.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/migrate.h"
#include "store/parts.h"
#include "store/rank_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct profile_options default_options;

static struct profile_rank rank_from(const int64_t *cells)
{
    return (struct profile_rank){.state = string_text(cells[RANKS_STATE]),
                                 .reason = string_text(cells[RANKS_REASON]),
                                 .host = string_text(cells[RANKS_HOST]),
                                 .measured = cells[RANKS_MEASURED],
                                 .torn = cells[RANKS_TORN],
                                 .pid = cells[RANKS_PID],
                                 .start_unix_ns = cells[RANKS_START],
                                 .wall = cells[RANKS_WALL],
                                 .paused = cells[RANKS_PAUSED],
                                 .mpi_time = cells[RANKS_MPI_TIME],
                                 .samples = cells[RANKS_SAMPLES],
                                 .threads = cells[RANKS_THREADS],
                                 .lost = cells[RANKS_LOST]};
}

static void describe_run(profile *self, const struct table *ranks)
{
    struct profile_run *run = &self->run;
    struct keyset hosts = {.width = 1};
    run->rank = self->ranks = memory_array(ranks->row_count, sizeof *self->ranks);
    run->ranks = (int)ranks->row_count;
    run->complete = true;
    run->start_unix_ns = run->wall = INSTR_NOT_MEASURED;
    for (size_t row = 0; row < ranks->row_count; row++) {
        const struct profile_rank *rank = &self->ranks[row];
        self->ranks[row] = rank_from(table_row(ranks, row));
        run->complete &= strcmp(rank->state, "finished") == 0;
        run->running |= strcmp(rank->state, "running") == 0;
        if (!rank->measured)
            continue;
        run->ranks_measured++;
        run->start_unix_ns = cell_merge(INSTR_MIN, run->start_unix_ns, rank->start_unix_ns);
        run->wall = cell_merge(INSTR_MAX, run->wall, rank->wall);
        keyset_add(&hosts, &table_row(ranks, row)[RANKS_HOST]);
    }
    run->hosts = (int)hosts.count;
    keyset_clear(&hosts);
}

/* Takes the file over, even on failure. */
static int adopt(store *file, const struct run_files *run, profile **opened)
{
    profile *self = memory_array(1, sizeof *self);
    self->file = file;
    self->run.path = run->path;
    size_t count = 0;
    for (const char **part = run->parts ?: (const char *[]){run->path, NULL}; *part; part++)
        *APPEND(self->run.parts, count) = *part;
    *APPEND(self->run.parts, count) = NULL;
    struct table *ranks = profile_read_own(self, TABLE_RANKS, "", NULL);
    if (ranks && (!ranks->row_count || ranks->row_count > RANK_FILE_MAX_RANKS))
        profile_check(self, instr_fail(INSTR_EFORMAT, "it is damaged: its ranks make no sense"));
    else if (ranks && profile_check(self, store_get_text(file, "run_key", &self->run.key)))
        describe_run(self, ranks);
    table_destroy(ranks);
    const char *failure = self->failure;
    if (failure)
        profile_close(self);
    *opened = failure ? NULL : self;
    return failure ? instr_fail(INSTR_EFORMAT, "%s", failure) : 0;
}

static int find_run(const char *path, const struct profile_options *options, struct run_files *run)
{
    int status = run_parts_find(path ? path : DEFAULT_RESULTS, options->other_parts, run);
    if (status == 0 && run->runs && !options->quiet) {
        fputs("instr: reading ", stderr);
        for (const char *c = run->path; *c; c++)
            fputc((unsigned char)*c < ' ' || *c == 0x7f ? '?' : *c, stderr);
        fputs(run->runs > 1 ? ", the newest run there\n" : "\n", stderr);
    }
    return status;
}

static int merge_into(const struct run_files *run, const struct profile_options *options,
                      struct worker_pool *pool, const char *output, profile **merged)
{
    store *file;
    *merged = NULL;
    int status = store_create(output, STORE_PROFILE, &file);
    if (status == 0)
        status = merge_run(run, options, pool, file);
    if (status == 0)
        return adopt(file, run, merged);
    const char *reason = string_keep(instr_last_error());
    store_close(file);
    return instr_fail(status, "%s", reason);
}

static bool open_cached(const char *path, const struct run_files *run, profile **opened)
{
    store *file = cache_open(path);
    if (!file || adopt(file, run, opened) < 0)
        return false;
    (*opened)->cache_path = path;
    return true;
}

/* A rank that runs may end or be lost, and a file that could not be read may be next time. */
static bool is_settled(profile *self)
{
    const struct table *problems = profile_table(self, "profile/problems");
    return !self->run.running && table_find(problems, PROBLEMS_KIND, string_id("file")) < 0;
}

/* Leaves `opened` NULL, and returns 0, if the cache was at fault. */
static int merge_into_cache(const char *path, const struct run_files *run,
                            const struct profile_options *options, profile **opened)
{
    table_destroy(inputs_take());
    store_remove_unfinished_on_signals();
    profile *merged;
    int status = merge_into(run, options, NULL, path, &merged);
    if (!merged)
        return status == INSTR_ESYSTEM ? 0 : status;
    struct table *inputs = inputs_take();
    if (!is_settled(merged) || !inputs_are_unchanged(inputs)) {
        table_destroy(inputs);
        store_make_scratch(merged->file);
        *opened = merged;
        return 0;
    }
    merged->is_uncommitted = true;
    if (profile_store(merged, inputs) < 0 || options->derive(merged) < 0)
        profile_close(merged);
    else if (profile_commit(merged) == 0)
        open_cached(path, run, opened);
    cache_trim(path);
    return 0;
}

static int merge_on_the_fly(const struct run_files *run, const struct profile_options *options,
                            profile **opened)
{
    const char *path = options->derive && !options->only ? cache_path(run, options) : NULL;
    int status = 0;
    if (path && !open_cached(path, run, opened))
        status = merge_into_cache(path, run, options, opened);
    return status < 0 || *opened ? status : merge_into(run, options, NULL, NULL, opened);
}

static void migrate(profile *self)
{
    double longest = 0;
    for (const struct profile_rank *rank = self->ranks; rank < self->ranks + self->run.ranks;
         rank++)
        if (rank->measured)
            longest = fmax(longest, (double)rank->wall - fmax((double)rank->paused, 0));
    struct table *gained[MOST_MIGRATED_TABLES];
    size_t count = migrate_profile(self->file, longest * self->run.ranks_measured, gained);
    for (size_t i = 0; i < count; i++)
        profile_store(self, gained[i]);
}

int profile_open(const char *path, const struct profile_options *options, profile **opened)
{
    *opened = NULL;
    options = options ? options : &default_options;
    struct run_files run;
    int status = find_run(path, options, &run);
    store *file = NULL;
    if (status == 0 && run.is_one_file && store_open(run.path, &file) == 0 &&
        strcmp(store_format(file), STORE_PROFILE) == 0) {
        status = adopt(file, &run, opened);
        if (*opened) {
            (*opened)->run.is_stored = true;
            migrate(*opened);
        }
    } else if (status == 0) {
        store_close(file);
        status = merge_on_the_fly(&run, options, opened);
    }
    run_files_clear(&run);
    return status;
}

int profile_merge(const char *path, const struct profile_options *options, struct worker_pool *pool,
                  const char *output, profile **merged)
{
    *merged = NULL;
    options = options ? options : &default_options;
    struct run_files run;
    int status = find_run(path, options, &run);
    if (status == 0)
        status = merge_into(&run, options, pool, output, merged);
    if (*merged)
        (*merged)->is_uncommitted = true;
    run_files_clear(&run);
    return status;
}

int profile_commit(profile *self)
{
    profile_clear_cache(self);
    int status = self->failure ? instr_fail(INSTR_ESYSTEM, "%s", self->failure) : 0;
    if (status == 0) {
        status = store_commit(self->file);
        self->file = NULL;
    }
    profile_close(self);
    return status;
}

void profile_close(profile *self)
{
    if (!self)
        return;
    profile_clear_cache(self);
    profile_clear_code(self);
    table_destroy(self->by_thread[0]);
    table_destroy(self->by_thread[1]);
    free(self->node_owners);
    for (size_t i = 0; i < self->programs.count; i++)
        free(self->programs.all[i].ranks);
    free(self->programs.all);
    store_close(self->file);
    if (self->failure && self->cache_path)
        unlink(self->cache_path);
    free(self->run.parts);
    free(self->names);
    free(self->ranks);
    free(self);
}

bool profile_check(profile *self, int status)
{
    if (status < 0 && status != INSTR_EUNKNOWN && !self->failure)
        self->failure = memory_format("cannot read %s: %s", self->run.path, instr_last_error());
    return status >= 0;
}

const char *profile_failure(const profile *self)
{
    return self->failure;
}

const struct profile_run *profile_run(const profile *self)
{
    return &self->run;
}

const char *profile_info(profile *self, const char *key)
{
    const struct table *info = profile_totals(self, TABLE_CORE_INFO);
    ptrdiff_t row = table_find(info, table_column(info, "key"), string_id(key));
    return row < 0 ? "" : table_text(info, row, table_column(info, "value"));
}
