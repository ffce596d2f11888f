#include "diagnose/hangs/parts.h"
#include "diagnose/rank_list.h"
#include "schema/core.h"
#include "schema/mpi.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

const char *const hang_tables[] = {TABLE_CORE_INFO,
                                   TABLE_MPI_OPEN_CALLS,
                                   TABLE_MPI_OPEN_REQUESTS,
                                   TABLE_MPI_COMMUNICATORS,
                                   TABLE_MPI_SITES,
                                   TABLE_SAMPLER_EVENTS,
                                   TABLE_SAMPLER_SAMPLES,
                                   TABLE_SAMPLER_BLOCKED_SAMPLES,
                                   NULL};

static void add_peer(struct hang_group *group, const struct hang_operation *operation)
{
    if (operation->peer >= 0 && operation->peer <= INT32_MAX)
        *APPEND(group->peers, group->peer_count) = (int)operation->peer;
}

static void add_call(struct hang_group *group, const struct hang_call *call)
{
    group->same_tag &= call->operation.tag == group->call->operation.tag;
    group->shortest = cell_merge(INSTR_MIN, group->shortest, call->duration);
    group->longest = cell_merge(INSTR_MAX, group->longest, call->duration);
    add_peer(group, &call->operation);
    for (size_t i = 0; i < call->request_count; i++)
        add_peer(group, &call->requests[i]);
}

static void join_group(struct hang *hang, struct keyset *places, int rank, const char *state,
                       const struct hang_call *call)
{
    struct hang_activity activity = call ? (struct hang_activity){0} : hang->ranks[rank].activity;
    int64_t place[] = {string_id(state), string_id(activity.function), activity.idle, -1, 0};
    if (call) {
        place[1] = string_id(call->operation.function);
        place[2] = string_id(call->operation.comm_name);
        place[3] = call->operation.site;
        place[4] = call->thread;
    }
    size_t index = keyset_add(places, place);
    if (index == hang->group_count)
        *APPEND(hang->groups, hang->group_count) =
            (struct hang_group){.state = state,
                                .call = call,
                                .activity = activity,
                                .same_tag = true,
                                .shortest = INSTR_NOT_MEASURED,
                                .longest = INSTR_NOT_MEASURED};
    struct hang_group *group = &hang->groups[index];
    *APPEND(group->ranks, group->rank_count) = rank;
    if (call)
        add_call(group, call);
}

static int compare_groups(const void *first, const void *second)
{
    const struct hang_group *a = first, *b = second;
    if (a->rank_count != b->rank_count)
        return a->rank_count > b->rank_count ? -1 : 1;
    if (a->ranks[0] != b->ranks[0])
        return a->ranks[0] - b->ranks[0];
    int64_t a_thread = a->call ? a->call->thread : 0, b_thread = b->call ? b->call->thread : 0;
    return (a_thread > b_thread) - (a_thread < b_thread);
}

static void group_ranks(const struct profile_run *run, struct hang *hang)
{
    struct keyset places = {.width = 5};
    for (int rank = 0; rank < run->ranks; rank++) {
        const struct hang_rank *position = &hang->ranks[rank];
        if (position->call_count == 0 || position->calls[0].thread != 0)
            join_group(hang, &places, rank, run->rank[rank].state, NULL);
        for (size_t i = 0; i < position->call_count; i++)
            join_group(hang, &places, rank, run->rank[rank].state, &position->calls[i]);
    }
    keyset_clear(&places);
    for (size_t i = 0; i < hang->group_count; i++) {
        struct hang_group *group = &hang->groups[i];
        group->peer_count = ranks_sort(group->peers, group->peer_count);
    }
    qsort(hang->groups, hang->group_count, sizeof *hang->groups, compare_groups);
}

static bool all_finished(const struct profile_run *run)
{
    for (int rank = 0; rank < run->ranks; rank++)
        if (run->rank[rank].measured && strcmp(run->rank[rank].state, "finished") != 0)
            return false;
    return true;
}

int hang_find(struct profile *source, struct hang **found)
{
    const struct profile_run *run = profile_run(source);
    struct hang *hang = *found = memory_array(1, sizeof *hang);
    if (all_finished(run))
        return 0;
    struct hang_comms comms;
    hang_read_ranks(source, hang, &comms);
    group_ranks(run, hang);
    struct hang_graph graph = hang_graph_build(run, hang, &comms);
    hang_graph_find_knots(&graph);
    hang_explain(source, &graph, hang);
    hang_graph_clear(&graph);
    hang_comms_clear(&comms);
    return 0;
}

void hang_destroy(struct hang *hang)
{
    if (!hang)
        return;
    for (size_t rank = 0; rank < hang->rank_count; rank++) {
        for (size_t i = 0; i < hang->ranks[rank].call_count; i++)
            free(hang->ranks[rank].calls[i].requests);
        free(hang->ranks[rank].calls);
    }
    for (size_t i = 0; i < hang->group_count; i++) {
        free(hang->groups[i].ranks);
        free(hang->groups[i].peers);
    }
    for (size_t i = 0; i < hang->cause_count; i++) {
        free(hang->causes[i].text);
        free(hang->causes[i].ranks);
    }
    free(hang->ranks);
    free(hang->groups);
    free(hang->causes);
    free(hang);
}
