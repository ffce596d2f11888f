#include "merge/tables.h"

#include <string.h>

const char *const function_kinds[KIND_COUNT] = {"named", "unnamed", "mpi", "marker"};

/* clang-format off */
#define COLUMN(rule, name, type, description) {name, type, rule, 0, "", description}
/* clang-format on */
#define KEY(...) COLUMN(INSTR_KEY, __VA_ARGS__)
#define FACT(...) COLUMN(INSTR_LAST, __VA_ARGS__)
#define ID KEY("id", INSTR_INTEGER, "the row's number; 0 is none, or the root")

static const instr_column ranks[] = {
    KEY("rank", INSTR_RANK, "in MPI_COMM_WORLD"),
    FACT("state", INSTR_STRING,
         "finished, aborted, exited, killed, truncated, running; missing, damaged"),
    FACT("reason", INSTR_STRING, "why it is missing or damaged"),
    FACT("host", INSTR_STRING, "where it ran"),
    FACT("measured", INSTR_INTEGER, "1 if its data is in this file"),
    FACT("torn", INSTR_INTEGER, "1 if an unfinished last flush was dropped"),
    FACT("pid", INSTR_INTEGER, "its process id"),
    {"start_unix_ns", INSTR_INTEGER, INSTR_LAST, 0, "ns", "since 1970, by its host's clock"},
    FACT("wall", INSTR_DURATION, "from its start to its last flush"),
    FACT("paused", INSTR_DURATION, "the part of that which was not measured"),
    FACT("mpi_time", INSTR_DURATION, "in MPI calls, summed over its threads"),
    FACT("samples", INSTR_INTEGER, "of all events and threads"),
    FACT("threads", INSTR_INTEGER, "rows in core/threads"),
    FACT("lost", INSTR_INTEGER, "rows dropped or folded for lack of room, in all its tables"),
};
static const instr_column problems[] = {
    FACT("kind", INSTR_STRING, "file: left out, whole or in part; binary: its code has no names"),
    FACT("subject", INSTR_STRING, "the file, binary or table"),
    FACT("reason", INSTR_STRING, "the cause and the cure"),
};
static const instr_column programs[] = {
    KEY("first_rank", INSTR_RANK, "of consecutive ranks that ran one program"),
    FACT("last_rank", INSTR_RANK, "of those ranks"),
    FACT("program", INSTR_INTEGER, "numbered from 0, in the order of their first ranks"),
    FACT("name", INSTR_STRING, "of its file or script, with folders if another has that name"),
    FACT("command", INSTR_STRING, "of the program's first rank"),
};
static const instr_column index_columns[] = {
    KEY("rank", INSTR_RANK, "a rank that has the table"),
    FACT("first_row", INSTR_INTEGER, "where its rows start"),
    FACT("rows", INSTR_INTEGER, "how many it has"),
    FACT("kept_level", INSTR_INTEGER, "its log holds one row in 2^kept_level"),
    FACT("lost", INSTR_INTEGER, "rows that it dropped or folded for lack of room"),
};
static const instr_column modules[] = {
    ID,
    FACT("path", INSTR_STRING, "during the run"),
    FACT("build_id", INSTR_STRING, "in hexadecimal"),
    FACT("is_program", INSTR_INTEGER, "1 for a main program"),
    FACT("problem", INSTR_STRING, "why its code has no names"),
    FACT("stripped", INSTR_INTEGER, "1 if it has neither a symbol table nor debug information"),
    FACT("real_path", INSTR_STRING, "without symbolic links, if it was still there"),
};
static const instr_column functions[] = {
    ID,
    FACT("name", INSTR_STRING, "demangled; module+offset for code without a name"),
    FACT("symbol", INSTR_STRING, "as the linker has it"),
    FACT("file", INSTR_STRING, "where it is defined"),
    FACT("line", INSTR_INTEGER, "where it is defined; 0 if unknown"),
    FACT("module", INSTR_INTEGER, "a row of code/modules"),
    FACT("kind", INSTR_STRING, "named, unnamed, mpi or marker"),
};
static const instr_column locations[] = {
    ID,
    FACT("module", INSTR_INTEGER, "a row of code/modules"),
    FACT("address", INSTR_INTEGER, "as the module's ELF file has it"),
    FACT("first_frame", INSTR_INTEGER, "a row of code/frames: the innermost inlined function"),
    FACT("frames", INSTR_INTEGER, "how many rows from there on; the last is the real function"),
};
static const instr_column frames[] = {
    ID,
    FACT("function", INSTR_INTEGER, "a row of code/functions"),
    FACT("file", INSTR_STRING, "of the instruction, or of the inlined call"),
    FACT("line", INSTR_INTEGER, "0 if unknown"),
};
static const instr_column stacks[] = {
    ID,
    FACT("parent", INSTR_STACK, "the caller: an earlier row"),
    FACT("location", INSTR_ADDRESS, "a row of code/locations"),
    FACT("node", INSTR_INTEGER, "the row of code/nodes where this path ends"),
};
static const instr_column nodes[] = {
    ID,
    FACT("parent", INSTR_INTEGER, "the caller: an earlier row"),
    FACT("function", INSTR_INTEGER, "a row of code/functions"),
    FACT("inlined", INSTR_INTEGER, "1 if it is always inlined into this caller"),
    FACT("recursive", INSTR_INTEGER, "1 if an ancestor has the same function"),
};
static const instr_column sources[] = {
    KEY("file", INSTR_STRING, "as in code/frames"),
    KEY("line", INSTR_INTEGER, "from 1"),
    FACT("text", INSTR_STRING, "without its line end"),
};

