/* The tables that libinstr itself writes. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_CORE_H
#define INSTR_SCHEMA_CORE_H

#include "schema/schema.h"

#define TABLE_CORE_INFO "core/info"
#define TABLE_CORE_INFO_COLUMNS(X)                                                                 \
    X(COL_CORE_INFO_KEY, "key", INSTR_STRING, INSTR_KEY, NULL,                                     \
      "A fact's name, or a setting's variable")                                                    \
    X(COL_CORE_INFO_VALUE, "value", INSTR_STRING, INSTR_LAST, NULL, "Its value")
SCHEMA_ENUM(TABLE_CORE_INFO_COLUMNS, TABLE_CORE_INFO_WIDTH);

#define TABLE_CORE_PLUGINS "core/plugins"
#define TABLE_CORE_PLUGINS_COLUMNS(X)                                                              \
    X(COL_CORE_PLUGINS_NAME, "name", INSTR_STRING, INSTR_KEY, NULL, "The plugin")                  \
    X(COL_CORE_PLUGINS_STATE, "state", INSTR_STRING, INSTR_LAST, NULL,                             \
      "started, failed or skipped")                                                                \
    X(COL_CORE_PLUGINS_REASON, "reason", INSTR_STRING, INSTR_LAST, NULL, "Why it did not start")
SCHEMA_ENUM(TABLE_CORE_PLUGINS_COLUMNS, TABLE_CORE_PLUGINS_WIDTH);

#define TABLE_CORE_WARNINGS "core/warnings"
#define TABLE_CORE_WARNINGS_COLUMNS(X)                                                             \
    X(COL_CORE_WARNINGS_TEXT, "text", INSTR_STRING, INSTR_KEY, NULL, "The warning")                \
    X(COL_CORE_WARNINGS_COUNT, "count", INSTR_INTEGER, INSTR_SUM, NULL, "How often it was raised")
SCHEMA_ENUM(TABLE_CORE_WARNINGS_COLUMNS, TABLE_CORE_WARNINGS_WIDTH);

#define TABLE_CORE_PROCESS "core/process"
#define TABLE_CORE_PROCESS_COLUMNS(X)                                                              \
    X(COL_CORE_PROCESS_BEFORE_INIT, "before_init", INSTR_INTEGER, INSTR_MAX, "ns",                 \
      "From the program's start to MPI_Init")                                                      \
    X(COL_CORE_PROCESS_INIT, "init", INSTR_INTEGER, INSTR_MAX, "ns", "In MPI_Init")                \
    X(COL_CORE_PROCESS_FINALIZE, "finalize", INSTR_INTEGER, INSTR_MAX, "ns", "In MPI_Finalize")    \
    X(COL_CORE_PROCESS_SUSPENDED, "suspended", INSTR_INTEGER, INSTR_MAX, "ns",                     \
      "Stopped or frozen, while measuring")                                                        \
    X(COL_CORE_PROCESS_CHILDREN_CPU, "children_cpu", INSTR_INTEGER, INSTR_SUM, "ns",               \
      "CPU time of child processes")                                                               \
    X(COL_CORE_PROCESS_UNMEASURED_CPU, "unmeasured_cpu", INSTR_INTEGER, INSTR_SUM, "ns",           \
      "CPU time of no measured thread")
SCHEMA_ENUM(TABLE_CORE_PROCESS_COLUMNS, TABLE_CORE_PROCESS_WIDTH);

#define TABLE_CORE_THREADS "core/threads"
#define TABLE_CORE_THREADS_COLUMNS(X)                                                              \
    X(COL_CORE_THREADS_KIND, "kind", INSTR_STRING, INSTR_LAST, NULL,                               \
      "main, application, or mpi for MPI's own")                                                   \
    X(COL_CORE_THREADS_TID, "tid", INSTR_INTEGER, INSTR_LAST, NULL,                                \
      "The kernel's id of the latest thread")                                                      \
    X(COL_CORE_THREADS_NAME, "name", INSTR_STRING, INSTR_LAST, NULL, "The latest thread's name")   \
    X(COL_CORE_THREADS_THREADS, "threads", INSTR_INTEGER, INSTR_SUM, NULL,                         \
      "Threads that had this index, one after another")                                            \
    X(COL_CORE_THREADS_TIME, "time", INSTR_DURATION, INSTR_SUM, NULL,                              \
      "Time alive while measuring")                                                                \
    X(COL_CORE_THREADS_MPI_TIME, "mpi_time", INSTR_DURATION, INSTR_SUM, NULL,                      \
      "Time in MPI calls that have returned")                                                      \
    X(COL_CORE_THREADS_IN_MPI, "in_mpi", INSTR_DURATION, INSTR_SUM, "ns",                          \
      "Time in MPI calls, the open one too", INSTR_TIMELINE)                                       \
    X(COL_CORE_THREADS_PREEMPTED_IN_CALLS, "preempted_in_calls", INSTR_DURATION, INSTR_SUM, NULL,  \
      "Time off the CPU in long MPI calls that did not sleep")                                     \
    X(COL_CORE_THREADS_PREEMPTED_BETWEEN_CALLS, "preempted_between_calls", INSTR_DURATION,         \
      INSTR_SUM, NULL, "The same in long intervals between MPI calls")
SCHEMA_ENUM(TABLE_CORE_THREADS_COLUMNS, TABLE_CORE_THREADS_WIDTH);

#define TABLE_CORE_REGIONS "core/regions"
#define TABLE_CORE_REGIONS_COLUMNS(X)                                                              \
    X(COL_CORE_REGIONS_PATH, "path", INSTR_STRING, INSTR_KEY, NULL,                                \
      "The names from the outermost region in, with '/'")                                          \
    X(COL_CORE_REGIONS_NAME, "name", INSTR_STRING, INSTR_LAST, NULL, "The region's own name")      \
    X(COL_CORE_REGIONS_PARENT, "parent", INSTR_STRING, INSTR_LAST, NULL,                           \
      "The path of the region around it")                                                          \
    X(COL_CORE_REGIONS_CALLS, "calls", INSTR_INTEGER, INSTR_SUM, NULL,                             \
      "Times that it was entered")                                                                 \
    X(COL_CORE_REGIONS_TIME, "time", INSTR_DURATION, INSTR_SUM, NULL,                              \
      "Time inside it, inner regions included")                                                    \
    X(COL_CORE_REGIONS_MPI_TIME, "mpi_time", INSTR_DURATION, INSTR_SUM, NULL,                      \
      "The part of that in MPI calls")                                                             \
    X(COL_CORE_REGIONS_MISMATCHES, "mismatches", INSTR_INTEGER, INSTR_SUM, NULL,                   \
      "Ends of this name that came out of order")
SCHEMA_ENUM(TABLE_CORE_REGIONS_COLUMNS, TABLE_CORE_REGIONS_WIDTH);

#define TABLE_CORE_REGION_EVENTS "core/region_events"
#define TABLE_CORE_REGION_EVENTS_COLUMNS(X)                                                        \
    X(COL_CORE_REGION_EVENTS_START, "start", INSTR_TIMESTAMP, INSTR_LAST, NULL, "When it began")   \
    X(COL_CORE_REGION_EVENTS_DURATION, "duration", INSTR_DURATION, INSTR_LAST, NULL,               \
      "How long it lasted")                                                                        \
    X(COL_CORE_REGION_EVENTS_PATH, "path", INSTR_STRING, INSTR_LAST, NULL, "As in core/regions")   \
    X(COL_CORE_REGION_EVENTS_NAME, "name", INSTR_STRING, INSTR_LAST, NULL, "The region's own name")
SCHEMA_ENUM(TABLE_CORE_REGION_EVENTS_COLUMNS, TABLE_CORE_REGION_EVENTS_WIDTH);

#define TABLE_CORE_TIMELINE "core/timeline"
#define TABLE_CORE_TIMELINE_COLUMNS(X)                                                             \
    X(COL_CORE_TIMELINE_TIME, "time", INSTR_TIMESTAMP, INSTR_LAST, NULL, "When the flush was")     \
    X(COL_CORE_TIMELINE_PLUGIN, "plugin", INSTR_STRING, INSTR_LAST, NULL, "Whose table it is")     \
    X(COL_CORE_TIMELINE_TABLE, "table", INSTR_STRING, INSTR_LAST, NULL, "The table")               \
    X(COL_CORE_TIMELINE_COLUMN, "column", INSTR_STRING, INSTR_LAST, NULL, "The column")            \
    X(COL_CORE_TIMELINE_KEY, "key", INSTR_STRING, INSTR_LAST, NULL,                                \
      "Which rows, if the table has several series")                                               \
    X(COL_CORE_TIMELINE_VALUE, "value", INSTR_INTEGER, INSTR_LAST, NULL,                           \
      "Over all threads so far, in the column's unit")
SCHEMA_ENUM(TABLE_CORE_TIMELINE_COLUMNS, TABLE_CORE_TIMELINE_WIDTH);

#define TABLE_CORE_COST "core/cost"
#define TABLE_CORE_COST_COLUMNS(X)                                                                 \
    X(COL_CORE_COST_PART, "part", INSTR_STRING, INSTR_KEY, NULL,                                   \
      "MPI calls, file calls, samples, regions, threads, flushes or start")                        \
    X(COL_CORE_COST_COUNT, "count", INSTR_INTEGER, INSTR_SUM, NULL, "How many there were")         \
    X(COL_CORE_COST_TIME, "time", INSTR_INTEGER, INSTR_SUM, "ns",                                  \
      "What they cost: an estimate for the first five")
SCHEMA_ENUM(TABLE_CORE_COST_COLUMNS, TABLE_CORE_COST_WIDTH);

/* From `cores` to `packages`, the order is that of enum instr_level. */
#define TABLE_CORE_PLACEMENT "core/placement"
#define TABLE_CORE_PLACEMENT_COLUMNS(X)                                                            \
    X(COL_CORE_PLACEMENT_CPUS, "cpus", INSTR_STRING, INSTR_LAST, NULL,                             \
      "where the rank runs, read back from the kernel")                                            \
    X(COL_CORE_PLACEMENT_LAUNCH_CPUS, "launch_cpus", INSTR_STRING, INSTR_LAST, NULL,               \
      "where the launcher put it")                                                                 \
    X(COL_CORE_PLACEMENT_ALLOWED_CPUS, "allowed_cpus", INSTR_STRING, INSTR_LAST, NULL,             \
      "what its cgroup allows")                                                                    \
    X(COL_CORE_PLACEMENT_POLICY, "policy", INSTR_STRING, INSTR_LAST, NULL, "INSTR_PIN")            \
    X(COL_CORE_PLACEMENT_PINNED, "pinned", INSTR_INTEGER, INSTR_LAST, NULL,                        \
      "1 if instr changed the binding")                                                            \
    X(COL_CORE_PLACEMENT_BOUND_BY, "bound_by", INSTR_STRING, INSTR_LAST, NULL,                     \
      "launcher, instr or none")                                                                   \
    X(COL_CORE_PLACEMENT_CORE_COUNT, "core_count", INSTR_INTEGER, INSTR_LAST, NULL,                \
      "how many cores it may run on")                                                              \
    X(COL_CORE_PLACEMENT_CORES, "cores", INSTR_STRING, INSTR_LAST, NULL,                           \
      "their OS numbers, which repeat in each package")                                            \
    X(COL_CORE_PLACEMENT_L3, "l3", INSTR_STRING, INSTR_LAST, NULL, "its level 3 caches")           \
    X(COL_CORE_PLACEMENT_NUMA, "numa", INSTR_STRING, INSTR_LAST, NULL, "its NUMA nodes")           \
    X(COL_CORE_PLACEMENT_PACKAGES, "packages", INSTR_STRING, INSTR_LAST, NULL, "its packages")     \
    X(COL_CORE_PLACEMENT_CPU_MODEL, "cpu_model", INSTR_STRING, INSTR_LAST, NULL, "the CPU's name") \
    X(COL_CORE_PLACEMENT_NODE_CORES, "node_cores", INSTR_INTEGER, INSTR_LAST, NULL,                \
      "the node's cores")                                                                          \
    X(COL_CORE_PLACEMENT_NODE_CPUS, "node_cpus", INSTR_INTEGER, INSTR_LAST, NULL,                  \
      "the node's hardware threads")                                                               \
    X(COL_CORE_PLACEMENT_LAYOUT, "layout", INSTR_STRING, INSTR_LAST, NULL,                         \
      "each core's CPUs, after the P(ackage), N(UMA node) and L(3) that they begin")
