#include "merge/translate.h"

#include "merge/idle.h"
#include "merge/markers.h"
#include "merge/reparent.h"
#include "merge/tables.h"
#include "schema/core.h"
#include "schema/mpi.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/row.h"
#include "symbols/runtimes.h"
#include "unwind/unwind.h"

#include <stdlib.h>
#include <string.h>

/* Deeper than the unwinder goes; it also ends a cycle in a damaged file. */
enum { MAX_DEPTH = 4096, NO_FRAME = -1 };

enum { PROGRAM_MODULE = 1 };

enum owner { APPLICATION, COMMON_LIBRARY, MPI_LIBRARY, INSTR_ITSELF };

struct module {
    int64_t number; /* in the paths; 0 for interpreted code */
    enum owner owner;
};

/* A row of core/stacks. */
struct frame {
    int64_t address;
    int64_t stack; /* in the paths, or -1 until it is needed */
    int parent, depth;
    enum owner owner;
    bool is_orphan; /* its parent is not in the file */
    int64_t mpi_function,
        mpi_stack; /* the last call that had it as its leaf, and that one's path */
};

struct translator {
    struct paths *paths;
    bool mpi_internals;
    struct keyset module_ids, frame_ids, sites;
    struct module *modules;
    struct frame *frames;
    struct keyset line_ids;
    int64_t *lines; /* of interpreted code, as locations in the paths */
    int chain[MAX_DEPTH];
};

static enum owner owner_of(const char *path)
{
    const char *name = path_base_name(path);
    if (strncmp(name, "libinstr.so", 11) == 0 || strncmp(name, "libinstr-", 9) == 0)
        return INSTR_ITSELF;
    return library_is_mpi(name)      ? MPI_LIBRARY
           : library_is_common(name) ? COMMON_LIBRARY
                                     : APPLICATION;
}

static void read_modules(struct translator *self, const struct table *table)
{
    int id = table_column(table, "id"), path = typed_column(table, "path", INSTR_STRING);
    int build_id = typed_column(table, "build_id", INSTR_STRING);
    self->modules = memory_array(table_rows(table), sizeof *self->modules);
    for (size_t row = 0; row < table_rows(table); row++) {
        int64_t key = table_cell(table, row, id);
        const char *file = table_text(table, row, path);
        if (*file)
            self->modules[keyset_add(&self->module_ids, &key)] = (struct module){
                paths_module(self->paths, string_id(file),
                             string_id(table_text(table, row, build_id)), key == PROGRAM_MODULE),
                owner_of(file)};
    }
}

static void read_source_lines(struct translator *self, const struct table *table)
{
    int language = typed_column(table, "language", INSTR_STRING);
    int function = typed_column(table, "function", INSTR_STRING);
    int file = typed_column(table, "file", INSTR_STRING);
    self->lines = memory_array(table_rows(table), sizeof *self->lines);
    EACH_ROW (row, table) {
        int64_t address = (int64_t)INSTR_SOURCE_MODULE << INSTR_MODULE_SHIFT | row_cell(row, "id");
        self->lines[keyset_add(&self->line_ids, &address)] = paths_source_line(
            self->paths, &(instr_source_line){table_text(table, row.index, language),
                                              table_text(table, row.index, function),
                                              table_text(table, row.index, file),
                                              (int32_t)row_cell(row, "first_line"),
                                              (int32_t)row_cell(row, "line")});
    }
}

/* Ids are usually the rows' numbers from 1. */
static ptrdiff_t find_id(const struct keyset *ids, int64_t id)
{
    if (id > 0 && (size_t)id <= ids->count && *keyset_key(ids, id - 1) == id)
        return id - 1;
    return keyset_find(ids, &id);
}

static const struct module *module_of(const struct translator *self, int64_t address)
{
    static const struct module interpreted = {0, APPLICATION};
    if (self->line_ids.count && keyset_find(&self->line_ids, &address) >= 0)
        return &interpreted;
    int64_t id = (int64_t)((uint64_t)address >> INSTR_MODULE_SHIFT);
    ptrdiff_t index = id ? find_id(&self->module_ids, id) : -1;
    return index < 0 ? NULL : &self->modules[index];
}

static int frame_of(const struct translator *self, int64_t id)
{
    return (int)find_id(&self->frame_ids, id);
}

/* Sets each frame's depth, and cuts off what is too deep or goes round. */
static void measure_depths(struct translator *self)
{
    struct frame *frames = self->frames;
    for (size_t start = 0; start < self->frame_ids.count; start++) {
        size_t count = 0;
        for (int at = (int)start; at != NO_FRAME && !frames[at].depth && count < MAX_DEPTH;
             at = frames[at].parent) {
            frames[at].depth = MAX_DEPTH;
            self->chain[count++] = at;
        }
        while (count--) {
            struct frame *frame = &frames[self->chain[count]];
            int above = frame->parent == NO_FRAME ? 0 : frames[frame->parent].depth;
            if (frame->parent != NO_FRAME && (!above || above == MAX_DEPTH)) {
                frame->parent = NO_FRAME;
                frame->is_orphan = true;
                above = 0;
            }
            frame->depth = above + 1;
        }
    }
}

