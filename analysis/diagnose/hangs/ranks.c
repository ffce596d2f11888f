/* Reads each rank's open calls, their requests and their communicators. */
#include "diagnose/hangs/parts.h"
#include "schema/mpi.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

const struct hang_comm *hang_comm(const struct hang_comms *comms, int64_t comm)
{
    ptrdiff_t index = keyset_find(&comms->ids, &comm);
    return index >= 0 && comms->comms[index].members ? &comms->comms[index] : NULL;
}

int64_t hang_collectives_entered(const struct hang_comms *comms, int64_t comm, int rank)
{
    ptrdiff_t index = keyset_find(&comms->entries, (int64_t[]){comm, rank});
    return index < 0 ? 0 : comms->collectives[index];
}

void hang_comms_clear(struct hang_comms *comms)
{
    keyset_clear(&comms->ids);
    keyset_clear(&comms->entries);
    free(comms->comms);
    free(comms->collectives);
}

static int add_memberships(const struct table *rows, int rank, void *user)
{
    struct hang_comms *comms = user;
    EACH_ROW (row, rows) {
        int64_t id = row_cell(row, "comm");
        ptrdiff_t index = keyset_find(&comms->ids, &id);
        if (index < 0)
            continue;
        if (!comms->comms[index].members || !*comms->comms[index].name)
            comms->comms[index] =
                (struct hang_comm){row_text(row, "name"), row_text(row, "members")};
        size_t count = comms->entries.count;
        if (keyset_add(&comms->entries, (int64_t[]){id, rank}) == count)
            *APPEND(comms->collectives, count) = row_cell(row, "collectives");
    }
    return 0;
}

static void note_comms(struct hang_comms *comms, const struct table *operations)
{
    EACH_ROW (row, operations)
        if (*row_text(row, "function"))
            keyset_add(&comms->ids, (int64_t[]){row_cell(row, "comm")});
}

static struct hang_operation operation_of(struct row row, const struct hang_comms *comms)
{
    const struct hang_comm *comm = hang_comm(comms, row_cell(row, "comm"));
    return (struct hang_operation){.function = row_text(row, "function"),
                                   .site = row_cell(row, "site"),
                                   .peer = row_cell(row, "peer"),
                                   .tag = row_cell(row, "tag"),
                                   .comm = row_cell(row, "comm"),
                                   .comm_name = comm ? comm->name : "",
                                   .collective =
                                       cell_merge(INSTR_MAX, row_cell(row, "collective"), 0)};
}

static struct hang_call call_of(struct row row, const struct hang_comms *comms)
{
    struct hang_call call = {.operation = operation_of(row, comms),
                             .thread = row_cell(row, "thread"),
                             .duration = cell_merge(INSTR_MAX, row_cell(row, "duration"), 0)};
    const char *function = call.operation.function;
    call.operation.sends = strcasestr(function, "send") != NULL;
    call.operation.receives = strcasestr(function, "recv") || strcasestr(function, "probe");
    return call;
}

/* Whether the row is in use, in a rank that did not finish. */
static bool is_open(struct row row, const struct profile_run *run)
{
    int64_t rank = row_cell(row, "rank");
    return *row_text(row, "function") && rank >= 0 && rank < run->ranks &&
           strcmp(run->rank[rank].state, "finished") != 0;
}

static void add_call(struct hang_rank *rank, struct hang_call call)
{
    *APPEND(rank->calls, rank->call_count) = call;
    struct hang_call first = rank->calls[0];
    if (call.thread == 0 || (first.thread != 0 && call.duration > first.duration)) {
        rank->calls[rank->call_count - 1] = first;
        rank->calls[0] = call;
    }
}

static void add_request(struct hang_rank *rank, struct row row, const struct hang_comms *comms)
{
    struct hang_operation request = operation_of(row, comms);
    request.receives = row_cell(row, "receives") > 0;
    request.sends = !request.receives && !request.collective && request.peer >= 0;
    for (size_t i = 0; i < rank->call_count; i++)
        if (rank->calls[i].thread == row_cell(row, "thread"))
            *APPEND(rank->calls[i].requests, rank->calls[i].request_count) = request;
}

void hang_read_ranks(profile *source, struct hang *hang, struct hang_comms *comms)
{
    const struct profile_run *run = profile_run(source);
    const struct table *calls = profile_table(source, TABLE_MPI_OPEN_CALLS);
    const struct table *requests = profile_table(source, TABLE_MPI_OPEN_REQUESTS);
    *comms = (struct hang_comms){.ids = {.width = 1}, .entries = {.width = 2}};
    note_comms(comms, calls);
    note_comms(comms, requests);
    comms->comms = memory_array(comms->ids.count, sizeof *comms->comms);
    profile_each_rank(source, TABLE_MPI_COMMUNICATORS, add_memberships, comms);

    hang->rank_count = (size_t)run->ranks;
    hang->ranks = memory_array(hang->rank_count, sizeof *hang->ranks);
    EACH_ROW (row, calls)
        if (is_open(row, run))
            add_call(&hang->ranks[row_cell(row, "rank")], call_of(row, comms));
    EACH_ROW (row, requests)
        if (is_open(row, run))
            add_request(&hang->ranks[row_cell(row, "rank")], row, comms);
    for (int rank = 0; rank < run->ranks; rank++) {
        struct hang_rank *position = &hang->ranks[rank];
        bool main_is_in_mpi = position->call_count > 0 && position->calls[0].thread == 0;
        if (!main_is_in_mpi && run->rank[rank].measured &&
            strcmp(run->rank[rank].state, "finished") != 0)
            position->activity = hang_read_activity(source, rank);
    }
}
