/* The layer's side of instr/service_mpi.h. */
#ifndef INSTR_MPI_FLUSH_SERVICE_H
#define INSTR_MPI_FLUSH_SERVICE_H

#include <instr/service_mpi.h>

extern const struct instr_mpi_service instr_mpi_flush_service;

#endif
