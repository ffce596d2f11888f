/* The tables of the sampler plugin. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_SAMPLER_H
#define INSTR_SCHEMA_SAMPLER_H

#include "schema/schema.h"

#define TABLE_SAMPLER_EVENTS "sampler/events"
#define TABLE_SAMPLER_EVENTS_COLUMNS(X)                                                            \
    X(COL_SAMPLER_EVENTS_EVENT, "event", INSTR_STRING, INSTR_KEY, NULL,                            \
      "cpu-time for a rate, or else the name as typed")                                            \
    X(COL_SAMPLER_EVENTS_IS_TIME, "is_time", INSTR_INTEGER, INSTR_LAST, NULL,                      \
      "1 if its weights are CPU time")                                                             \
    X(COL_SAMPLER_EVENTS_PERIOD, "period", INSTR_INTEGER, INSTR_LAST, NULL,                        \
      "Nanoseconds or events between samples")                                                     \
    X(COL_SAMPLER_EVENTS_SOURCE, "source", INSTR_STRING, INSTR_LAST, NULL, "tick, perf or timer")  \
    X(COL_SAMPLER_EVENTS_AVAILABLE, "available", INSTR_INTEGER, INSTR_LAST, NULL,                  \
      "0 if it could not be sampled")                                                              \
    X(COL_SAMPLER_EVENTS_REASON, "reason", INSTR_STRING, INSTR_LAST, NULL,                         \
      "Why not, or why not by perf_event")                                                         \
    X(COL_SAMPLER_EVENTS_LOST, "lost", INSTR_INTEGER, INSTR_SUM, NULL,                             \
      "Samples that were due and were not taken")                                                  \
    X(COL_SAMPLER_EVENTS_KERNEL_REASON, "kernel_reason", INSTR_STRING, INSTR_LAST, NULL,           \
      "Why kernel time has no callers")                                                            \
    X(COL_SAMPLER_EVENTS_BLOCKED_REASON, "blocked_reason", INSTR_STRING, INSTR_LAST, NULL,         \
      "Why blocked time has none")
SCHEMA_ENUM(TABLE_SAMPLER_EVENTS_COLUMNS, TABLE_SAMPLER_EVENTS_WIDTH);

#define TABLE_SAMPLER_CLOCKS "sampler/clocks"
#define TABLE_SAMPLER_CLOCKS_COLUMNS(X)                                                            \
    X(COL_SAMPLER_CLOCKS_USER_TIME, "user_time", INSTR_INTEGER, INSTR_SUM, "ns",                   \
      "CPU time in user mode")                                                                     \
    X(COL_SAMPLER_CLOCKS_KERNEL_TIME, "kernel_time", INSTR_INTEGER, INSTR_SUM, "ns",               \
      "CPU time in the kernel")                                                                    \
    X(COL_SAMPLER_CLOCKS_BLOCKED_TIME, "blocked_time", INSTR_INTEGER, INSTR_SUM, "ns",             \
      "Asleep, or waiting for I/O or a lock")                                                      \
    X(COL_SAMPLER_CLOCKS_PREEMPTED_TIME, "preempted_time", INSTR_INTEGER, INSTR_SUM, "ns",         \
      "Ready to run, and waiting for a CPU")                                                       \
    X(COL_SAMPLER_CLOCKS_SUSPENDED_TIME, "suspended_time", INSTR_INTEGER, INSTR_SUM, "ns",         \
      "The whole process was stopped")
SCHEMA_ENUM(TABLE_SAMPLER_CLOCKS_COLUMNS, TABLE_SAMPLER_CLOCKS_WIDTH);

/* This and the next gain a column "counter:NAME" for each counter. */
#define TABLE_SAMPLER_PROFILE "sampler/profile"
#define TABLE_SAMPLER_PROFILE_COLUMNS(X)                                                           \
    X(COL_SAMPLER_PROFILE_EVENT, "event", INSTR_STRING, INSTR_KEY, NULL, "The sampled event",      \
      INSTR_UNFOLDED)                                                                              \
    X(COL_SAMPLER_PROFILE_MPI_FUNCTION, "mpi_function", INSTR_STRING, INSTR_KEY, NULL,             \
      "The open MPI call, if any", INSTR_UNFOLDED)                                                 \
    X(COL_SAMPLER_PROFILE_STACK, "stack", INSTR_STACK, INSTR_KEY, NULL, "The call path")           \
    X(COL_SAMPLER_PROFILE_SAMPLES, "samples", INSTR_INTEGER, INSTR_SUM, NULL,                      \
      "Samples taken there")                                                                       \
    X(COL_SAMPLER_PROFILE_WEIGHT, "weight", INSTR_INTEGER, INSTR_SUM, NULL,                        \
      "The nanoseconds or events that they stand for")                                             \
    X(COL_SAMPLER_PROFILE_KERNEL_TIME, "kernel_time", INSTR_INTEGER, INSTR_SUM, "ns",              \
      "The part of that in the kernel")                                                            \
    X(COL_SAMPLER_PROFILE_PREEMPTED_TIME, "preempted_time", INSTR_INTEGER, INSTR_SUM, "ns",        \
      "Besides that, waiting for a CPU")
