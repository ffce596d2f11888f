#include "communicator_table.h"

#include "common/mpi_cells.h"
#include "schema/mpi.h"

#include <stdio.h>
#include <string.h>

enum { MAX_ROWS = 2 * INSTR_MPI_LASTING_COMMUNICATORS, MEMBERS_SIZE = 2048 };

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_MPI_COMMUNICATORS_COLUMNS);

static const instr_host *host;
static const struct instr_mpi_service *layer;
static instr_table *table;
static int row_count;

int instr_mpi_communicator_table_start(const instr_host *given,
                                       const struct instr_mpi_service *service)
{
    host = given;
    layer = service;
    table = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(columns),
                                                  .name = SCHEMA_NAME(TABLE_MPI_COMMUNICATORS),
                                                  .description = "Communicators, windows and files",
                                                  .scope = INSTR_PER_RANK, .version = 1,
                                                  .max_rows = MAX_ROWS});
    return table ? INSTR_OK : INSTR_ENOMEM;
}

static bool has_bit(const uint8_t *bits, int number)
{
    return bits[number / 8] >> number % 8 & 1;
}

/* Ends with "..." where the text has no more room. */
static void write_ranges(char *text, const uint8_t *members, int end)
{
    enum { LONGEST_RANGE = 32 };
    int length = 0;
    for (int first = 0, last; first < end; first = last + 1) {
        last = members[first / 8] ? first : first | 7;
        if (!has_bit(members, first))
            continue;
        while (last + 1 < end && has_bit(members, last + 1))
            last++;
        if (length > MEMBERS_SIZE - LONGEST_RANGE) {
            snprintf(text + length, MEMBERS_SIZE - length, ",...");
            return;
        }
        length += snprintf(text + length, MEMBERS_SIZE - length, length ? ",%d" : "%d", first);
        if (last > first)
            length += snprintf(text + length, MEMBERS_SIZE - length, "-%d", last);
    }
}

/* The members, or else the neighbours. Leaves out other worlds' processes. */
static int64_t ranks_cell(const struct instr_mpi_comm_details *details, bool of_neighbors)
{
    int ranks = host->process->ranks;
    uint8_t *members = host->allocate(ranks / 8 + 1);
    if (!members)
        return host->string("...");
    for (int i = 0; i < (of_neighbors ? details->neighbor_count : details->comm->size); i++) {
        int rank = of_neighbors ? details->neighbors[i] : layer->member(details->comm, i);
        if (rank >= 0 && rank < ranks)
            members[rank / 8] |= 1 << rank % 8;
    }
    char text[MEMBERS_SIZE] = "";
    write_ranges(text, members, ranks);
    host->release(members);
    return host->string(text);
}

static int64_t *add_row(const struct instr_mpi_comm_details *details)
{
    int64_t *row = host->row(table, NULL, &details->comm->id);
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_SIZE], details->comm->size);
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_COMM_RANK], details->comm->rank);
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_MEMBERS], ranks_cell(details, false));
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_NEIGHBORS], 0);
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_FUNCTION], function_cell(host, details->function));
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_SITE], site_cell(host, details->site));
    return row;
}

/* After the lasting ones, only a communicator that lives through two flushes gets a row. That
 * keeps room for the one on which a long job hangs. */
static int64_t *row_of(const struct instr_mpi_comm_details *details)
{
    static char seen_once;
    void **note = details->note;
    if (*note && *note != &seen_once)
        return *note;
    if (!details->lasting && (!*note || details->freed)) {
        *note = &seen_once;
        return NULL;
    }
    if (row_count < MAX_ROWS) {
        row_count++;
        return *note = add_row(details);
    }
    if (row_count == MAX_ROWS) {
        row_count++;
        host->log(host, INSTR_LOG_WARNING, "only the first %d communicators are described",
                  MAX_ROWS);
    }
    return NULL;
}

static void update_row(const struct instr_mpi_comm_details *details)
{
    int64_t *row = row_of(details);
    if (!row)
        return;
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_NAME],
                   *details->name ? host->string(details->name) : 0);
    instr_cell_set(&row[COL_MPI_COMMUNICATORS_COLLECTIVES], details->collectives);
    if (details->neighbor_count && !instr_cell_get(&row[COL_MPI_COMMUNICATORS_NEIGHBORS]))
        instr_cell_set(&row[COL_MPI_COMMUNICATORS_NEIGHBORS], ranks_cell(details, true));
}

void instr_mpi_communicator_table_update(void)
{
    layer->each_communicator(update_row);
}
