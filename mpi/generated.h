/* What the generator defines besides the wrappers. */
#ifndef INSTR_MPI_GENERATED_H
#define INSTR_MPI_GENERATED_H

#pragma GCC visibility push(hidden)

/* By instr_mpi_call.function; [0] is "". */
extern const char *const instr_mpi_function_names[];
extern const int instr_mpi_function_count;

/* The paths of the MPI libraries that the layer was built for, the C one first. Ends with NULL. */
extern const char *const instr_mpi_built_for[];

/* Every wrapper's description. Ends with NULL. */
extern const struct instr_mpi_entry *const instr_mpi_entries[];

/* What each wrapper forwards to, by instr_mpi_entry.index; NULL until it is looked up. */
extern void *instr_mpi_next[];

#pragma GCC visibility pop

#endif