SCHEMA_ENUM(TABLE_CORE_PLACEMENT_COLUMNS, TABLE_CORE_PLACEMENT_WIDTH);

#define TABLE_CORE_MODULES "core/modules"
#define TABLE_CORE_MODULES_COLUMNS(X)                                                              \
    X(COL_CORE_MODULES_ID, "id", INSTR_INTEGER, INSTR_KEY, NULL,                                   \
      "The top 16 bits of an address; 1 is the program")                                           \
    X(COL_CORE_MODULES_PATH, "path", INSTR_STRING, INSTR_LAST, NULL, "The file's absolute path")   \
    X(COL_CORE_MODULES_BUILD_ID, "build_id", INSTR_STRING, INSTR_LAST, NULL,                       \
      "In hexadecimal; empty if it has none")                                                      \
    X(COL_CORE_MODULES_LOAD_ADDRESS, "load_address", INSTR_INTEGER, INSTR_LAST, NULL,              \
      "What was added to the file's addresses")
SCHEMA_ENUM(TABLE_CORE_MODULES_COLUMNS, TABLE_CORE_MODULES_WIDTH);

#define TABLE_CORE_STACKS "core/stacks"
#define TABLE_CORE_STACKS_COLUMNS(X)                                                               \
    X(COL_CORE_STACKS_ID, "id", INSTR_INTEGER, INSTR_KEY, NULL,                                    \
      "The stack that ends in this frame")                                                         \
    X(COL_CORE_STACKS_PARENT, "parent", INSTR_INTEGER, INSTR_LAST, NULL,                           \
      "The caller's stack; 0 for a root")                                                          \
    X(COL_CORE_STACKS_ADDRESS, "address", INSTR_ADDRESS, INSTR_LAST, NULL,                         \
      "The frame's instruction, or a marker")
