/* The blocks of a trace, and the table of the trace plugin. See docs/reference/journal.md. */
#ifndef INSTR_SCHEMA_TRACE_H
#define INSTR_SCHEMA_TRACE_H

#include "schema/schema.h"

/* A block's first number. Each thread has one sequence of records of each kind but the last. */
enum trace_block { TRACE_CALLS, TRACE_REGIONS, TRACE_LOOPS, TRACE_NAME };

/* A record names one of so many slots, and gives only the fields in which it differs from the last
 * record in that slot. Those that change most come first, so that their mask takes one byte. */
enum { TRACE_SLOTS = 256 };
enum trace_field {
    TRACE_NUMBER, /* unchanged means one more, unless it is 0 */
    TRACE_SENT,
    TRACE_RECEIVED,
    TRACE_TAG,
    TRACE_PEER,
    TRACE_COMM,
    TRACE_SITE,
    TRACE_NAME_ID,
    TRACE_MEMBERS,
    TRACE_TYPE,
    TRACE_FIELDS
};

/* The bytes of TRACE_TYPE. */
enum { TRACE_FLAGS_SHIFT = 0, TRACE_OPERATION_SHIFT = 8, TRACE_KIND_SHIFT = 16 };

static inline uint64_t trace_next_number(uint64_t number)
{
    return number + (number != 0);
}

#define TRACE_SITES "trace/sites"
#define TRACE_SITES_COLUMNS(X)                                                                     \
    X(TRACE_SITES_ID, "id", INSTR_INTEGER, INSTR_KEY, NULL, "as the trace has it")                 \
    X(TRACE_SITES_SITE, "site", INSTR_ADDRESS, INSTR_LAST, NULL, "where MPI was called")
SCHEMA_ENUM(TRACE_SITES_COLUMNS, TRACE_SITES_COLUMN_COUNT);

/* The merge adds it for each rank that was traced. */
#define TRACE_FILES "profile/traces"
#define TRACE_FILES_COLUMNS(X)                                                                     \
    X(TRACE_FILES_PATH, "path", INSTR_STRING, INSTR_LAST, NULL, "beside the rank's own file")

#endif
