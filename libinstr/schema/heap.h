/* The tables of the heap plugin. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_HEAP_H
#define INSTR_SCHEMA_HEAP_H

#include "schema/schema.h"

#define TABLE_HEAP_PATHS "heap/paths"
#define TABLE_HEAP_PATHS_COLUMNS(X)                                                                \
    X(COL_HEAP_PATHS_STACK, "stack", INSTR_STACK, INSTR_KEY, NULL, "The allocating call path")     \
    X(COL_HEAP_PATHS_ALLOCATED, "allocated", INSTR_INTEGER, INSTR_SUM, "bytes",                    \
      "All that it allocated, estimated")                                                          \
    X(COL_HEAP_PATHS_LIVE, "live", INSTR_INTEGER, INSTR_SUM, "bytes",                              \
      "The part of that which was not freed by the last flush")
SCHEMA_ENUM(TABLE_HEAP_PATHS_COLUMNS, TABLE_HEAP_PATHS_WIDTH);

#define TABLE_HEAP_HISTORY "heap/history"
#define TABLE_HEAP_HISTORY_COLUMNS(X)                                                              \
    X(COL_HEAP_HISTORY_TIME, "time", INSTR_TIMESTAMP, INSTR_LAST, "ns", "When the flush was")      \
    X(COL_HEAP_HISTORY_STACK, "stack", INSTR_STACK, INSTR_LAST, NULL,                              \
      "The allocating call path; folded for all those that hold little")                           \
    X(COL_HEAP_HISTORY_LIVE, "live", INSTR_INTEGER, INSTR_LAST, "bytes",                           \
      "Allocated and not freed, estimated")
SCHEMA_ENUM(TABLE_HEAP_HISTORY_COLUMNS, TABLE_HEAP_HISTORY_WIDTH);

#endif
