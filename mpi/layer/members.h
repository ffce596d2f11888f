/* A group's processes as ranks in MPI_COMM_WORLD. Most groups are evenly spaced and need no table,
 * so that memory does not grow with the job. */
#ifndef INSTR_MPI_MEMBERS_H
#define INSTR_MPI_MEMBERS_H

#include "abi.h"

#pragma GCC visibility push(hidden)

struct instr_mpi_members {
    int32_t size, first, stride;
    int32_t *table; /* NULL if evenly spaced */
};

ALWAYS_INLINE int member_at(const struct instr_mpi_members *members, int rank)
{
    return UNLIKELY(members->table) ? members->table[rank]
                                    : members->first + members->stride * rank;
}

/* Both return false if out of memory. */
bool instr_mpi_members_of(struct instr_mpi_members *members, MPI_Group group, MPI_Group world);
bool instr_mpi_members_copy(struct instr_mpi_members *copy,
                            const struct instr_mpi_members *members);
void instr_mpi_members_clear(struct instr_mpi_members *members);

size_t instr_mpi_members_bytes(const struct instr_mpi_members *members);

/* The same on every process that has the group. */
uint64_t instr_mpi_members_hash(const struct instr_mpi_members *members);
uint64_t instr_mpi_mix(uint64_t hash, uint64_t value);

#pragma GCC visibility pop

#endif
