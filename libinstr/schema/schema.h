/* A table's schema is one macro, which its writer and its readers share. It lists the columns as
 * X(CONSTANT, name, type, merge rule, unit, description), with any instr_column_flags last. */
#ifndef INSTR_SCHEMA_SCHEMA_H
#define INSTR_SCHEMA_SCHEMA_H

#include <instr/plugin.h>
#include <string.h>

#define SCHEMA_SECOND(first, second, ...) (second)
#define SCHEMA_CONSTANT(constant, ...) constant,
#define SCHEMA_COLUMN(constant, name, type, merge, unit, description, ...)                         \
    {name, type, merge, SCHEMA_SECOND(0, ##__VA_ARGS__, 0), unit, description},

/* For instr_table_spec.name: "sites" of "mpi/sites". */
#define SCHEMA_NAME(table) (strchr(table, '/') + 1)

/* The columns' positions as the writer has them, and then their number. A file may have others, so
 * a reader finds columns by name. */
#define SCHEMA_ENUM(columns, count) enum { columns(SCHEMA_CONSTANT) count }

/* Initialises an array of instr_column. */
#define SCHEMA_COLUMNS(columns)                                                                    \
    {                                                                                              \
        columns(SCHEMA_COLUMN)                                                                     \
    }

#endif
