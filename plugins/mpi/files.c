#include "files.h"

#include "common/file_tables.h"

static struct file_tables tables;

static int64_t file_named(const char *path)
{
    return path ? file_tables_name(&tables, path) : tables.host->string(FILE_NOT_OPENED);
}

static void record(const instr_thread *thread, const struct instr_io_call *call)
{
    static uint64_t calls;
    file_tables_add(&tables, thread, file_tables_row(&tables, thread, call), call,
                    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED));
}

void instr_mpi_files_start(const instr_host *host)
{
    static const struct instr_mpi_io_observer observer = {file_named, record};
    const struct instr_mpi_io_service *service = host->service(INSTR_MPI_IO_SERVICE);
    if (!service)
        return;
    file_tables_declare(&tables, host, TABLE_MPI_FILE_REQUESTS, TABLE_MPI_FILE_PATHS);
    service->observe(&observer);
}
