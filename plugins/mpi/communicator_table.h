/* Names and members of communicators, and how many collectives this rank has entered on each. */
#ifndef INSTR_PLUGINS_MPI_COMMUNICATOR_TABLE_H
#define INSTR_PLUGINS_MPI_COMMUNICATOR_TABLE_H

#include <instr/service_mpi.h>

int instr_mpi_communicator_table_start(const instr_host *host,
                                       const struct instr_mpi_service *layer);
void instr_mpi_communicator_table_update(void);

#endif