SCHEMA_ENUM(TABLE_SAMPLER_PROFILE_COLUMNS, TABLE_SAMPLER_PROFILE_WIDTH);

#define TABLE_SAMPLER_SAMPLES "sampler/samples"
#define TABLE_SAMPLER_SAMPLES_COLUMNS(X)                                                           \
    X(COL_SAMPLER_SAMPLES_TIME, "time", INSTR_TIMESTAMP, INSTR_LAST, "ns", "When it was taken")    \
    X(COL_SAMPLER_SAMPLES_EVENT, "event", INSTR_STRING, INSTR_LAST, NULL, "The sampled event")     \
    X(COL_SAMPLER_SAMPLES_STACK, "stack", INSTR_STACK, INSTR_LAST, NULL, "The call path")          \
    X(COL_SAMPLER_SAMPLES_MPI_FUNCTION, "mpi_function", INSTR_STRING, INSTR_LAST, NULL,            \
      "The open MPI call, if any")                                                                 \
    X(COL_SAMPLER_SAMPLES_MPI_SEQUENCE, "mpi_sequence", INSTR_INTEGER, INSTR_LAST, NULL,           \
      "MPI calls that the thread had finished")                                                    \
    X(COL_SAMPLER_SAMPLES_WEIGHT, "weight", INSTR_INTEGER, INSTR_LAST, NULL,                       \
      "The nanoseconds or events that it stands for")
SCHEMA_ENUM(TABLE_SAMPLER_SAMPLES_COLUMNS, TABLE_SAMPLER_SAMPLES_WIDTH);

#define TABLE_SAMPLER_BLOCKED "sampler/blocked"
#define TABLE_SAMPLER_BLOCKED_COLUMNS(X)                                                           \
    X(COL_SAMPLER_BLOCKED_MPI_FUNCTION, "mpi_function", INSTR_STRING, INSTR_KEY, NULL,             \
      "The open MPI call, if any", INSTR_UNFOLDED)                                                 \
    X(COL_SAMPLER_BLOCKED_WAIT, "wait", INSTR_STRING, INSTR_KEY, NULL,                             \
      "sleep, event, lock, io or fault", INSTR_UNFOLDED)                                           \
    X(COL_SAMPLER_BLOCKED_STACK, "stack", INSTR_STACK, INSTR_KEY, NULL, "The call path")           \
    X(COL_SAMPLER_BLOCKED_SAMPLES, "samples", INSTR_INTEGER, INSTR_SUM, NULL,                      \
      "Looks that found the thread blocked there")                                                 \
    X(COL_SAMPLER_BLOCKED_TIME, "time", INSTR_INTEGER, INSTR_SUM, "ns",                            \
      "The time that they stand for")
SCHEMA_ENUM(TABLE_SAMPLER_BLOCKED_COLUMNS, TABLE_SAMPLER_BLOCKED_WIDTH);

#define TABLE_SAMPLER_BLOCKED_SAMPLES "sampler/blocked_samples"
#define TABLE_SAMPLER_BLOCKED_SAMPLES_COLUMNS(X)                                                   \
    X(COL_SAMPLER_BLOCKED_SAMPLES_TIME, "time", INSTR_TIMESTAMP, INSTR_LAST, "ns",                 \
      "When it was taken")                                                                         \
    X(COL_SAMPLER_BLOCKED_SAMPLES_STACK, "stack", INSTR_STACK, INSTR_LAST, NULL, "The call path")  \
    X(COL_SAMPLER_BLOCKED_SAMPLES_MPI_FUNCTION, "mpi_function", INSTR_STRING, INSTR_LAST, NULL,    \
      "The open MPI call, if any")                                                                 \
    X(COL_SAMPLER_BLOCKED_SAMPLES_WAIT, "wait", INSTR_STRING, INSTR_LAST, NULL,                    \
      "As in sampler/blocked")                                                                     \
    X(COL_SAMPLER_BLOCKED_SAMPLES_WEIGHT, "weight", INSTR_INTEGER, INSTR_LAST, "ns",               \
      "The time that it stands for")
SCHEMA_ENUM(TABLE_SAMPLER_BLOCKED_SAMPLES_COLUMNS, TABLE_SAMPLER_BLOCKED_SAMPLES_WIDTH);

#endif
