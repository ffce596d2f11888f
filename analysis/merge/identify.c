#include "merge/identify.h"

#include "base/error.h"

#include <string.h>

enum { VOTERS = 9 };
enum { BALLOT_KEY, BALLOT_RANKS, BALLOT_VOTES };

struct election {
    const struct run_files *run;
    struct table *ballots;
    bool stops_at_first;
    const char *first_file, *first_reason;
};

static bool take_vote(const int64_t *file, const struct rank_data *data, const char *reason,
                      void *user)
{
    struct election *self = user;
    if (reason && !self->first_reason) {
        self->first_file = string_text(file[RUN_FILE_PATH]);
        self->first_reason = reason;
    }
    if (!data)
        return true;
    /* A tie goes to the run that the folder is named after, or that has a rank for each file. */
    int64_t hints = (strstr(self->run->path, data->run_key) != NULL) +
                    ((size_t)data->ranks == self->run->files->row_count);
    table_append(self->ballots,
                 (int64_t[]){string_id(data->run_key), data->ranks, 2 * VOTERS + hints});
    return !self->stops_at_first;
}

static int hold(struct election *self, const struct table *voters)
{
    struct paths paths = paths_create();
    int status = read_guarded(&(struct reading){
        voters, {.is_one_file = self->run->is_one_file}, .paths = &paths, take_vote, self});
    paths_clear(&paths);
    return status;
}

static int fail_unreadable(const struct election *self, const struct run_files *run)
{
    if (run->is_one_file)
        return instr_fail(INSTR_EFORMAT, "cannot read %s: %s", run->path,
                          self->first_reason ? self->first_reason
                                             : "it is already a merged profile");
    return instr_fail(INSTR_EFORMAT, "no rank's file can be read; %s: %s", self->first_file,
                      self->first_reason);
}

int identify_run(const struct run_files *run, struct run_identity *identity)
{
    static const instr_column columns[] = {
        {"key", INSTR_STRING}, {"ranks"}, {"votes", INSTR_INTEGER, INSTR_SUM}};
    struct election self = {run, TABLE_CREATE("", "", columns)};
    size_t files = run->files->row_count, count = files < VOTERS ? files : VOTERS;
    struct table *voters = table_create_like(run->files);
    for (size_t i = 0; i < count; i++)
        table_append(voters, table_row(run->files, i * files / count));
    int status = hold(&self, voters);
    self.stops_at_first = true;
    if (status == 0 && !self.ballots->row_count && count < files)
        status = hold(&self, run->files);

    table_fold(self.ballots);
    const int64_t *winner = NULL;
    for (size_t row = 0; row < self.ballots->row_count; row++)
        if (!winner || table_cell(self.ballots, row, BALLOT_VOTES) > winner[BALLOT_VOTES])
            winner = table_row(self.ballots, row);
    while (files > 1 && table_cell(run->files, files - 1, RUN_FILE_RANK) == RUN_FILE_UNNUMBERED)
        files--;
    if (winner)
        *identity = (struct run_identity){string_text(winner[BALLOT_KEY]), winner[BALLOT_RANKS],
                                          files, run->is_one_file};
    else if (status == 0)
        status = fail_unreadable(&self, run);
    table_destroy(voters);
    table_destroy(self.ballots);
    return status;
}
