/* Tells an observer of MPI-IO calls, with the names of their files. */
#ifndef INSTR_MPI_FILES_H
#define INSTR_MPI_FILES_H

#include "invocation.h"

#include <instr/service_io.h>

extern const struct instr_mpi_io_service instr_mpi_io_service;

#pragma GCC visibility push(hidden)

/* After a call of the kind INSTR_MPI_FILE_IO has been measured, or passed on in a pause. */
void instr_mpi_file_called(const invocation *call, int error);

#pragma GCC visibility pop

#endif
