/* MPI-IO calls by file name, size and call path. */
#ifndef INSTR_PLUGINS_MPI_FILES_H
#define INSTR_PLUGINS_MPI_FILES_H

#include "common/file_tables.h"

enum { INSTR_MPI_RECENT_FILE_BITS = 3 };

struct instr_mpi_file_calls {
    uint64_t count;
    struct file_recent_call recent[1 << INSTR_MPI_RECENT_FILE_BITS];
};

/* Each thread's state has one of those at `offset`. */
void instr_mpi_files_start(const instr_host *host, size_t offset);

#endif
