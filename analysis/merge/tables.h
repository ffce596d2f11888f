/* The profile's own tables, as the merger writes them and profile/ reads them. */
#ifndef INSTR_MERGE_TABLES_H
#define INSTR_MERGE_TABLES_H

#include "store/table.h"

enum own_table {
    TABLE_RANKS,
    TABLE_PROBLEMS,
    TABLE_PROGRAMS,
    TABLE_INDEX,
    TABLE_MODULES,
    TABLE_FUNCTIONS,
    TABLE_LOCATIONS,
    TABLE_FRAMES,
    TABLE_STACKS,
    TABLE_NODES,
    TABLE_SOURCES,
    TABLE_FUNCTION_COSTS,
    TABLE_NODE_COSTS,
};

enum {
    RANKS_RANK,
    RANKS_STATE,
    RANKS_REASON,
    RANKS_HOST,
    RANKS_MEASURED,
    RANKS_TORN,
    RANKS_PID,
    RANKS_START,
    RANKS_WALL,
    RANKS_PAUSED,
    RANKS_MPI_TIME,
    RANKS_SAMPLES,
    RANKS_THREADS,
    RANKS_LOST,
};
enum { PROBLEMS_KIND, PROBLEMS_SUBJECT, PROBLEMS_REASON };
enum {
    PROGRAMS_FIRST_RANK,
    PROGRAMS_LAST_RANK,
    PROGRAMS_PROGRAM,
    PROGRAMS_PROGRAM_NAME,
    PROGRAMS_COMMAND,
};
enum { INDEX_RANK, INDEX_FIRST_ROW, INDEX_ROWS, INDEX_KEPT_LEVEL, INDEX_LOST };
enum {
    MODULES_PATH = 1,
    MODULES_BUILD_ID,
    MODULES_IS_PROGRAM,
    MODULES_PROBLEM,
    MODULES_STRIPPED,
    MODULES_REAL_PATH
};
enum {
    FUNCTIONS_NAME = 1,
    FUNCTIONS_SYMBOL,
    FUNCTIONS_FILE,
    FUNCTIONS_LINE,
    FUNCTIONS_MODULE,
    FUNCTIONS_KIND,
};
enum { LOCATIONS_MODULE = 1, LOCATIONS_ADDRESS, LOCATIONS_FIRST_FRAME, LOCATIONS_FRAMES };
enum { FRAMES_FUNCTION = 1, FRAMES_FILE, FRAMES_LINE };
enum { STACKS_PARENT = 1, STACKS_LOCATION, STACKS_NODE };
enum { NODES_PARENT = 1, NODES_FUNCTION, NODES_INLINED, NODES_RECURSIVE };
enum { SOURCES_FILE, SOURCES_LINE, SOURCES_TEXT };

#define INDEX_PREFIX "index/"
#define PROGRAMS_NAME "profile/programs"

/* The merge gives this `wait` to the rows of TABLE_SAMPLER_BLOCKED in which a helper had nothing to
 * do. */
#define WAIT_IDLE "idle"

/* The `event` of the rows of profile/functions that have preempted and blocked time too. */
#define WALL_TIME "wall-time"

/* FUNCTIONS_KIND, in the order of enum profile_function_kind. */
enum { KIND_NAMED, KIND_UNNAMED, KIND_MPI, KIND_MARKER, KIND_COUNT };
extern const char *const function_kinds[KIND_COUNT];

/* Whether "GROUP/TABLE" lies in a group that the profile keeps for itself. */
bool is_in_own_group(const char *name);

/* An empty one. */
struct table *own_table_create(enum own_table which);

/* How many of its columns every release has written. Read the later ones by name. */
size_t own_table_required_columns(enum own_table which);

/* Appends a row to TABLE_RANKS for a rank that was not measured. */
void add_unmeasured_rank(struct table *ranks, int64_t rank, const char *state, const char *reason);

void add_problem(struct table *problems, const char *kind, const char *subject, const char *reason);

/* The column of that name if it has that instr_column_type, else -1. */
int typed_column(const struct table *table, const char *name, int type);

/* The name of the event in sampler/events whose weights are CPU time, as a cell; or 0. */
int64_t time_event_of(const struct table *events);

#endif
