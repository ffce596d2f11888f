/* MPI-IO calls by file name, size and call path. */
#ifndef INSTR_PLUGINS_MPI_FILES_H
#define INSTR_PLUGINS_MPI_FILES_H

#include <instr/plugin.h>

void instr_mpi_files_start(const instr_host *host);

#endif
