/* The tables of the mpi plugin. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_MPI_H
#define INSTR_SCHEMA_MPI_H

#include "schema/schema.h"

/* Here and below, the writer finds bytes received just after bytes sent. */
#define TABLE_MPI_SITES "mpi/sites"
#define TABLE_MPI_SITES_COLUMNS(X)                                                                 \
    X(COL_MPI_SITES_FUNCTION, "function", INSTR_STRING, INSTR_KEY, NULL,                           \
      "the MPI function, by its C name", INSTR_UNFOLDED)                                           \
    X(COL_MPI_SITES_SITE, "site", INSTR_ADDRESS, INSTR_KEY, NULL, "where it was called")           \
    X(COL_MPI_SITES_CALLS, "calls", INSTR_INTEGER, INSTR_SUM, NULL, "calls that returned")         \
    X(COL_MPI_SITES_TIME, "time", INSTR_DURATION, INSTR_SUM, "ns", "time inside them")             \
    X(COL_MPI_SITES_MIN_TIME, "min_time", INSTR_DURATION, INSTR_MIN, "ns", "the shortest call")    \
    X(COL_MPI_SITES_MAX_TIME, "max_time", INSTR_DURATION, INSTR_MAX, "ns", "the longest call")     \
    X(COL_MPI_SITES_BYTES_SENT, "bytes_sent", INSTR_INTEGER, INSTR_SUM, "bytes",                   \
      "sent or written", INSTR_TIMELINE)                                                           \
    X(COL_MPI_SITES_BYTES_RECEIVED, "bytes_received", INSTR_INTEGER, INSTR_SUM, "bytes",           \
      "received or read, also if a later wait or test completed it", INSTR_TIMELINE)
SCHEMA_ENUM(TABLE_MPI_SITES_COLUMNS, TABLE_MPI_SITES_WIDTH);

#define TABLE_MPI_SIZES "mpi/sizes"
#define TABLE_MPI_SIZES_COLUMNS(X)                                                                 \
    X(COL_MPI_SIZES_FUNCTION, "function", INSTR_STRING, INSTR_KEY, NULL,                           \
      "the MPI function, by its C name", INSTR_UNFOLDED)                                           \
    X(COL_MPI_SIZES_SITE, "site", INSTR_ADDRESS, INSTR_KEY, NULL, "where it was called")           \
    X(COL_MPI_SIZES_SIZE, "size", INSTR_INTEGER, INSTR_KEY, "bytes",                               \
      "the bin's lower bound: 0, 1, 2, 4 and so on", INSTR_UNFOLDED)                               \
    X(COL_MPI_SIZES_MESSAGES, "messages", INSTR_INTEGER, INSTR_SUM, NULL,                          \
      "messages, or other calls that moved data")
SCHEMA_ENUM(TABLE_MPI_SIZES_COLUMNS, TABLE_MPI_SIZES_WIDTH);

#define TABLE_MPI_TRAFFIC "mpi/traffic"
#define TABLE_MPI_TRAFFIC_COLUMNS(X)                                                               \
    X(COL_MPI_TRAFFIC_PEER, "peer", INSTR_RANK, INSTR_KEY, NULL,                                   \
      "the other side; -3 for another world")                                                      \
    X(COL_MPI_TRAFFIC_MESSAGES_SENT, "messages_sent", INSTR_INTEGER, INSTR_SUM, NULL,              \
      "point-to-point messages to it")                                                             \
    X(COL_MPI_TRAFFIC_BYTES_SENT, "bytes_sent", INSTR_INTEGER, INSTR_SUM, "bytes", "their size")   \
    X(COL_MPI_TRAFFIC_MESSAGES_RECEIVED, "messages_received", INSTR_INTEGER, INSTR_SUM, NULL,      \
      "point-to-point messages from it")                                                           \
    X(COL_MPI_TRAFFIC_BYTES_RECEIVED, "bytes_received", INSTR_INTEGER, INSTR_SUM, "bytes",         \
      "their size")                                                                                \
    X(COL_MPI_TRAFFIC_PUTS, "puts", INSTR_INTEGER, INSTR_SUM, NULL,                                \
      "one-sided calls that took data to it")                                                      \
    X(COL_MPI_TRAFFIC_BYTES_PUT, "bytes_put", INSTR_INTEGER, INSTR_SUM, "bytes", "their size")     \
    X(COL_MPI_TRAFFIC_GETS, "gets", INSTR_INTEGER, INSTR_SUM, NULL,                                \
      "one-sided calls that fetched data from it")                                                 \
    X(COL_MPI_TRAFFIC_BYTES_GOT, "bytes_got", INSTR_INTEGER, INSTR_SUM, "bytes", "their size")
