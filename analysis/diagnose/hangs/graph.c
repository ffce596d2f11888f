/* Builds the graph of who waits for whom. Ranks flush at different moments, so an edge is drawn
 * only where the other rank's journal reaches past the start of the wait. Times since each rank's
 * start are compared, which needs no common clock. */
#include "base/ranges.h"
#include "diagnose/hangs/parts.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* How far ranks' starts may differ, and how long a rank must have been silent to count as gone. */
#define MARGIN_NS (0.5 * HANG_PATIENCE_NS)
#define SILENCE_NS 3e9
#define SILENCE_OF_RUN 0.05

struct builder {
    const struct profile_run *run;
    const struct hang *hang;
    const struct hang_comms *comms;
    struct hang_graph graph;
    struct keyset meetings; /* comm, collective, function */
};

/* The call that holds the rank up, or NULL. A helper thread may sit in a receive for ever. */
static const struct hang_call *blocking_call(const struct hang *hang, int rank)
{
    const struct hang_rank *position = &hang->ranks[rank];
    bool is_working = position->activity.function && !position->activity.idle;
    if (position->call_count == 0 || position->calls[0].duration < HANG_PATIENCE_NS || is_working)
        return NULL;
    return &position->calls[0];
}

static bool is_known_after(struct builder *builder, int other, int waiter)
{
    const struct profile_rank *facts = &builder->run->rank[other];
    double wall = cell_value(builder->run->rank[waiter].wall);
    double waited = (double)builder->hang->ranks[waiter].calls[0].duration;
    if (!strcmp(facts->state, "finished"))
        return true;
    if (waited > fmax(SILENCE_NS, SILENCE_OF_RUN * wall)) {
        builder->graph.nodes[other].is_silent |=
            cell_value(facts->wall) < wall - waited - MARGIN_NS;
        return true;
    }
    /* The launcher needs a moment to end the others when a rank gives up: that is no hang. */
    bool gave_up = !strcmp(facts->state, "aborted") || !strcmp(facts->state, "exited");
    return !gave_up && cell_value(facts->wall) >= wall - waited + MARGIN_NS;
}

static bool matches(const struct hang_operation *send, int sender,
                    const struct hang_operation *receive, int receiver)
{
    /* A send-receive shows only its receiving side. */
    bool is_hidden = send->sends && send->receives;
    bool is_addressed =
        send->peer == receiver && (receive->tag == INSTR_MPI_ANY_TAG || receive->tag == send->tag);
    return send->sends && receive->receives && send->comm == receive->comm &&
           (receive->peer == sender || receive->peer == INSTR_MPI_ANY_PEER) &&
           (is_hidden || is_addressed);
}

/* Whether the peer has the other half open: the message is then on its way, however large. */
static bool is_under_way(const struct hang *hang, int rank, const struct hang_operation *operation)
{
    int peer = (int)operation->peer;
    for (size_t i = 0; i < hang->ranks[peer].call_count; i++) {
        const struct hang_call *call = &hang->ranks[peer].calls[i];
        for (size_t j = 0; j <= call->request_count; j++) {
            const struct hang_operation *other = j ? &call->requests[j - 1] : &call->operation;
            if (other != operation && (operation->receives ? matches(other, peer, operation, rank)
                                                           : matches(operation, rank, other, peer)))
                return true;
        }
    }
    return false;
}

static void add_edge(struct hang_graph *graph, size_t from, size_t to)
{
    struct hang_node *node = &graph->nodes[from];
    *APPEND(node->next, node->next_count) = (int)to;
}

/* A member that has not come, or has come to a different collective in this one's place. */
static bool is_absent(const struct builder *builder, int member, const int64_t *meeting)
{
    int64_t entered = hang_collectives_entered(builder->comms, meeting[0], member);
    const struct hang_rank *position = &builder->hang->ranks[member];
    for (size_t i = 0; entered == meeting[1] && i < position->call_count; i++)
        if (position->calls[i].operation.collective == entered &&
            position->calls[i].operation.comm == meeting[0])
            return string_id(position->calls[i].operation.function) != meeting[2];
    return entered < meeting[1] && builder->run->rank[member].measured;
}

static void join_meeting(struct builder *builder, int rank, const struct hang_operation *operation,
                         bool is_any)
{
    const struct hang_comm *comm = hang_comm(builder->comms, operation->comm);
    if (!comm)
        return;
    struct hang_graph *graph = &builder->graph;
    int64_t meeting[] = {operation->comm, -1, 0};
    if (!is_any) {
        meeting[1] = operation->collective;
        meeting[2] = string_id(operation->function);
    }
    size_t node = graph->rank_count + keyset_add(&builder->meetings, meeting);
    if (node == graph->count) {
        APPEND(graph->nodes, graph->count)->is_any = is_any;
        const char *list = comm->members;
        for (long member, last; next_range(&list, builder->run->ranks, &member, &last);)
            for (; member <= last; member++)
                if (is_any || (is_absent(builder, (int)member, meeting) &&
                               is_known_after(builder, (int)member, rank)))
                    add_edge(graph, node, (size_t)member);
    }
    if (graph->nodes[node].next_count > 0)
        add_edge(graph, (size_t)rank, node);
}

static void add_wait(struct builder *builder, int rank, const struct hang_operation *operation)
{
    int64_t peer = operation->peer;
    if (operation->collective || peer == INSTR_MPI_ANY_PEER)
        join_meeting(builder, rank, operation, !operation->collective);
    else if (peer >= 0 && peer < builder->run->ranks && is_known_after(builder, (int)peer, rank) &&
             !is_under_way(builder->hang, rank, operation))
        add_edge(&builder->graph, (size_t)rank, (size_t)peer);
}

static void add_waits(struct builder *builder, int rank, const struct hang_call *call)
{
    if (call->request_count == 0)
        add_wait(builder, rank, &call->operation);
    for (size_t i = 0; i < call->request_count; i++)
        if (!call->requests[i].sends)
            add_wait(builder, rank, &call->requests[i]);
    /* A send may have completed long ago, so it is blamed only if no receive can be. */
    if (builder->graph.nodes[rank].next_count > 0)
        return;
    for (size_t i = 0; i < call->request_count; i++)
        if (call->requests[i].sends)
            add_wait(builder, rank, &call->requests[i]);
}

struct hang_graph hang_graph_build(const struct profile_run *run, const struct hang *hang,
                                   const struct hang_comms *comms)
{
    struct builder builder = {run, hang, comms, .meetings = {.width = 3}};
    for (int rank = 0; rank < run->ranks; rank++)
        *APPEND(builder.graph.nodes, builder.graph.count) = (struct hang_node){0};
    builder.graph.rank_count = builder.graph.count;
    for (int rank = 0; rank < run->ranks; rank++) {
        const struct hang_call *call = blocking_call(hang, rank);
        if (call)
            add_waits(&builder, rank, call);
    }
    /* What such a rank last waited for may long have come, and would close a false cycle. */
    for (int rank = 0; rank < run->ranks; rank++)
        if (builder.graph.nodes[rank].is_silent)
            builder.graph.nodes[rank].next_count = 0;
    keyset_clear(&builder.meetings);
    return builder.graph;
}

void hang_graph_clear(struct hang_graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        free(graph->nodes[i].next);
    free(graph->nodes);
}