#define COSTS(item, rows)                                                                          \
    KEY("event", INSTR_STRING, "as in sampler/events"),                                            \
        KEY(item, INSTR_INTEGER, "a row of " rows),                                                \
        COLUMN(INSTR_SUM, "self", INSTR_INTEGER, "weight of its own samples: ns, or events"),      \
        COLUMN(INSTR_SUM, "total", INSTR_INTEGER, "with what it calls; recursion counts once")
static const instr_column function_costs[] = {COSTS("function", "code/functions")};
static const instr_column node_costs[] = {COSTS("node", "code/nodes")};

#define COLUMNS(array) array, sizeof(array) / sizeof *(array)
static const struct {
    const char *name, *description;
    const instr_column *columns;
    size_t column_count;
} own_tables[] = {
    [TABLE_RANKS] = {"profile/ranks", "Every rank of the job", COLUMNS(ranks)},
    [TABLE_PROBLEMS] = {"profile/problems", "What the merge could not use", COLUMNS(problems)},
    [TABLE_PROGRAMS] = {PROGRAMS_NAME, "Which ranks ran which program", COLUMNS(programs)},
    [TABLE_INDEX] = {"", "Where each rank's rows are", COLUMNS(index_columns)},
    [TABLE_MODULES] = {"code/modules", "Programs and libraries", COLUMNS(modules)},
    [TABLE_FUNCTIONS] = {"code/functions", "Functions, inlined ones too", COLUMNS(functions)},
    [TABLE_LOCATIONS] = {"code/locations", "What address cells refer to", COLUMNS(locations)},
    [TABLE_FRAMES] = {"code/frames", "The source lines of the locations", COLUMNS(frames)},
    [TABLE_STACKS] = {"code/stacks", "Call paths by address, which stack cells refer to",
                      COLUMNS(stacks)},
    [TABLE_NODES] = {"code/nodes", "The calling-context tree, depth first", COLUMNS(nodes)},
    [TABLE_SOURCES] = {"code/sources", "Text around hot lines and call sites", COLUMNS(sources)},
    [TABLE_FUNCTION_COSTS] = {"profile/functions", "Samples by function", COLUMNS(function_costs)},
    [TABLE_NODE_COSTS] = {"profile/nodes", "Samples by call path", COLUMNS(node_costs)},
};

bool is_in_own_group(const char *name)
{
    static const char *const groups[] = {"code/", "index/", "profile/", "spread/", "totals/", NULL};
    for (const char *const *group = groups; *group; group++)
        if (strncmp(name, *group, strlen(*group)) == 0)
            return true;
    return false;
}

struct table *own_table_create(enum own_table which)
{
    return table_create(own_tables[which].name, own_tables[which].description,
                        own_tables[which].columns, own_tables[which].column_count);
}

size_t own_table_required_columns(enum own_table which)
{
    return which == TABLE_MODULES ? MODULES_PROBLEM + 1 : own_tables[which].column_count;
}

void add_unmeasured_rank(struct table *table, int64_t rank, const char *state, const char *reason)
{
    int64_t *cells = table_add_rows(table, 1);
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = i > RANKS_TORN ? INSTR_NOT_MEASURED : 0;
    cells[RANKS_RANK] = rank;
    cells[RANKS_STATE] = string_id(state);
    cells[RANKS_REASON] = string_id(reason);
}

void add_problem(struct table *table, const char *kind, const char *subject, const char *reason)
{
    table_append(table, (int64_t[]){string_id(kind), string_id(subject), string_id(reason)});
}

int typed_column(const struct table *table, const char *name, int type)
{
    int column = table_column(table, name);
    return column >= 0 && table->columns[column].type == type ? column : -1;
}

int64_t time_event_of(const struct table *events)
{
    ptrdiff_t row = table_find(events, table_column(events, "is_time"), 1);
    return row < 0 ? 0 : table_cell(events, row, table_column(events, "event"));
}
