#include "members.h"

#include <stdlib.h>

static void translate(int32_t *world_ranks, int size, MPI_Group group, MPI_Group world)
{
    enum { BATCH = 256 };
    for (int first = 0; first < size; first += BATCH) {
        int ranks[BATCH], count = size - first < BATCH ? size - first : BATCH;
        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        bool known = instr_pmpi.Group_translate_ranks(group, count, ranks, world,
                                                      world_ranks + first) == MPI_SUCCESS;
        for (int i = first; i < first + count; i++)
            if (!known || world_ranks[i] == MPI_UNDEFINED)
                world_ranks[i] = INSTR_MPI_FOREIGN;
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
    translate(ranks, size, group, world);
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
