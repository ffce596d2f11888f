/* The tables of the counters plugin. See docs/reference/tables.md. */
#ifndef INSTR_SCHEMA_COUNTERS_H
#define INSTR_SCHEMA_COUNTERS_H

#include "schema/schema.h"

#define TABLE_COUNTERS_EVENTS "counters/events"
#define TABLE_COUNTERS_EVENTS_COLUMNS(X)                                                           \
    X(COL_COUNTERS_EVENTS_EVENT, "event", INSTR_STRING, INSTR_KEY, NULL, "as it was typed")        \
    X(COL_COUNTERS_EVENTS_POSITION, "position", INSTR_INTEGER, INSTR_LAST, NULL,                   \
      "in the list, from 0")                                                                       \
    X(COL_COUNTERS_EVENTS_AVAILABLE, "available", INSTR_INTEGER, INSTR_LAST, NULL,                 \
      "1 if it is counted")                                                                        \
    X(COL_COUNTERS_EVENTS_REASON, "reason", INSTR_STRING, INSTR_LAST, NULL,                        \
      "why not, with the cure")                                                                    \
    X(COL_COUNTERS_EVENTS_SOURCE, "source", INSTR_STRING, INSTR_LAST, NULL,                        \
      "usage, perf, records or plugin")                                                            \
    X(COL_COUNTERS_EVENTS_UNIT, "unit", INSTR_STRING, INSTR_LAST, NULL, "empty for a plain count") \
    X(COL_COUNTERS_EVENTS_SCOPE, "scope", INSTR_STRING, INSTR_LAST, NULL,                          \
      "whose total it is: thread, rank or node")                                                   \
    X(COL_COUNTERS_EVENTS_DOMAIN, "domain", INSTR_STRING, INSTR_LAST, NULL,                        \
      "the modes counted: user, kernel or both")                                                   \
    X(COL_COUNTERS_EVENTS_MEANING, "meaning", INSTR_STRING, INSTR_LAST, NULL,                      \
      "what it counts on this CPU, if that differs among CPUs")
SCHEMA_ENUM(TABLE_COUNTERS_EVENTS_COLUMNS, TABLE_COUNTERS_EVENTS_WIDTH);

#define TABLE_COUNTERS_METRICS "counters/metrics"
#define TABLE_COUNTERS_METRICS_COLUMNS(X)                                                          \
    X(COL_COUNTERS_METRICS_NAME, "name", INSTR_STRING, INSTR_KEY, NULL, "the metric")              \
    X(COL_COUNTERS_METRICS_FORMULA, "formula", INSTR_STRING, INSTR_LAST, NULL,                     \
      "over {EVENT} totals and time in seconds")                                                   \
    X(COL_COUNTERS_METRICS_UNIT, "unit", INSTR_STRING, INSTR_LAST, NULL,                           \
      "empty for a plain ratio")                                                                   \
    X(COL_COUNTERS_METRICS_GROUP, "group", INSTR_STRING, INSTR_LAST, NULL, "its metric group")     \
    X(COL_COUNTERS_METRICS_POSITION, "position", INSTR_INTEGER, INSTR_LAST, NULL,                  \
      "in the order to show, from 0")                                                              \
    X(COL_COUNTERS_METRICS_DESCRIPTION, "description", INSTR_STRING, INSTR_LAST, NULL,             \
      "what it means")
SCHEMA_ENUM(TABLE_COUNTERS_METRICS_COLUMNS, TABLE_COUNTERS_METRICS_WIDTH);

#define TABLE_COUNTERS_TOTALS "counters/totals"
#define TABLE_COUNTERS_TOTALS_COLUMNS(X)                                                           \
    X(COL_COUNTERS_TOTALS_EVENT, "event", INSTR_STRING, INSTR_KEY, NULL, "as it was typed",        \
      INSTR_TIMELINE | INSTR_UNFOLDED)                                                             \
    X(COL_COUNTERS_TOTALS_VALUE, "value", INSTR_INTEGER, INSTR_SUM, NULL, "in the event's unit",   \
      INSTR_TIMELINE)                                                                              \
    X(COL_COUNTERS_TOTALS_ESTIMATED, "estimated", INSTR_INTEGER, INSTR_MAX, NULL,                  \
      "1 if it was scaled up from part of the time")                                               \
    X(COL_COUNTERS_TOTALS_CPU_TIME, "cpu_time", INSTR_INTEGER, INSTR_SUM, "ns",                    \
      "the thread's, while it was measured")                                                       \
    X(COL_COUNTERS_TOTALS_COUNTED, "counted", INSTR_INTEGER, INSTR_SUM, "ns",                      \
      "the part of it in which the event was counting")                                            \
    X(COL_COUNTERS_TOTALS_LEFT_OUT, "left_out", INSTR_INTEGER, INSTR_SUM, "ns",                    \
      "the part of it that the value neither counts nor estimates")
SCHEMA_ENUM(TABLE_COUNTERS_TOTALS_COLUMNS, TABLE_COUNTERS_TOTALS_WIDTH);

#define TABLE_COUNTERS_REGIONS "counters/regions"
#define TABLE_COUNTERS_REGIONS_COLUMNS(X)                                                          \
    X(COL_COUNTERS_REGIONS_PATH, "path", INSTR_STRING, INSTR_KEY, NULL,                            \
      "the region, as in core/regions")                                                            \
    X(COL_COUNTERS_REGIONS_EVENT, "event", INSTR_STRING, INSTR_KEY, NULL, "as it was typed",       \
      INSTR_UNFOLDED)                                                                              \
    X(COL_COUNTERS_REGIONS_VALUE, "value", INSTR_INTEGER, INSTR_SUM, NULL,                         \
      "in the region and those within it")
SCHEMA_ENUM(TABLE_COUNTERS_REGIONS_COLUMNS, TABLE_COUNTERS_REGIONS_WIDTH);

#endif
