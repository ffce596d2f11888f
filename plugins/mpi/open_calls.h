/* What each thread is waiting in at a flush, so that a hung or killed job explains itself. */
#ifndef INSTR_PLUGINS_MPI_OPEN_CALLS_H
#define INSTR_PLUGINS_MPI_OPEN_CALLS_H

#include <instr/service_mpi.h>

int instr_mpi_open_calls_start(const instr_host *host, const struct instr_mpi_service *layer);

/* On any thread, but not on two at once. `slots_in_use` starts at 0 and is kept for each thread. */
void instr_mpi_open_calls_record(const instr_thread *thread, int *slots_in_use);

#endif