SCHEMA_ENUM(TABLE_CORE_STACKS_COLUMNS, TABLE_CORE_STACKS_WIDTH);

#define TABLE_CORE_SOURCE_LINES "core/source_lines"
#define TABLE_CORE_SOURCE_LINES_COLUMNS(X)                                                         \
    X(COL_CORE_SOURCE_LINES_ID, "id", INSTR_INTEGER, INSTR_KEY, NULL,                              \
      "An address in module 32766")                                                                \
    X(COL_CORE_SOURCE_LINES_LANGUAGE, "language", INSTR_STRING, INSTR_LAST, NULL,                  \
      "Such as python")                                                                            \
    X(COL_CORE_SOURCE_LINES_FUNCTION, "function", INSTR_STRING, INSTR_LAST, NULL, "Its name")      \
    X(COL_CORE_SOURCE_LINES_FILE, "file", INSTR_STRING, INSTR_LAST, NULL,                          \
      "As the interpreter has it")                                                                 \
    X(COL_CORE_SOURCE_LINES_FIRST_LINE, "first_line", INSTR_INTEGER, INSTR_LAST, NULL,             \
      "The function's")                                                                            \
    X(COL_CORE_SOURCE_LINES_LINE, "line", INSTR_INTEGER, INSTR_LAST, NULL, "The one that runs")
SCHEMA_ENUM(TABLE_CORE_SOURCE_LINES_COLUMNS, TABLE_CORE_SOURCE_LINES_WIDTH);

#endif
