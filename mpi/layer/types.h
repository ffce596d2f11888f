/* The sizes of datatypes. They are asked for after a call, since a bad type could end the job. By
 * then another thread may have freed a good one, so a size is noted when its type is freed. */
#ifndef INSTR_MPI_TYPES_H
#define INSTR_MPI_TYPES_H

#include "thread_state.h"

#pragma GCC visibility push(hidden)

/* The size of a type that MPI has accepted in the thread's open call. Caches it. */
int64_t instr_mpi_learn_type(struct instr_mpi_thread *state, instr_word raw, bool is_fortran);

/* Before MPI_Type_free. */
void instr_mpi_type_will_be_freed(instr_word raw, bool is_fortran);

#pragma GCC visibility pop

#endif
