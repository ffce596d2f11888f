/* The tables of the waits plugin. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_WAITS_H
#define INSTR_SCHEMA_WAITS_H

#include "schema/schema.h"

/* A shorter call is taken not to have waited. */
enum { WAITS_SHORTEST_NS = 2048 };

/* A window has so many rows before its anchor, and after. */
enum { WAITS_ROWS_BEFORE = 192, WAITS_ROWS_AFTER = 64 };

/* Besides those of instr_mpi_record_flags: the row that ends a rank's measurement. */
enum { WAITS_ROW_STOP = 128 };

#define WAITS_TOTALS "waits/totals"
#define WAITS_TOTALS_COLUMNS(X)                                                                    \
    X(TOTALS_FUNCTION, "function", INSTR_STRING, INSTR_KEY, NULL, "the MPI function")              \
    X(TOTALS_SITE, "site", INSTR_ADDRESS, INSTR_KEY, NULL, "where it was called")                  \
    X(TOTALS_LENGTH, "length", INSTR_INTEGER, INSTR_KEY, "ns",                                     \
      "a call's time, rounded down to a power of two")                                             \
    X(TOTALS_IN_VAIN, "in_vain", INSTR_INTEGER, INSTR_KEY, NULL,                                   \
      "1 for loops of tests that were given up")                                                   \
    X(TOTALS_CALLS, "calls", INSTR_INTEGER, INSTR_SUM, NULL, "calls; a loop of tests is one")      \
    X(TOTALS_TIME, "time", INSTR_DURATION, INSTR_SUM, "ns", "time in them")                        \
    X(TOTALS_TESTS, "tests", INSTR_INTEGER, INSTR_SUM, NULL, "the fruitless tests among them")     \
    X(TOTALS_BETWEEN, "between", INSTR_DURATION, INSTR_SUM, "ns",                                  \
      "the part of the time between tests")
SCHEMA_ENUM(WAITS_TOTALS_COLUMNS, TOTALS_COLUMN_COUNT);

#define WAITS_WINDOWS "waits/windows"
#define WAITS_WINDOWS_COLUMNS(X)                                                                   \
    X(WINDOWS_ROW, "row", INSTR_INTEGER, INSTR_LAST, NULL,                                         \
      "counts the thread's rows, kept or not")                                                     \
    X(WINDOWS_START, "start", INSTR_TIMESTAMP, INSTR_LAST, "ns", "of the call, or the posting")    \
    X(WINDOWS_DURATION, "duration", INSTR_DURATION, INSTR_LAST, "ns",                              \
      "of the call, or off the CPU")                                                               \
    X(WINDOWS_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL, "the MPI function")            \
    X(WINDOWS_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where it was called")                \
    X(WINDOWS_OPERATION, "operation", INSTR_INTEGER, INSTR_LAST, NULL, "an instr_mpi_operation")   \
    X(WINDOWS_FLAGS, "flags", INSTR_INTEGER, INSTR_LAST, NULL, "instr_mpi_record_flags")           \
    X(WINDOWS_COMM, "comm", INSTR_INTEGER, INSTR_LAST, NULL, "the communicator's identity")        \
    X(WINDOWS_PEER, "peer", INSTR_RANK, INSTR_LAST, NULL, "the other side, or the root")           \
    X(WINDOWS_TAG, "tag", INSTR_INTEGER, INSTR_LAST, NULL, "the tag")                              \
    X(WINDOWS_NUMBER, "number", INSTR_INTEGER, INSTR_LAST, NULL,                                   \
      "alike on all ranks that take part")                                                         \
    X(WINDOWS_MEMBERS, "members", INSTR_INTEGER, INSTR_LAST, NULL, "of a collective")              \
    X(WINDOWS_SIZE, "size", INSTR_INTEGER, INSTR_LAST, "bytes",                                    \
      "moved, rounded down to a power of two")
SCHEMA_ENUM(WAITS_WINDOWS_COLUMNS, WINDOWS_COLUMN_COUNT);

#define WAITS_SEGMENTS "waits/segments"
#define WAITS_SEGMENTS_COLUMNS(X)                                                                  \
    X(SEGMENTS_START, "start", INSTR_TIMESTAMP, INSTR_LAST, "ns", "when the previous call ended")  \
    X(SEGMENTS_DURATION, "duration", INSTR_DURATION, INSTR_LAST, "ns", "until the next began")     \
    X(SEGMENTS_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where that was called")
SCHEMA_ENUM(WAITS_SEGMENTS_COLUMNS, SEGMENTS_COLUMN_COUNT);

/* Only from the migration of files that have no segments. */
#define WAITS_SEGMENT_SAMPLES "waits/segment_samples"
#define WAITS_SEGMENT_SAMPLES_COLUMNS(X)                                                           \
    X(SEGMENT_SAMPLES_DURATION, "duration", INSTR_DURATION, INSTR_LAST, "ns", "of the segment")    \
    X(SEGMENT_SAMPLES_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "of the call after it")       \
    X(SEGMENT_SAMPLES_STACK, "stack", INSTR_STACK, INSTR_LAST, NULL, "what ran in it")             \
    X(SEGMENT_SAMPLES_WEIGHT, "weight", INSTR_INTEGER, INSTR_SUM, "ns", "for how long")
SCHEMA_ENUM(WAITS_SEGMENT_SAMPLES_COLUMNS, SEGMENT_SAMPLES_COLUMN_COUNT);

#endif
