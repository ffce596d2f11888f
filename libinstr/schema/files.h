/* File calls: the same two tables from the io plugin, and for MPI-IO from the mpi plugin. See
 * docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_FILES_H
#define INSTR_SCHEMA_FILES_H

#include "schema/schema.h"

#define TABLE_IO_SITES "io/sites"
#define TABLE_IO_REQUESTS "io/requests"
#define TABLE_IO_PATHS "io/paths"
#define TABLE_MPI_FILE_REQUESTS "mpi/file_requests"
#define TABLE_MPI_FILE_PATHS "mpi/file_paths"

#define FILE_NOT_OPENED "[failed to open]"

/* A full table gives up only the file's name, so that many files still have their call path. */
#define FILE_KEY_COLUMNS(X, T)                                                                     \
    X(T##_FILE, "file", INSTR_STRING, INSTR_KEY, NULL, "The file's path")                          \
    X(T##_FUNCTION, "function", INSTR_STRING, INSTR_KEY, NULL,                                     \
      "The C library's or MPI's function", INSTR_UNFOLDED)                                         \
    X(T##_SITE, "site", INSTR_ADDRESS, INSTR_KEY, NULL, "Where it was called", INSTR_UNFOLDED)     \
    X(T##_SIZE, "size", INSTR_INTEGER, INSTR_KEY, "bytes",                                         \
      "What a call moved, rounded down to a power of two", INSTR_UNFOLDED)

#define FILE_VALUE_COLUMNS(X, T)                                                                   \
    X(T##_CALLS, "calls", INSTR_INTEGER, INSTR_SUM, NULL, "Calls")                                 \
    X(T##_TIME, "time", INSTR_DURATION, INSTR_SUM, "ns", "Time in the calls")                      \
    X(T##_BYTES_READ, "bytes_read", INSTR_INTEGER, INSTR_SUM, "bytes", "As the calls reported")    \
    X(T##_BYTES_WRITTEN, "bytes_written", INSTR_INTEGER, INSTR_SUM, "bytes",                       \
      "As the calls reported")

#define TABLE_FILE_REQUESTS_COLUMNS(X)                                                             \
    FILE_KEY_COLUMNS(X, COL_FILE_REQUESTS) FILE_VALUE_COLUMNS(X, COL_FILE_REQUESTS)
SCHEMA_ENUM(TABLE_FILE_REQUESTS_COLUMNS, TABLE_FILE_REQUESTS_WIDTH);

#define TABLE_FILE_PATHS_COLUMNS(X)                                                                \
    FILE_KEY_COLUMNS(X, COL_FILE_PATHS)                                                            \
    X(COL_FILE_PATHS_STACK, "stack", INSTR_STACK, INSTR_KEY, NULL, "The call path",                \
      INSTR_UNFOLDED)                                                                              \
    X(COL_FILE_PATHS_SAMPLES, "samples", INSTR_INTEGER, INSTR_SUM, NULL,                           \
      "Calls whose path was taken; the other values are scaled up from them")                      \
    FILE_VALUE_COLUMNS(X, COL_FILE_PATHS)
SCHEMA_ENUM(TABLE_FILE_PATHS_COLUMNS, TABLE_FILE_PATHS_WIDTH);

#endif
