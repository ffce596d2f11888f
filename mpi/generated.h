/* What the generator defines besides the stubs. They are numbered over all families of MPI, with
 * those of the C functions first. */
#ifndef INSTR_MPI_GENERATED_H
#define INSTR_MPI_GENERATED_H

#pragma GCC visibility push(hidden)

/* By instr_mpi_call.function; [0] is "". */
extern const char *const instr_mpi_function_names[];
extern const int instr_mpi_function_count;

/* MPICC's is the first. Ends with NULL. */
extern const struct instr_mpi_layer *const instr_mpi_layers[];

/* Without pointers, so that loading the library relocates none of these. */
extern const char instr_mpi_stub_names[][48];
extern const int instr_mpi_stub_count;

/* Where each stub jumps, and what its wrapper forwards to. NULL until it is bound. */
extern void *instr_mpi_targets[], *instr_mpi_next[];

#pragma GCC visibility pop

#endif