static void read_frames(struct translator *self, const struct table *table)
{
    int id = table_column(table, "id"), parent = table_column(table, "parent");
    int address = table_column(table, "address");
    self->frames = memory_array(table_rows(table), sizeof *self->frames);
    keyset_reserve(&self->frame_ids, table_rows(table));
    size_t *numbers = memory_array(table_rows(table), sizeof *numbers);
    for (size_t row = 0; row < table_rows(table); row++)
        numbers[row] = keyset_add(&self->frame_ids, &(int64_t){table_cell(table, row, id)});
    for (size_t row = 0; row < table_rows(table); row++) {
        int64_t above = table_cell(table, row, parent);
        struct frame frame = {.address = table_cell(table, row, address), .stack = -1};
        const struct module *module = module_of(self, frame.address);
        frame.owner = module ? module->owner : APPLICATION;
        frame.parent = above ? frame_of(self, above) : NO_FRAME;
        frame.is_orphan = above && frame.parent == NO_FRAME;
        self->frames[numbers[row]] = frame;
    }
    free(numbers);
    measure_depths(self);
}

static void read_sites(struct translator *self, const struct table *table)
{
    int site = typed_column(table, "site", INSTR_ADDRESS);
    for (size_t row = 0; site >= 0 && row < table->row_count; row++)
        if (module_of(self, table_cell(table, row, site)))
            keyset_add(&self->sites, &table_row(table, row)[site]);
}

static int64_t marker(struct translator *self, const char *text)
{
    return paths_label(self->paths, LABEL_MARKER, string_id(text));
}

static int64_t location_of(struct translator *self, int64_t address)
{
    static const char *const markers[] = {[INSTR_STACK_INCOMPLETE] = MARKER_INCOMPLETE,
                                          [INSTR_STACK_FOLDED] = MARKER_FOLDED,
                                          [INSTR_STACK_NO_MODULE] = MARKER_UNKNOWN,
                                          [INSTR_STACK_KERNEL] = MARKER_KERNEL,
                                          [INSTR_STACK_UNSAMPLED] = MARKER_UNSAMPLED,
                                          [INSTR_STACK_SEARCHED] = MARKER_SEARCHED,
                                          [INSTR_STACK_OWN] = MARKER_OWN};
    if (address == INSTR_FOLDED)
        return marker(self, STRING_FOLDED);
    if (address > 0 && (size_t)address < sizeof markers / sizeof *markers)
        return marker(self, markers[address]);
    const struct module *module = module_of(self, address);
    if (!module)
        return marker(self, MARKER_UNKNOWN);
    if (!module->number)
        return self->lines[keyset_find(&self->line_ids, &address)];
    return paths_location(self->paths, module->number,
                          address & ((INT64_C(1) << INSTR_MODULE_SHIFT) - 1));
}

static int64_t below(struct translator *self, int64_t stack, const struct frame *frame)
{
    if (frame->is_orphan && !stack)
        stack = paths_stack(self->paths, 0, marker(self, MARKER_INCOMPLETE));
    if (frame->owner == INSTR_ITSELF)
        return stack;
    return paths_stack(self->paths, stack, location_of(self, frame->address));
}

static int64_t stack_of(struct translator *self, int at)
{
    size_t count = 0;
    for (; at != NO_FRAME && self->frames[at].stack < 0; at = self->frames[at].parent)
        self->chain[count++] = at;
    int64_t stack = at == NO_FRAME ? 0 : self->frames[at].stack;
    while (count--) {
        struct frame *frame = &self->frames[self->chain[count]];
        stack = frame->stack = below(self, stack, frame);
    }
    return stack;
}

/* The frame that made the MPI call: a known call site, or else the caller of the MPI library. */
static int mpi_caller(const struct translator *self, int leaf)
{
    int caller = leaf, outermost = leaf;
    for (int at = leaf; at != NO_FRAME; at = self->frames[at].parent) {
        if (keyset_find(&self->sites, &self->frames[at].address) >= 0)
            return at;
        if (self->frames[at].owner == MPI_LIBRARY)
            caller = self->frames[at].parent;
        outermost = at;
    }
    bool never_left_mpi = caller == leaf && leaf != NO_FRAME &&
                          self->frames[outermost].address == INSTR_STACK_INCOMPLETE;
    return never_left_mpi ? outermost : caller;
}

static int64_t stack_in_mpi(struct translator *self, int leaf, int64_t function)
{
    int caller = mpi_caller(self, leaf);
    int64_t stack = paths_stack(self->paths, stack_of(self, caller),
                                paths_label(self->paths, LABEL_MPI, function));
    size_t count = 0;
    for (int at = leaf; self->mpi_internals && at != caller; at = self->frames[at].parent)
        self->chain[count++] = at;
    while (count--)
        stack = below(self, stack, &self->frames[self->chain[count]]);
    return stack;
}

