/* The tables in which the merge leaves the diagnosis. See docs/reference/tables.md. */
#ifndef INSTR_STORE_DERIVED_H
#define INSTR_STORE_DERIVED_H

#include "schema/schema.h"
#include "store/table.h"

#include <string.h>

#define DERIVED_SITE_COLUMNS(X, prefix, function)                                                  \
    X(prefix##_CALL, function, INSTR_STRING, INSTR_LAST, NULL, "the MPI function")                 \
    X(prefix##_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where it was called")

#define DERIVED_WAIT_COLUMNS(X, prefix)                                                            \
    X(prefix##_WAIT, "wait", INSTR_DURATION, INSTR_LAST, "ns",                                     \
      "estimated waiting for other ranks")                                                         \
    X(prefix##_INSTANCES, "instances", INSTR_INTEGER, INSTR_LAST, NULL,                            \
      "the calls that the estimate rests on")                                                      \
    X(prefix##_TIME, "time", INSTR_DURATION, INSTR_LAST, "ns",                                     \
      "in the calls whose waiting is known")                                                       \
    X(prefix##_POLLING, "polling", INSTR_DURATION, INSTR_LAST, "ns",                               \
      "the part of that between tests")

#define DERIVED_RANKS "waits/by_rank"
#define DERIVED_RANKS_COLUMNS(X)                                                                   \
    X(BY_RANK_RANK, "world_rank", INSTR_RANK, INSTR_LAST, NULL, "the rank")                        \
    DERIVED_WAIT_COLUMNS(X, BY_RANK)

#define DERIVED_SITES "waits/by_site"
#define DERIVED_SITES_COLUMNS(X)                                                                   \
    DERIVED_SITE_COLUMNS(X, BY_SITE, "function") DERIVED_WAIT_COLUMNS(X, BY_SITE)

#define DERIVED_RANK_SITES "waits/by_rank_and_site"
#define DERIVED_RANK_SITES_COLUMNS(X)                                                              \
    X(BY_BOTH_RANK, "world_rank", INSTR_RANK, INSTR_LAST, NULL, "the rank")                        \
    DERIVED_SITE_COLUMNS(X, BY_BOTH, "function") DERIVED_WAIT_COLUMNS(X, BY_BOTH)

#define DERIVED_LENGTHS "waits/by_length"
#define DERIVED_LENGTHS_COLUMNS(X)                                                                 \
    DERIVED_SITE_COLUMNS(X, BY_LENGTH, "function")                                                 \
    X(BY_LENGTH_LENGTH, "length", INSTR_INTEGER, INSTR_LAST, "ns", "as in waits/totals")           \
    DERIVED_WAIT_COLUMNS(X, BY_LENGTH)

/* Only for a run that was traced; one row. */
#define DERIVED_TRACE "waits/trace"
#define DERIVED_TRACE_COLUMNS(X)                                                                   \
    X(TRACE_USE_PROBLEM, "problem", INSTR_STRING, INSTR_LAST, NULL,                                \
      "why waiting is estimated; empty if it is exact")

#define DERIVED_EFFICIENCIES "waits/efficiencies"
#define DERIVED_EFFICIENCIES_COLUMNS(X)                                                            \
    X(POP_PATH, "path", INSTR_STRING, INSTR_LAST, NULL,                                            \
      "a region's path; empty for the whole run")                                                  \
    X(POP_PARALLEL, "parallel", TABLE_REAL, INSTR_LAST, NULL, "load balance times communication")  \
    X(POP_LOAD_BALANCE, "load_balance", TABLE_REAL, INSTR_LAST, NULL,                              \
      "mean over greatest time outside MPI")                                                       \
    X(POP_COMMUNICATION, "communication", TABLE_REAL, INSTR_LAST, NULL,                            \
      "greatest time outside MPI over the whole time")

#define DERIVED_TEAMS "waits/teams"
#define DERIVED_TEAMS_COLUMNS(X)                                                                   \
    X(TEAMS_RANK, "world_rank", INSTR_RANK, INSTR_LAST, NULL, "the rank")                          \
    X(TEAMS_THREADS, "threads", INSTR_INTEGER, INSTR_LAST, NULL, "that share its work")            \
    X(TEAMS_TIME, "time", INSTR_DURATION, INSTR_LAST, "ns", "of an OpenMP team, outside MPI")      \
    X(TEAMS_USEFUL, "useful", INSTR_DURATION, INSTR_LAST, "ns", "a thread's mean work in it")      \
    X(TEAMS_SERIAL, "serial", INSTR_DURATION, INSTR_LAST, "ns", "the time outside regions")

#define DERIVED_TEAM_REGIONS "waits/team_regions"
#define DERIVED_TEAM_REGIONS_COLUMNS(X)                                                            \
    X(TEAM_REGIONS_PATH, "path", INSTR_STRING, INSTR_LAST, NULL, "a region's path")                \
    X(TEAM_REGIONS_OPENMP, "openmp", TABLE_REAL, INSTR_LAST, NULL, "the teams' useful share")

#define DERIVED_PARALLEL_REGIONS "waits/parallel_regions"
#define DERIVED_PARALLEL_REGIONS_COLUMNS(X)                                                        \
    X(PARALLEL_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL, "that opens it")              \
    X(PARALLEL_FILE, "file", INSTR_STRING, INSTR_LAST, NULL, "its source file")                    \
    X(PARALLEL_LINE, "line", INSTR_INTEGER, INSTR_LAST, NULL, "the line in it")                    \
    X(PARALLEL_TIME, "time", INSTR_DURATION, INSTR_LAST, "ns", "outside MPI, over all ranks")      \
    X(PARALLEL_AVAILABLE, "available", INSTR_DURATION, INSTR_LAST, "ns", "over all threads too")   \
    X(PARALLEL_WORK, "work", INSTR_DURATION, INSTR_LAST, "ns", "the threads' work")                \
    X(PARALLEL_MOST_WORK, "most_work", INSTR_DURATION, INSTR_LAST, "ns",                           \
      "that, if all had as much as their team's busiest")                                          \
    X(PARALLEL_IDLE, "idle", INSTR_DURATION, INSTR_LAST, "ns", "their time in the runtime")        \
    X(PARALLEL_LOCK, "lock", INSTR_DURATION, INSTR_LAST, "ns", "their waiting for locks")

#define DERIVED_LOSSES "waits/losses"
#define DERIVED_LOSSES_COLUMNS(X)                                                                  \
    X(LOSSES_KIND, "kind", INSTR_STRING, INSTR_LAST, NULL, "such as late_arrival")                 \
    X(LOSSES_COST, "cost", INSTR_DURATION, INSTR_LAST, "ns", "time lost, over all ranks")          \
    X(LOSSES_RANKS, "ranks", INSTR_STRING, INSTR_LAST, NULL,                                       \
      "those that caused it, such as 0-3,8")                                                       \
    X(LOSSES_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL, "the cause")                    \
    DERIVED_SITE_COLUMNS(X, LOSSES, "mpi_call")                                                    \
    DERIVED_CALLER_COLUMNS(X, LOSSES)

#define DERIVED_CALLER_COLUMNS(X, prefix)                                                          \
    X(prefix##_CALLER, "caller", INSTR_STRING, INSTR_LAST, NULL,                                   \
      "the program's own function that led there")                                                 \
    X(prefix##_CALLER_FILE, "caller_file", INSTR_STRING, INSTR_LAST, NULL, "its source file")      \
    X(prefix##_CALLER_LINE, "caller_line", INSTR_INTEGER, INSTR_LAST, NULL, "the line in it")

#define DERIVED_FINDINGS "waits/findings"
#define DERIVED_FINDINGS_COLUMNS(X)                                                                \
    X(FINDINGS_PLACE, "finding", INSTR_INTEGER, INSTR_LAST, NULL, "its place, costliest first")    \
    X(FINDINGS_KIND, "kind", INSTR_STRING, INSTR_LAST, NULL, "such as late_arrival")               \
    X(FINDINGS_TEXT, "text", INSTR_STRING, INSTR_LAST, NULL, "as the merging release words it")    \
    X(FINDINGS_COST, "cost", INSTR_DURATION, INSTR_LAST, "ns", "time lost, over all ranks")        \
    X(FINDINGS_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL, "the cause")                  \
    X(FINDINGS_FILE, "file", INSTR_STRING, INSTR_LAST, NULL, "the source to look at first")        \
    X(FINDINGS_LINE, "line", INSTR_INTEGER, INSTR_LAST, NULL, "the line in it")                    \
    DERIVED_SITE_COLUMNS(X, FINDINGS, "mpi_call")                                                  \
    X(FINDINGS_EVIDENCE, "evidence", INSTR_INTEGER, INSTR_LAST, NULL,                              \
      "the part of a report that bears it out")                                                    \
    X(FINDINGS_SAVING, "saving", INSTR_DURATION, INSTR_LAST, "ns",                                 \
      "of the run's time, if it were mended")                                                      \
    DERIVED_CALLER_COLUMNS(X, FINDINGS)                                                            \
    X(FINDINGS_VARIANT, "variant", INSTR_STRING, INSTR_LAST, NULL, "which case of its kind")       \
    X(FINDINGS_SUBJECT, "subject", INSTR_STRING, INSTR_LAST, NULL, "a host, library or table")     \
    X(FINDINGS_PINNING, "pinning", INSTR_STRING, INSTR_LAST, NULL,                                 \
      "INSTR_PIN, if that may be the cause")                                                       \
    X(FINDINGS_FIRST, "figure_1", TABLE_REAL, INSTR_LAST, NULL, "depends on the variant")          \
    X(FINDINGS_SECOND, "figure_2", TABLE_REAL, INSTR_LAST, NULL, "depends on the variant")         \
    X(FINDINGS_THIRD, "figure_3", TABLE_REAL, INSTR_LAST, NULL, "depends on the variant")

#define DERIVED_FINDING_RANKS "waits/finding_ranks"
#define DERIVED_FINDING_RANKS_COLUMNS(X)                                                           \
    X(FINDING_RANKS_PLACE, "finding", INSTR_INTEGER, INSTR_LAST, NULL, "as in " DERIVED_FINDINGS)  \
    X(FINDING_RANKS_RANK, "world_rank", INSTR_RANK, INSTR_LAST, NULL, "a rank that it is about")

/* An empty table, given its name's macro. */
#define DERIVED_CREATE(name, description)                                                          \
    TABLE_CREATE(name, description, ((const instr_column[])SCHEMA_COLUMNS(name##_COLUMNS)))

/* A cell of type TABLE_REAL. */
static inline int64_t cell_of_real(double value)
{
    int64_t cell;
    memcpy(&cell, &value, sizeof cell);
    return cell;
}

static inline double real_of_cell(int64_t cell)
{
    double value;
    memcpy(&value, &cell, sizeof value);
    return value;
}

/* A computed time as a cell. NAN is not measured. */
static inline int64_t cell_of_time(double time)
{
    return time != time    ? INSTR_NOT_MEASURED
           : time < 0      ? 0
           : time < 0x1p62 ? (int64_t)(time + 0.5)
                           : INT64_C(1) << 62;
}

#endif
