/* The layer's side of plugins/mpi/service.h. */
#ifndef INSTR_MPI_FLUSH_SERVICE_H
#define INSTR_MPI_FLUSH_SERVICE_H

#include <mpi/service.h>

extern const struct instr_mpi_service instr_mpi_flush_service;

#endif
