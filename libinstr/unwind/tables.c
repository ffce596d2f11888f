/* Copies the modules and the tree into the tables that give cells their meaning. */
#include "base/error.h"
#include "schema/core.h"
#include "unwind/modules.h"
#include "unwind/source_lines.h"
#include "unwind/tree.h"

#include <stdio.h>

static const instr_column module_columns[] = SCHEMA_COLUMNS(TABLE_CORE_MODULES_COLUMNS);
static const instr_column stack_columns[] = SCHEMA_COLUMNS(TABLE_CORE_STACKS_COLUMNS);
static const instr_column line_columns[] = SCHEMA_COLUMNS(TABLE_CORE_SOURCE_LINES_COLUMNS);

static const instr_host *host;
static instr_table *module_table, *stack_table, *line_table;
static size_t modules_written, nodes_written, lines_written;

static instr_table *declare(instr_table_spec spec, const char *name, const char *description,
                            int most_rows)
{
    spec.scope = INSTR_PER_RANK;
    spec.name = name;
    spec.description = description;
    spec.version = 1;
    spec.max_rows = most_rows + 1;
    return host->table(host, &spec);
}

int instr_unwind_start(const instr_host *core)
{
    host = core;
    module_table =
        declare((instr_table_spec){INSTR_TABLE_OF(module_columns)}, SCHEMA_NAME(TABLE_CORE_MODULES),
                "The files that addresses are in", INSTR_MAX_MODULES);
    stack_table =
        declare((instr_table_spec){INSTR_TABLE_OF(stack_columns)}, SCHEMA_NAME(TABLE_CORE_STACKS),
                "The calling-context tree", INSTR_TREE_NODES);
    if (!module_table || !stack_table)
        return instr_fail(INSTR_ENOMEM, "no room for the tables of modules and stacks");
    instr_tree_start();
    if (!instr_modules_start())
        return instr_fail(INSTR_ESYSTEM, "the program's own ELF headers cannot be read");
    return INSTR_OK;
}

bool instr_unwind_declare_source_lines(void)
{
    if (!line_table)
        line_table = declare((instr_table_spec){INSTR_TABLE_OF(line_columns)},
                             SCHEMA_NAME(TABLE_CORE_SOURCE_LINES), "The lines of interpreted code",
                             INSTR_MAX_SOURCE_LINES);
    return line_table;
}

static bool write_line(size_t number)
{
    const instr_source_line *line = instr_source_line_numbered(number);
    if (line)
        host->record(line_table, NULL,
                     (int64_t[]){(int64_t)number + 1, host->string(line->language),
                                 host->string(line->function), host->string(line->file),
                                 line->first_line, line->line});
    return line;
}

static bool write_module(size_t number)
{
    const struct instr_module *module = instr_module_numbered(number);
    if (!module || module->id != (int64_t)number + 1)
        return module;
    char build_id[2 * INSTR_MAX_BUILD_ID + 1] = "";
    for (size_t i = 0; i < module->image.build_id_size; i++)
        snprintf(build_id + 2 * i, 3, "%02x", module->image.build_id[i]);
    int64_t cells[] = {module->id, host->string(module->path), host->string(build_id),
                       (int64_t)module->image.bias};
    host->record(module_table, NULL, cells);
    return true;
}

static bool write_node(size_t number)
{
    uint32_t id = number + 1, parent;
    int64_t address;
    if (!instr_tree_read(id, &parent, &address))
        return false;
    host->record(stack_table, NULL, (int64_t[]){id, parent, address});
    return true;
}

/* One that another thread is still making is passed over now, and taken up again next time. */
static void write_new(size_t *written, size_t count, bool (*write)(size_t number))
{
    for (size_t number = *written; number < count; number++)
        if (write(number) && number == *written)
            ++*written;
}

void instr_unwind_flush(void)
{
    /* Nodes first: their modules were recorded before them. */
    write_new(&nodes_written, instr_tree_last(), write_node);
    write_new(&modules_written, instr_modules_count(), write_module);
    write_new(&lines_written, instr_source_lines_count(), write_line);
    instr_modules_doubt();
}
