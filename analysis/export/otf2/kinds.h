/* What OTF2 calls an MPI function's operation. */
#ifndef INSTR_EXPORT_OTF2_KINDS_H
#define INSTR_EXPORT_OTF2_KINDS_H

#include <otf2/otf2.h>

/* Each gives an OTF2_CollectiveOp or an OTF2_RmaAtomicType, or -1 if it has none. */
int collective_of(const char *function);
int atomic_of(const char *function);

/* For a call that has that instr_mpi_operation. */
OTF2_RegionRole role_of(const char *function, int operation);

#endif
