#include "members.h"

#include <stdlib.h>

enum { BATCH = 256 };

/* The ranks in `other` of `count` members from `first` on, which is at most a batch. */
static void translate(MPI_Group group, int first, int count, MPI_Group other, int32_t *result)
{
    int ranks[BATCH];
    for (int i = 0; i < count; i++)
        ranks[i] = first + i;
    bool known =
        instr_pmpi.Group_translate_ranks(group, count, ranks, other, result) == MPI_SUCCESS;
    for (int i = 0; i < count; i++)
        if (!known || result[i] == MPI_UNDEFINED)
            result[i] = INSTR_MPI_FOREIGN;
}

/* Given the first two world ranks, fills in the rest if they go on at that spacing. */
static bool guess_rest(MPI_Group group, int first, int count, MPI_Group world, int32_t *world_ranks)
{
    int world_size = 0;
    instr_pmpi.Group_size(world, &world_size);
    int64_t stride = world_ranks[1] - world_ranks[0], last = world_ranks[0] + stride * (count - 1);
    if (world_ranks[0] < 0 || last < 0 || last >= world_size)
        return false;
    for (int i = 2; i < count; i++)
        world_ranks[i] = world_ranks[i - 1] + (int)stride;
    MPI_Group guessed;
    if (instr_pmpi.Group_incl(world, count, world_ranks, &guessed) != MPI_SUCCESS)
        return false;
    int32_t positions[BATCH];
    translate(group, first, count, guessed, positions);
    instr_pmpi.Group_free(&guessed);
    for (int i = 0; i < count; i++)
        if (positions[i] != i)
            return false;
    return true;
}

/* MPI may search the whole world for each member, which a guess that it only checks avoids. */
static void find_world_ranks(MPI_Group group, int size, MPI_Group world, int32_t *world_ranks)
{
    for (int first = 0; first < size; first += BATCH) {
        int count = size - first < BATCH ? size - first : BATCH;
        int32_t *batch = world_ranks + first;
        translate(group, first, count < 2 ? count : 2, world, batch);
        if (count > 2 && !guess_rest(group, first, count, world, batch))
            translate(group, first + 2, count - 2, world, batch + 2);
    }
}

static bool is_evenly_spaced(const int32_t *ranks, int size)
{
    for (int i = 2; i < size; i++)
        if (ranks[i] - ranks[i - 1] != ranks[1] - ranks[0])
            return false;
    return true;
}

bool instr_mpi_members_of(struct instr_mpi_members *members, MPI_Group group, MPI_Group world)
{
    int size = 0;
    instr_pmpi.Group_size(group, &size);
    *members = (struct instr_mpi_members){.size = size};
    if (size <= 0)
        return true;
    int32_t *ranks = calloc(size, sizeof *ranks);
    if (!ranks)
        return false;
    find_world_ranks(group, size, world, ranks);
    if (!is_evenly_spaced(ranks, size)) {
        members->table = ranks;
        return true;
    }
    members->first = ranks[0];
    members->stride = size > 1 ? ranks[1] - ranks[0] : 1;
    free(ranks);
    return true;
}

size_t instr_mpi_members_bytes(const struct instr_mpi_members *members)
{
    return members->table ? members->size * sizeof *members->table : 0;
}

bool instr_mpi_members_copy(struct instr_mpi_members *copy, const struct instr_mpi_members *members)
{
    *copy = *members;
    if (!members->table)
        return true;
    copy->table = malloc(instr_mpi_members_bytes(members));
    if (copy->table)
        memcpy(copy->table, members->table, instr_mpi_members_bytes(members));
    return copy->table != NULL;
}

void instr_mpi_members_clear(struct instr_mpi_members *members)
{
    free(members->table);
    *members = (struct instr_mpi_members){0};
}

uint64_t instr_mpi_mix(uint64_t hash, uint64_t value)
{
    hash = (hash * 0x9e3779b97f4a7c15u + value + 1) * 0xff51afd7ed558ccdu;
    hash = (hash ^ hash >> 32) * 0xc4ceb9fe1a85ec53u;
    return hash ^ hash >> 29;
}

uint64_t instr_mpi_members_hash(const struct instr_mpi_members *members)
{
    uint64_t hash = instr_mpi_mix(instr_mpi_mix(members->size, members->first), members->stride);
    for (int i = 0; members->table && i < members->size; i++)
        hash = instr_mpi_mix(hash, members->table[i]);
    return hash;
}
