/* The mpi plugin: exact statistics of every MPI call, and where each thread is at a flush. */
#include "communicator_table.h"
#include "files.h"
#include "open_calls.h"
#include "tallies.h"

struct thread_state {
    struct instr_mpi_tallies tallies;
    int request_slots_in_use;
    struct instr_mpi_file_calls files;
};

static const instr_host *host;

static int start(const instr_host *given)
{
    host = given;
    const struct instr_mpi_service *layer = host->service(INSTR_MPI_SERVICE);
    if (!layer)
        return host->fail(host, "MPI calls are not seen; preload or link libinstr-mpi");
    if (instr_mpi_statistics_start(host) < 0 || instr_mpi_open_calls_start(host, layer) < 0 ||
        instr_mpi_communicator_table_start(host, layer) < 0)
        return host->fail(host, "there is no memory for its tables");
    instr_mpi_files_start(host, offsetof(struct thread_state, files));
    return INSTR_OK;
}

static void record_thread(const instr_thread *thread, void *opaque)
{
    struct thread_state *state = opaque;
    instr_mpi_open_calls_record(thread, &state->request_slots_in_use);
}

const instr_plugin instr_plugin_mpi = {
    INSTR_PLUGIN_HEADER,
    .name = "mpi",
    .description = "MPI calls, time and bytes by call site, size, peer and communicator",
    .flags = INSTR_NEEDS_MPI | INSTR_KEEPS_THREAD_STATE,
    .thread_state_size = sizeof(struct thread_state),
    .start = start,
    .thread_stop = record_thread,
    .thread_flush = record_thread,
    .flush = instr_mpi_communicator_table_update,
    .mpi_records = instr_mpi_tallies_count,
};
