/* A table's schema is one macro, which its writer and its readers share. It lists the columns as
 * X(CONSTANT, name, type, merge rule, unit, description). */
#ifndef INSTR_SCHEMA_SCHEMA_H
#define INSTR_SCHEMA_SCHEMA_H

#include <instr/plugin.h>

#define SCHEMA_CONSTANT(constant, name, type, merge, unit, description) constant,
#define SCHEMA_COLUMN(constant, name, type, merge, unit, description)                              \
    {name, type, merge, 0, unit, description},

/* The columns' positions as the writer has them, and then their number. */
#define SCHEMA_ENUM(columns, count) enum { columns(SCHEMA_CONSTANT) count }

/* Initialises an array of instr_column. */
#define SCHEMA_COLUMNS(columns)                                                                    \
    {                                                                                              \
        columns(SCHEMA_COLUMN)                                                                     \
    }

#endif
