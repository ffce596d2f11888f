/* OTF2 names a peer by its rank in a communicator, and instr by its rank in the world. Each rank
 * has recorded its own place. Where some have not, members go in the world's order. */
#include "export/otf2/archive.h"
#include "schema/mpi.h"
#include "store/memory.h"

#include <stdlib.h>

enum { WORLD = 1 };

static struct communicator *add_member(struct archive *self, int64_t id, int rank)
{
    struct communicator *comm = groups_get(&self->communicators, &id);
    if (rank >= 0 && rank < self->calls->job.run->ranks &&
        !groups_find(&self->positions, (int64_t[]){id, rank})) {
        *(int64_t *)groups_get(&self->positions, (int64_t[]){id, rank}) = NONE;
        rank_list_add(&comm->members, rank);
    }
    return comm;
}

static int read_rank(const struct table *rows, int rank, void *user)
{
    struct archive *self = user;
    EACH_ROW (row, rows) {
        int64_t id = row_cell(row, "comm");
        if (id <= 0)
            continue;
        struct communicator *comm = add_member(self, id, rank);
        *(int64_t *)groups_get(&self->positions, (int64_t[]){id, rank}) =
            row_cell(row, "comm_rank");
        comm->name = *string_text(comm->name) ? comm->name : row_cell(row, "name");
        comm->maker = row_cell(row, "function");
        if (comm->has_list)
            continue;
        comm->has_list = true;
        struct rank_list listed =
            rank_list_parse(row_text(row, "members"), self->calls->job.run->ranks);
        for (size_t i = 0; i < listed.count; i++)
            add_member(self, id, listed.ranks[i]);
        rank_list_clear(&listed);
    }
    return 0;
}

static void settle_positions(struct archive *self, int64_t id, const struct rank_list *members)
{
    bool *is_taken = memory_array(members->count, sizeof *is_taken), is_known = true;
    for (size_t i = 0; i < members->count && is_known; i++) {
        uint64_t position = archive_position(self, id, members->ranks[i]);
        is_known = position < members->count && !is_taken[position];
        if (is_known)
            is_taken[position] = true;
    }
    for (size_t i = 0; i < members->count && !is_known; i++)
        *(int64_t *)groups_get(&self->positions, (int64_t[]){id, members->ranks[i]}) = (int64_t)i;
    free(is_taken);
}

void archive_gather_communicators(struct archive *self)
{
    const struct timeline *timeline = &self->calls->timeline;
    for (int rank = 0; rank < timeline->job->run->ranks; rank++)
        add_member(self, WORLD, rank);
    profile_each_rank(timeline->job->profile, TABLE_MPI_COMMUNICATORS, read_rank, self);
    for (size_t i = 0; i < timeline->operation_count; i++) {
        const struct operation *operation = &timeline->operations[i];
        if (operation->comm > WORLD) {
            add_member(self, operation->comm, rank_of_call(timeline, operation->call));
            add_member(self, operation->comm, operation->peer);
        }
    }
    OTF2_CommRef count = 0;
    for (size_t i = 0; i < groups_count(&self->communicators); i++) {
        struct communicator *comm = groups_at(&self->communicators, i);
        bool is_file = strncmp(string_text(comm->maker), "MPI_File", strlen("MPI_File")) == 0;
        comm->ref = is_file ? OTF2_UNDEFINED_COMM : count++;
        comm->window = OTF2_UNDEFINED_RMA_WIN;
        settle_positions(self, *groups_key(&self->communicators, i), &comm->members);
    }
}

uint32_t archive_position(const struct archive *self, int64_t communicator, int world_rank)
{
    const int64_t *position = groups_find(&self->positions, (int64_t[]){communicator, world_rank});
    return position && *position >= 0 ? (uint32_t)*position : OTF2_UNDEFINED_UINT32;
}

static const char *name_of(const struct archive *self, const struct communicator *comm)
{
    const char *name = string_text(comm->name), *maker = string_text(comm->maker);
    return *name                                        ? name
           : comm == groups_at(&self->communicators, 0) ? "MPI_COMM_WORLD"
           : *maker ? memory_format("%u from %s", comm->ref, maker)
                    : memory_format("communicator %u", comm->ref);
}

void archive_define_communicators(struct archive *self)
{
    uint32_t ranks = (uint32_t)self->calls->job.run->ranks;
    uint64_t *members = memory_array(ranks, sizeof *members);
    size_t *windows = memory_array(self->window_count, sizeof *windows);
    for (uint32_t rank = 0; rank < ranks; rank++)
        members[rank] = location_ref((int)rank, 0);
    OTF2_GlobalDefWriter_WriteGroup(self->definitions, LOCATIONS_GROUP, archive_string(self, ""),
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, ranks, members);
    for (size_t i = 0; i < groups_count(&self->communicators); i++) {
        const struct communicator *comm = groups_at(&self->communicators, i);
        if (comm->ref == OTF2_UNDEFINED_COMM)
            continue;
        for (size_t j = 0; j < comm->members.count; j++)
            members[archive_position(self, *groups_key(&self->communicators, i),
                                     comm->members.ranks[j])] = (uint64_t)comm->members.ranks[j];
        OTF2_StringRef name = archive_string(self, name_of(self, comm));
        OTF2_GlobalDefWriter_WriteGroup(
            self->definitions, comm->ref + 1, name, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
            OTF2_GROUP_FLAG_NONE, (uint32_t)comm->members.count, members);
        OTF2_GlobalDefWriter_WriteComm(self->definitions, comm->ref, name, comm->ref + 1,
                                       OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        if (comm->window != OTF2_UNDEFINED_RMA_WIN)
            windows[comm->window] = i;
    }
    for (OTF2_RmaWinRef window = 0; window < self->window_count; window++) {
        const struct communicator *comm = groups_at(&self->communicators, windows[window]);
        OTF2_GlobalDefWriter_WriteRmaWin(self->definitions, window,
                                         archive_string(self, name_of(self, comm)), comm->ref,
                                         OTF2_RMA_WIN_FLAG_NONE);
    }
    free(windows);
    free(members);
}

void archive_clear_communicators(struct archive *self)
{
    for (size_t i = 0; i < groups_count(&self->communicators); i++)
        rank_list_clear(&((struct communicator *)groups_at(&self->communicators, i))->members);
    groups_clear(&self->communicators);
    groups_clear(&self->positions);
}
