/* A PMPI tool behind the layer gets every call from it. One in front calls MPI directly, and what
 * it hides must be reported. */
#ifndef INSTR_MPI_OTHER_TOOLS_H
#define INSTR_MPI_OTHER_TOOLS_H

/* Warns if calls of some wrapped functions go elsewhere. */
void instr_mpi_warn_of_hidden_wrappers(void);

#endif