/* The frame that entered instr, for a leaf that marks instr's own work. */
static int instr_caller(const struct translator *self, int leaf)
{
    int caller = self->frames[leaf].parent;
    for (int at = caller; at != NO_FRAME; at = self->frames[at].parent)
        if (self->frames[at].owner == INSTR_ITSELF)
            caller = self->frames[at].parent;
    return caller;
}

static int64_t translate_stack(struct translator *self, int64_t cell, int64_t mpi_function)
{
    bool is_none = cell == 0 || cell == INSTR_NOT_MEASURED;
    int leaf = is_none ? NO_FRAME : frame_of(self, cell);
    if (mpi_function > 0 && leaf == NO_FRAME)
        return stack_in_mpi(self, leaf, mpi_function);
    if (mpi_function > 0) {
        struct frame *frame = &self->frames[leaf];
        if (frame->mpi_function != mpi_function)
            frame->mpi_stack = stack_in_mpi(self, leaf, mpi_function);
        frame->mpi_function = mpi_function;
        return frame->mpi_stack;
    }
    if (is_none)
        return 0;
    if (leaf == NO_FRAME)
        return paths_stack(self->paths, 0,
                           marker(self, cell == INSTR_FOLDED ? STRING_FOLDED : MARKER_INCOMPLETE));
    if (self->frames[leaf].address == INSTR_STACK_OWN)
        return paths_stack(self->paths, stack_of(self, instr_caller(self, leaf)),
                           marker(self, MARKER_OWN));
    int64_t stack = stack_of(self, leaf);
    if (self->frames[leaf].owner == INSTR_ITSELF)
        return paths_stack(self->paths, stack, marker(self, MARKER_OWN));
    return stack;
}

static void translate_table(struct translator *self, struct table *table)
{
    int mpi_function = typed_column(table, "mpi_function", INSTR_STRING);
    bool keys_changed = false;
    for (size_t i = 0; i < table->column_count; i++) {
        int type = table->columns[i].type;
        if (type != INSTR_STACK && type != INSTR_ADDRESS)
            continue;
        keys_changed |= i < table_key_count(table);
        for (size_t row = 0; row < table->row_count; row++) {
            int64_t *cell = &table_row(table, row)[i];
            if (type == INSTR_STACK)
                *cell = translate_stack(self, *cell, table_cell(table, row, mpi_function));
            else
                *cell = *cell && *cell != INSTR_NOT_MEASURED ? location_of(self, *cell) : 0;
        }
    }
    if (keys_changed)
        table_fold(table);
}

static bool passes_through_program(int64_t cell, void *translator)
{
    const struct translator *self = translator;
    for (int at = frame_of(self, cell); at != NO_FRAME; at = self->frames[at].parent)
        if (self->frames[at].owner == APPLICATION && module_of(self, self->frames[at].address))
            return true;
    return false;
}

/* Whether an OpenMP runtime is above all of the program's frames. */
static bool is_workers(int64_t stack, void *translator)
{
    const struct paths *paths = ((const struct translator *)translator)->paths;
    bool is_below_runtime = false;
    for (; stack > 0; stack = keyset_key(&paths->stacks, stack)[STACK_PARENT]) {
        int64_t location = keyset_key(&paths->stacks, stack)[STACK_LOCATION];
        int64_t module = keyset_key(&paths->locations, location)[LOCATION_MODULE];
        const char *path = string_text(keyset_key(&paths->modules, module)[MODULE_PATH]);
        bool is_programs = module && owner_of(path) == APPLICATION;
        is_below_runtime =
            library_is_openmp(path_base_name(path)) || (is_below_runtime && !is_programs);
    }
    return is_below_runtime;
}

void translate_rank(struct rank_data *data, struct paths *paths, bool mpi_internals)
{
    struct translator self = {paths,        mpi_internals, {.width = 1},
                              {.width = 1}, {.width = 1},  .line_ids = {.width = 1}};
    struct table *modules = rank_data_take(data, TABLE_CORE_MODULES);
    struct table *stacks = rank_data_take(data, TABLE_CORE_STACKS);
    struct table *lines = rank_data_take(data, TABLE_CORE_SOURCE_LINES);
    data->build_id = row_text(row_where(modules, "id", PROGRAM_MODULE), "build_id");
    read_modules(&self, modules);
    read_source_lines(&self, lines);
    read_frames(&self, stacks);
    keyset_prefetch(&paths->locations, table_rows(stacks));
    keyset_prefetch(&paths->stacks, table_rows(stacks));
    read_sites(&self, rank_data_find(data, TABLE_MPI_SITES));
    read_sites(&self, rank_data_find(data, TABLE_MPI_OPEN_CALLS));
    idle_mark(data, passes_through_program, &self);
    for (size_t i = 0; i < data->table_count; i++)
        translate_table(&self, data->tables[i]);
    reparent_divide_rows(data, is_workers, &self);
    table_destroy(modules);
    table_destroy(stacks);
    table_destroy(lines);
    keyset_clear(&self.line_ids);
    free(self.lines);
    keyset_clear(&self.module_ids);
    keyset_clear(&self.frame_ids);
    keyset_clear(&self.sites);
    free(self.modules);
    free(self.frames);
}