SCHEMA_ENUM(TABLE_MPI_TRAFFIC_COLUMNS, TABLE_MPI_TRAFFIC_WIDTH);

#define TABLE_MPI_PATHS "mpi/paths"
#define TABLE_MPI_PATHS_COLUMNS(X)                                                                 \
    X(COL_MPI_PATHS_MPI_FUNCTION, "mpi_function", INSTR_STRING, INSTR_KEY, NULL,                   \
      "the MPI function", INSTR_UNFOLDED)                                                          \
    X(COL_MPI_PATHS_SITE, "site", INSTR_ADDRESS, INSTR_KEY, NULL, "where it was called")           \
    X(COL_MPI_PATHS_STACK, "stack", INSTR_STACK, INSTR_KEY, NULL, "the call path")                 \
    X(COL_MPI_PATHS_LENGTH, "length", INSTR_INTEGER, INSTR_KEY, "ns",                              \
      "a call's time, rounded down to a power of two")                                             \
    X(COL_MPI_PATHS_SAMPLES, "samples", INSTR_INTEGER, INSTR_SUM, NULL,                            \
      "calls whose path was taken")                                                                \
    X(COL_MPI_PATHS_CALLS, "calls", INSTR_INTEGER, INSTR_SUM, NULL,                                \
      "the calls that they stand for")                                                             \
    X(COL_MPI_PATHS_TIME, "time", INSTR_DURATION, INSTR_SUM, "ns", "the time that they stand for")
SCHEMA_ENUM(TABLE_MPI_PATHS_COLUMNS, TABLE_MPI_PATHS_WIDTH);

#define TABLE_MPI_COMMUNICATOR_CALLS "mpi/communicator_calls"
#define TABLE_MPI_COMMUNICATOR_CALLS_COLUMNS(X)                                                    \
    X(COL_MPI_COMMUNICATOR_CALLS_COMM, "comm", INSTR_INTEGER, INSTR_KEY, NULL,                     \
      "the communicator's identity")                                                               \
    X(COL_MPI_COMMUNICATOR_CALLS_CALLS, "calls", INSTR_INTEGER, INSTR_SUM, NULL, "calls on it")    \
    X(COL_MPI_COMMUNICATOR_CALLS_TIME, "time", INSTR_DURATION, INSTR_SUM, "ns",                    \
      "time inside them")                                                                          \
    X(COL_MPI_COMMUNICATOR_CALLS_BYTES_SENT, "bytes_sent", INSTR_INTEGER, INSTR_SUM, "bytes",      \
      "sent or written")                                                                           \
    X(COL_MPI_COMMUNICATOR_CALLS_BYTES_RECEIVED, "bytes_received", INSTR_INTEGER, INSTR_SUM,       \
      "bytes", "received or read")
SCHEMA_ENUM(TABLE_MPI_COMMUNICATOR_CALLS_COLUMNS, TABLE_MPI_COMMUNICATOR_CALLS_WIDTH);

