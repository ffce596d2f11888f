/* Which ranks ran which program, as the merge stored it. */
#include "merge/programs.h"
#include "profile/private.h"
#include "schema/core.h"
#include "store/memory.h"

struct launches {
    const struct profile_run *run;
    struct table *table;
};

static int add_launch(const struct table *info, int rank, void *user)
{
    struct launches *launches = user;
    launches_add(launches->table, rank, launches->run->rank[rank].host, info, "");
    return 0;
}

/* Profiles from before 1.1 lack the table, and the ranks' build ids. */
static struct table *read_programs(profile *self)
{
    if (profile_schema(self, PROGRAMS_NAME))
        return profile_read_own(self, TABLE_PROGRAMS, "", NULL);
    struct launches launches = {&self->run, launches_create()};
    profile_each_rank(self, TABLE_CORE_INFO, add_launch, &launches);
    struct table *programs = programs_of(launches.table);
    table_destroy(launches.table);
    return programs;
}

const struct profile_programs *profile_programs(profile *self)
{
    struct profile_programs *programs = &self->programs;
    struct table *table = programs->count ? NULL : read_programs(self);
    int64_t rank = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        const int64_t *cells = table_row(table, row);
        size_t number = (size_t)cells[PROGRAMS_PROGRAM];
        if (number == programs->count)
            *APPEND(programs->all, programs->count) = (struct profile_program){
                string_text(cells[PROGRAMS_PROGRAM_NAME]), string_text(cells[PROGRAMS_COMMAND])};
        for (rank = cell_merge(INSTR_MAX, rank, cells[PROGRAMS_FIRST_RANK]);
             number < programs->count && rank <= cells[PROGRAMS_LAST_RANK] &&
             rank < self->run.ranks;
             rank++)
            *APPEND(programs->all[number].ranks, programs->all[number].rank_count) = (int)rank;
    }
    table_destroy(table);
    return programs;
}
