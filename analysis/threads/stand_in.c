/* A thread that waits for its team is late by what the team still runs. */
#include "schema/sampler.h"
#include "store/memory.h"
#include "store/row.h"
#include "store/search.h"
#include "threads/private.h"

#include <stdlib.h>

/* So many samples are tried on either side. */
enum { REACH = 64 };

static int compare_times(const void *left, const void *right)
{
    const struct work_sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void read_log(teams *self, int rank)
{
    struct table *log = profile_rank_table(self->run, TABLE_SAMPLER_SAMPLES, rank);
    int64_t event = string_id(profile_time_event(self->run));
    free(self->log);
    self->log = memory_array(table_rows(log), sizeof *self->log);
    self->log_count = 0;
    self->logged_rank = rank;
    EACH_ROW (row, log) {
        const struct team_node *node = teams_node(self, row_cell(row, "stack"));
        if (node->region && node->activity == ACTIVITY_WORK && row_cell(row, "event") == event &&
            row_cell(row, "thread") != 0)
            self->log[self->log_count++] =
                (struct work_sample){row_cell(row, "time"), row_cell(row, "stack")};
    }
    qsort(self->log, self->log_count, sizeof *self->log, compare_times);
    table_destroy(log);
}

int64_t teams_stand_in(teams *self, int rank, int64_t stack, int64_t time)
{
    const struct team_node *node = teams_node(self, stack);
    if (node->activity != ACTIVITY_IDLE || !node->region)
        return stack;
    if (self->logged_rank != rank)
        read_log(self, rank);
    size_t after = PARTITION_POINT(i, self->log_count, self->log[i].time < time);
    for (size_t i = 0; i < (size_t)2 * REACH; i++) {
        size_t at = i % 2 ? after + i / 2 : after - 1 - i / 2;
        if (at < self->log_count && teams_node(self, self->log[at].stack)->region == node->region)
            return self->log[at].stack;
    }
    return stack;
}