#define TABLE_MPI_COMMUNICATORS "mpi/communicators"
#define TABLE_MPI_COMMUNICATORS_COLUMNS(X)                                                         \
    X(COL_MPI_COMMUNICATORS_COMM, "comm", INSTR_INTEGER, INSTR_KEY, NULL,                          \
      "its identity, alike on all members; 1 is the world")                                        \
    X(COL_MPI_COMMUNICATORS_NAME, "name", INSTR_STRING, INSTR_LAST, NULL,                          \
      "from MPI_Comm_set_name")                                                                    \
    X(COL_MPI_COMMUNICATORS_SIZE, "size", INSTR_INTEGER, INSTR_LAST, NULL,                         \
      "members, of both groups if it has two")                                                     \
    X(COL_MPI_COMMUNICATORS_COMM_RANK, "comm_rank", INSTR_INTEGER, INSTR_LAST, NULL,               \
      "this process's rank in it")                                                                 \
    X(COL_MPI_COMMUNICATORS_MEMBERS, "members", INSTR_STRING, INSTR_LAST, NULL,                    \
      "their world ranks, sorted, such as 0-3,8")                                                  \
    X(COL_MPI_COMMUNICATORS_COLLECTIVES, "collectives", INSTR_INTEGER, INSTR_LAST, NULL,           \
      "how many this rank has entered")                                                            \
    X(COL_MPI_COMMUNICATORS_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL,                  \
      "the call that made it")                                                                     \
    X(COL_MPI_COMMUNICATORS_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where that was")       \
    X(COL_MPI_COMMUNICATORS_NEIGHBORS, "neighbors", INSTR_STRING, INSTR_LAST, NULL,                \
      "this rank's in neighbourhood collectives, like members")
SCHEMA_ENUM(TABLE_MPI_COMMUNICATORS_COLUMNS, TABLE_MPI_COMMUNICATORS_WIDTH);

#define TABLE_MPI_OPEN_CALLS "mpi/open_calls"
#define TABLE_MPI_OPEN_CALLS_COLUMNS(X)                                                            \
    X(COL_MPI_OPEN_CALLS_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL,                     \
      "the call that the thread is in, or \"\"")                                                   \
    X(COL_MPI_OPEN_CALLS_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where it was called")     \
    X(COL_MPI_OPEN_CALLS_PEER, "peer", INSTR_RANK, INSTR_LAST, NULL,                               \
      "source, destination or root; -1 none, -2 any")                                              \
    X(COL_MPI_OPEN_CALLS_TAG, "tag", INSTR_INTEGER, INSTR_LAST, NULL, "-1 none, -2 any")           \
    X(COL_MPI_OPEN_CALLS_COMM, "comm", INSTR_INTEGER, INSTR_LAST, NULL,                            \
      "the communicator's identity, or 0")                                                         \
    X(COL_MPI_OPEN_CALLS_COLLECTIVE, "collective", INSTR_INTEGER, INSTR_LAST, NULL,                \
      "its number on the communicator, or 0")                                                      \
    X(COL_MPI_OPEN_CALLS_DURATION, "duration", INSTR_DURATION, INSTR_LAST, "ns",                   \
      "how long the call has lasted")                                                              \
    X(COL_MPI_OPEN_CALLS_REQUESTS, "requests", INSTR_INTEGER, INSTR_LAST, NULL,                    \
      "how many requests it still waits on")
SCHEMA_ENUM(TABLE_MPI_OPEN_CALLS_COLUMNS, TABLE_MPI_OPEN_CALLS_WIDTH);

#define TABLE_MPI_OPEN_REQUESTS "mpi/open_requests"
#define TABLE_MPI_OPEN_REQUESTS_COLUMNS(X)                                                         \
    X(COL_MPI_OPEN_REQUESTS_SLOT, "slot", INSTR_INTEGER, INSTR_KEY, NULL, "position in the list")  \
    X(COL_MPI_OPEN_REQUESTS_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL,                  \
      "the call that posted it, or \"\" if unused")                                                \
    X(COL_MPI_OPEN_REQUESTS_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where it was posted")  \
    X(COL_MPI_OPEN_REQUESTS_PEER, "peer", INSTR_RANK, INSTR_LAST, NULL,                            \
      "source, destination or root; -1 none, -2 any")                                              \
    X(COL_MPI_OPEN_REQUESTS_TAG, "tag", INSTR_INTEGER, INSTR_LAST, NULL, "-1 none, -2 any")        \
    X(COL_MPI_OPEN_REQUESTS_COMM, "comm", INSTR_INTEGER, INSTR_LAST, NULL,                         \
      "the communicator's identity, or 0")                                                         \
    X(COL_MPI_OPEN_REQUESTS_RECEIVES, "receives", INSTR_INTEGER, INSTR_LAST, NULL,                 \
      "1 for a receive")                                                                           \
    X(COL_MPI_OPEN_REQUESTS_COLLECTIVE, "collective", INSTR_INTEGER, INSTR_LAST, NULL,             \
      "its number on the communicator, or 0")                                                      \
    X(COL_MPI_OPEN_REQUESTS_PENDING, "pending", INSTR_INTEGER, INSTR_LAST, NULL,                   \
      "1 if it is surely incomplete; not measured where MPI does not show that")
SCHEMA_ENUM(TABLE_MPI_OPEN_REQUESTS_COLUMNS, TABLE_MPI_OPEN_REQUESTS_WIDTH);

#endif
