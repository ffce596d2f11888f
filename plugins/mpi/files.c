#include "files.h"

static struct file_tables tables;
static size_t state_offset;

static int64_t file_named(const char *path)
{
    return path ? file_tables_name(&tables, path) : tables.host->string(FILE_NOT_OPENED);
}

static void record(const instr_thread *thread, const struct instr_io_call *call)
{
    struct instr_mpi_file_calls *calls =
        (void *)((char *)tables.host->thread_state(tables.host, thread) + state_offset);
    struct file_recent_call *recent =
        &calls->recent[file_call_hash(call, INSTR_MPI_RECENT_FILE_BITS)];
    file_tables_find(&tables, thread, recent, call);
    file_tables_add(&tables, thread, recent->request, call, calls->count++);
}

void instr_mpi_files_start(const instr_host *host, size_t offset)
{
    static const struct instr_mpi_io_observer observer = {file_named, record};
    const struct instr_mpi_io_service *service = host->service(INSTR_MPI_IO_SERVICE);
    if (!service)
        return;
    state_offset = offset;
    file_tables_declare(&tables, host, TABLE_MPI_FILE_REQUESTS, TABLE_MPI_FILE_PATHS);
    service->observe(&observer);
}
