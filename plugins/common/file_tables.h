/* Counts file calls exactly by file, site and size, and samples their call paths. Nothing here
 * uses floating point after the start, as the calls come on the program's threads. */
#ifndef INSTR_PLUGINS_COMMON_FILE_TABLES_H
#define INSTR_PLUGINS_COMMON_FILE_TABLES_H

#include "common/mpi_cells.h"
#include "schema/files.h"

#include <instr/service_io.h>
#include <stdbool.h>

struct file_tables {
    const instr_host *host;
    instr_table *requests, *paths;
    uint64_t path_ticks; /* a call this long always has its path taken */
    int64_t newest_name;
    int name_count;
};

static inline void file_tables_declare(struct file_tables *self, const instr_host *host,
                                       const char *requests, const char *paths)
{
    enum { MOST_ROWS = 4096, PATHS_A_SECOND = 10000 };
    static const instr_column request_columns[] = SCHEMA_COLUMNS(TABLE_FILE_REQUESTS_COLUMNS);
    static const instr_column path_columns[] = SCHEMA_COLUMNS(TABLE_FILE_PATHS_COLUMNS);
    self->host = host;
    self->path_ticks = (uint64_t)(host->ticks_per_second() / PATHS_A_SECOND);
    self->requests = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(request_columns), .name = SCHEMA_NAME(requests),
                                  .description = "File calls by call site and size", .version = 1,
                                  .max_rows = MOST_ROWS});
    self->paths = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(path_columns), .name = SCHEMA_NAME(paths),
                                  .description = "File calls by call path, sampled", .version = 1,
                                  .max_rows = MOST_ROWS});
}

/* A job that opens a million files must leave room for the other plugins' strings. */
static inline int64_t file_tables_name(struct file_tables *self, const char *path)
{
    enum { MOST_FILES = 2048 };
    if (__atomic_load_n(&self->name_count, __ATOMIC_RELAXED) >= MOST_FILES)
        return INSTR_FOLDED;
    int64_t cell = self->host->string(path);
    if (cell > __atomic_load_n(&self->newest_name, __ATOMIC_RELAXED)) {
        __atomic_store_n(&self->newest_name, cell, __ATOMIC_RELAXED);
        __atomic_add_fetch(&self->name_count, 1, __ATOMIC_RELAXED);
    }
    return cell;
}

static inline int64_t file_call_size(const struct instr_io_call *call)
{
    return bin_of(call->bytes_read + call->bytes_written);
}

/* Adds to four cells in the order of FILE_VALUE_COLUMNS. */
static inline void file_call_add(int64_t *values, const struct instr_io_call *call, int64_t weight)
{
    instr_cell_add(&values[0], weight);
    instr_cell_add(&values[1], weight * (int64_t)call->ticks);
    instr_cell_add(&values[2], weight * call->bytes_read);
    instr_cell_add(&values[3], weight * call->bytes_written);
}

/* The last call of one kind, and its row among the requests, which is slow to find. */
struct file_recent_call {
    const char *function;
    uintptr_t return_address;
    int64_t file, size, *request;
};

static inline size_t file_call_hash(const struct instr_io_call *call, int bits)
{
    return hash_to_bits(call->return_address + ((uint64_t)file_call_size(call) << 20) +
                            ((uint64_t)call->file << 10),
                        bits);
}

/* Makes `recent` stand for the call. Returns whether it had to change. */
static inline bool file_tables_find(const struct file_tables *self, const instr_thread *thread,
                                    struct file_recent_call *recent,
                                    const struct instr_io_call *call)
{
    const instr_host *host = self->host;
    int64_t size = file_call_size(call);
    if (recent->return_address == call->return_address && recent->file == call->file &&
        recent->function == call->function && recent->size == size)
        return false;
    int64_t keys[] = {call->file, host->string(call->function),
                      site_cell(host, call->return_address), size};
    *recent = (struct file_recent_call){call->function, call->return_address, call->file, size,
                                        host->row(self->requests, thread, keys)};
    return true;
}

/* `number` counts the thread's calls. One call in `stride` has its path taken, and stands for as
 * many. The stride is 1 for long calls and for the first ones, so their paths are exact. */
static inline void file_tables_add(const struct file_tables *self, const instr_thread *thread,
                                   int64_t *row, const struct instr_io_call *call, uint64_t number)
{
    enum { FIRST_OF_A_THREAD = 1024, FIRST_OF_A_ROW = 16 };
    file_call_add(&row[COL_FILE_REQUESTS_CALLS], call, 1);
    uint64_t of_row = (uint64_t)row[COL_FILE_REQUESTS_CALLS] / FIRST_OF_A_ROW;
    uint64_t stride = number / FIRST_OF_A_THREAD < of_row ? number / FIRST_OF_A_THREAD : of_row;
    for (stride = (uint64_t)bin_of((int64_t)stride | 1);
         stride > 1 && stride * call->ticks > self->path_ticks;)
        stride /= 2;
    const instr_host *host = self->host;
    if (instr_level_of(number ^ (uint64_t)host->process->rank << 44) < __builtin_ctzll(stride))
        return;
    int64_t *path =
        host->row(self->paths, thread,
                  (int64_t[]){row[COL_FILE_REQUESTS_FILE], row[COL_FILE_REQUESTS_FUNCTION],
                              row[COL_FILE_REQUESTS_SITE], row[COL_FILE_REQUESTS_SIZE],
                              host->stack(thread, NULL)});
    instr_cell_add(&path[COL_FILE_PATHS_SAMPLES], 1);
    file_call_add(&path[COL_FILE_PATHS_CALLS], call, (int64_t)stride);
}

#endif
