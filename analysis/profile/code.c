/* The tables under code/ as arrays. Every reference is checked, as the file may be damaged. */
#include "profile/private.h"
#include "store/memory.h"
#include "store/path.h"

#include <stdlib.h>
#include <string.h>

static uint32_t below(int64_t value, size_t limit)
{
    return (uint64_t)value < limit ? (uint32_t)value : 0;
}

static int line_of(int64_t value)
{
    return (int)below(value, INT32_MAX);
}

/* Never without its row 0. */
static struct table *read_code_table(profile *self, enum own_table which)
{
    struct table *table = profile_read_own(self, which, "", NULL);
    if (!table)
        table = own_table_create(which);
    if (!table->row_count)
        memset(table_add_rows(table, 1), 0, table->column_count * sizeof *table->cells);
    return table;
}

static void load_modules(struct profile_code *code, const struct table *table)
{
    code->modules = memory_array(code->module_count = table->row_count, sizeof *code->modules);
    for (size_t row = 0; row < table->row_count; row++) {
        const char *path = table_text(table, row, MODULES_PATH);
        const char *real_path =
            table_text(table, row, typed_column(table, "real_path", INSTR_STRING));
        code->modules[row] = (struct profile_module){
            path,
            path_base_name(path),
            table_text(table, row, MODULES_BUILD_ID),
            table_text(table, row, MODULES_PROBLEM),
            table_cell(table, row, MODULES_IS_PROGRAM),
            table_cell(table, row, typed_column(table, "stripped", INSTR_INTEGER)),
            *real_path ? real_path : path};
    }
}

static void load_functions(struct profile_code *code, const struct table *table)
{
    code->functions =
        memory_array(code->function_count = table->row_count, sizeof *code->functions);
    for (size_t row = 0; row < table->row_count; row++) {
        int kind = 0;
        while (kind < KIND_MARKER &&
               strcmp(function_kinds[kind], table_text(table, row, FUNCTIONS_KIND)) != 0)
            kind++;
        code->functions[row] = (struct profile_function){
            table_text(table, row, FUNCTIONS_NAME),
            table_text(table, row, FUNCTIONS_SYMBOL),
            table_text(table, row, FUNCTIONS_FILE),
            line_of(table_cell(table, row, FUNCTIONS_LINE)),
            below(table_cell(table, row, FUNCTIONS_MODULE), code->module_count),
            kind};
    }
}

static void load_frames(struct profile_code *code, const struct table *table)
{
    code->frames = memory_array(code->frame_count = table->row_count, sizeof *code->frames);
    for (size_t row = 0; row < table->row_count; row++)
        code->frames[row] = (struct profile_frame){
            below(table_cell(table, row, FRAMES_FUNCTION), code->function_count),
            line_of(table_cell(table, row, FRAMES_LINE)), table_text(table, row, FRAMES_FILE)};
}

static void load_locations(struct profile_code *code, const struct table *table)
{
    code->locations =
        memory_array(code->location_count = table->row_count, sizeof *code->locations);
    for (size_t row = 0; row < table->row_count; row++) {
        const int64_t *cells = table_row(table, row);
        size_t first = below(cells[LOCATIONS_FIRST_FRAME], code->frame_count);
        size_t count = below(cells[LOCATIONS_FRAMES], code->frame_count - first + 1);
        code->locations[row] = (struct profile_location){
            below(cells[LOCATIONS_MODULE], code->module_count), cells[LOCATIONS_ADDRESS],
            count ? count : 1, &code->frames[first]};
    }
}

static void load_nodes(struct profile_code *code, const struct table *table)
{
    struct profile_node *nodes = memory_array(table->row_count, sizeof *nodes);
    for (size_t row = 1; row < table->row_count; row++) {
        const int64_t *cells = table_row(table, row);
        uint32_t parent = below(cells[NODES_PARENT], row);
        nodes[row] =
            (struct profile_node){parent, below(cells[NODES_FUNCTION], code->function_count),
                                  .depth = nodes[parent].depth + 1, .inlined = cells[NODES_INLINED],
                                  .recursive = cells[NODES_RECURSIVE]};
    }
    for (size_t row = table->row_count; --row;) {
        nodes[row].next_sibling = nodes[nodes[row].parent].first_child;
        nodes[nodes[row].parent].first_child = row;
    }
    code->nodes = nodes;
    code->node_count = table->row_count;
}

static void load_stacks(struct profile_code *code, const struct table *table)
{
    code->stacks = memory_array(code->stack_count = table->row_count, sizeof *code->stacks);
    for (size_t row = 1; row < table->row_count; row++) {
        const int64_t *cells = table_row(table, row);
        code->stacks[row] = (struct profile_stack){
            below(cells[STACKS_PARENT], row), below(cells[STACKS_LOCATION], code->location_count),
            below(cells[STACKS_NODE], code->node_count)};
    }
}

const struct profile_code *profile_code(profile *self)
{
    /* Each refers only to those before it. */
    static const struct {
        enum own_table which;
        void (*load)(struct profile_code *code, const struct table *table);
    } parts[] = {{TABLE_MODULES, load_modules}, {TABLE_FUNCTIONS, load_functions},
                 {TABLE_FRAMES, load_frames},   {TABLE_LOCATIONS, load_locations},
                 {TABLE_NODES, load_nodes},     {TABLE_STACKS, load_stacks}};
    for (size_t i = 0; !self->code.stacks && i < sizeof parts / sizeof *parts; i++) {
        struct table *table = read_code_table(self, parts[i].which);
        parts[i].load(&self->code, table);
        table_destroy(table);
    }
    return &self->code;
}

void profile_clear_code(profile *self)
{
    free(self->code.modules);
    free(self->code.functions);
    free(self->code.frames);
    free(self->code.locations);
    free(self->code.nodes);
    free(self->code.stacks);
    table_destroy(self->sources);
}

const struct profile_frame *profile_site(profile *self, int64_t address)
{
    const struct profile_code *code = profile_code(self);
    return code->locations[below(address, code->location_count)].frames;
}

const char *profile_source(profile *self, const char *file, int line)
{
    if (!self->sources)
        self->sources = read_code_table(self, TABLE_SOURCES);
    int64_t id = string_id(file);
    for (size_t row = 0; id && row < self->sources->row_count; row++) {
        const int64_t *cells = table_row(self->sources, row);
        if (cells[SOURCES_LINE] == line && cells[SOURCES_FILE] == id)
            return string_text(cells[SOURCES_TEXT]);
    }
    return NULL;
}
