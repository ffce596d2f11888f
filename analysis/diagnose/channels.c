#include "diagnose/channels.h"

#include "diagnose/rows.h"

#include <string.h>

/* A thread that takes over another's index starts counting afresh. */
static int threads_behind(const struct table *threads, int64_t index)
{
    ptrdiff_t row = threads ? table_find(threads, table_column(threads, "thread"), index) : -1;
    return row >= 0 && table_cell(threads, (size_t)row, table_column(threads, "threads")) > 1 ? 2
                                                                                              : 1;
}

void channels_add_rank(const struct study *study, struct groups *channels, int rank)
{
    struct table *rows = profile_rank_table(study->profile, "mpi/traffic", rank);
    struct table *threads = profile_rank_table(study->profile, "core/threads", rank);
    int thread = table_column(rows, "thread"), peer = table_column(rows, "peer");
    int sent = table_column(rows, "messages_sent"),
        received = table_column(rows, "messages_received");
    for (size_t row = 0; row < table_rows(rows); row++) {
        int64_t other = table_cell(rows, row, peer);
        int count = threads_behind(threads, table_cell(rows, row, thread));
        if (table_cell(rows, row, sent) > 0) {
            struct channel_use *use = groups_get(channels, (int64_t[]){rank, other});
            use->surplus += (double)table_cell(rows, row, sent);
            use->senders += count;
        }
        if (table_cell(rows, row, received) > 0) {
            struct channel_use *use = groups_get(channels, (int64_t[]){other, rank});
            use->surplus -= (double)table_cell(rows, row, received);
            use->receivers += count;
        }
    }
    table_destroy(rows);
    table_destroy(threads);
}

bool channel_is_in_step(const struct study *study, const struct groups *channels, int64_t channel)
{
    int sender, receiver;
    if (!channel_ends(channel, study->run->ranks, &sender, &receiver))
        return false;
    const struct profile_rank *from = &study->run->rank[sender], *to = &study->run->rank[receiver];
    const struct channel_use *use = groups_find(channels, (int64_t[]){sender, receiver});
    if (use && (use->senders > 1 || use->receivers > 1))
        return false;
    /* Ranks that were cut off stopped counting at different moments. */
    if (use && strcmp(from->state, "finished") == 0 && strcmp(to->state, "finished") == 0)
        return use->surplus == 0;
    return from->paused <= 0 && to->paused <= 0;
}
