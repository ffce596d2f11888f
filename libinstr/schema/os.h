/* The tables of the os plugin. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_OS_H
#define INSTR_SCHEMA_OS_H

#include "schema/schema.h"

#define TABLE_OS_PROCESS "os/process"
#define TABLE_OS_PROCESS_COLUMNS(X)                                                                \
    X(COL_OS_PROCESS_PEAK_MEMORY, "peak_memory", INSTR_INTEGER, INSTR_MAX, "bytes",                \
      "The most that was resident, before the measurement too", INSTR_HEADLINE | INSTR_TIMELINE)   \
    X(COL_OS_PROCESS_RESIDENT_MEMORY, "resident_memory", INSTR_INTEGER, INSTR_MAX, "bytes",        \
      "Resident at the last flush", INSTR_HEADLINE | INSTR_TIMELINE)                               \
    X(COL_OS_PROCESS_USER_TIME, "user_time", INSTR_INTEGER, INSTR_SUM, "ns",                       \
      "CPU time in user mode", INSTR_HEADLINE)                                                     \
    X(COL_OS_PROCESS_SYSTEM_TIME, "system_time", INSTR_INTEGER, INSTR_SUM, "ns",                   \
      "CPU time in the kernel", INSTR_HEADLINE | INSTR_TIMELINE)                                   \
    X(COL_OS_PROCESS_MINOR_FAULTS, "minor_faults", INSTR_INTEGER, INSTR_SUM, NULL,                 \
      "Page faults that needed no disk")                                                           \
    X(COL_OS_PROCESS_MAJOR_FAULTS, "major_faults", INSTR_INTEGER, INSTR_SUM, NULL,                 \
      "Page faults that read a disk", INSTR_HEADLINE)                                              \
    X(COL_OS_PROCESS_VOLUNTARY_SWITCHES, "voluntary_switches", INSTR_INTEGER, INSTR_SUM, NULL,     \
      "Times that a thread went to sleep")                                                         \
    X(COL_OS_PROCESS_INVOLUNTARY_SWITCHES, "involuntary_switches", INSTR_INTEGER, INSTR_SUM, NULL, \
      "Times that a thread was preempted")                                                         \
    X(COL_OS_PROCESS_RUN_QUEUE_DELAY, "run_queue_delay", INSTR_INTEGER, INSTR_SUM, "ns",           \
      "Time that threads were ready to run but had no CPU", INSTR_HEADLINE | INSTR_TIMELINE)       \
    X(COL_OS_PROCESS_MIGRATIONS, "migrations", INSTR_INTEGER, INSTR_SUM, NULL,                     \
      "Times that a thread moved to another CPU", INSTR_HEADLINE)                                  \
    X(COL_OS_PROCESS_READ_CALLS, "read_calls", INSTR_INTEGER, INSTR_SUM, NULL,                     \
      "System calls by which the first thread read, instr's too")                                  \
    X(COL_OS_PROCESS_READ_BYTES, "read_bytes", INSTR_INTEGER, INSTR_SUM, "bytes",                  \
      "What they read")                                                                            \
    X(COL_OS_PROCESS_WRITE_CALLS, "write_calls", INSTR_INTEGER, INSTR_SUM, NULL,                   \
      "System calls by which the first thread wrote")                                              \
    X(COL_OS_PROCESS_WRITTEN_BYTES, "written_bytes", INSTR_INTEGER, INSTR_SUM, "bytes",            \
      "What they wrote")                                                                           \
    X(COL_OS_PROCESS_ANONYMOUS_MEMORY, "anonymous_memory", INSTR_INTEGER, INSTR_MAX, "bytes",      \
      "Resident or swapped at the last flush, and neither a file's nor shared", INSTR_TIMELINE)
SCHEMA_ENUM(TABLE_OS_PROCESS_COLUMNS, TABLE_OS_PROCESS_WIDTH);

#define TABLE_OS_MEMORY "os/memory"
#define TABLE_OS_MEMORY_COLUMNS(X)                                                                 \
    X(COL_OS_MEMORY_CGROUP, "cgroup", INSTR_STRING, INSTR_LAST, NULL,                              \
      "The cgroup whose limit is nearest; empty for the node's memory")                            \
    X(COL_OS_MEMORY_LIMIT, "limit", INSTR_INTEGER, INSTR_MIN, "bytes", "That limit")               \
    X(COL_OS_MEMORY_AVAILABLE, "available", INSTR_INTEGER, INSTR_MIN, "bytes",                     \
      "What was left of it when the rank last grew")                                               \
    X(COL_OS_MEMORY_OOM_KILLS, "oom_kills", INSTR_INTEGER, INSTR_MAX, NULL,                        \
      "The cgroup's processes that were killed for memory during the run")
SCHEMA_ENUM(TABLE_OS_MEMORY_COLUMNS, TABLE_OS_MEMORY_WIDTH);

#endif
