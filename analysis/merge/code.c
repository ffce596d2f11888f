#include "merge/code.h"

#include "merge/openmp.h"
#include "merge/tables.h"
#include "store/memory.h"
#include "store/path.h"
#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct builder {
    struct code code;
    const struct paths *paths;
    struct symbols_query query;
    struct table *problems;
    int64_t *module_numbers; /* the final number of each of the paths' modules */
    struct keyset functions, lines;
    int64_t *line_sites; /* the first location of each of `lines` */
    int64_t module;      /* whose `symbols` are open */
    symbols *symbols;
    struct location_facts *facts; /* by final location */
};

/* Copies of one binary under one name, as on node-local disks, are one module. */
static void number_modules(struct builder *self)
{
    static const instr_column order[] = {
        {"is_library"}, {"path", INSTR_STRING}, {"build_id", INSTR_STRING}, {"number"}};
    const struct keyset *modules = &self->paths->modules;
    struct table *sorted = TABLE_CREATE("", "", order);
    for (size_t i = 1; i < modules->count; i++) {
        const int64_t *key = keyset_key(modules, i);
        table_append(sorted, (int64_t[]){!key[MODULE_IS_PROGRAM], key[MODULE_PATH],
                                         key[MODULE_BUILD_ID], (int64_t)i});
    }
    table_sort(sorted, 3);
    struct keyset distinct = {.width = 2};
    self->module_numbers = memory_array(modules->count, sizeof(int64_t));
    table_append(self->code.modules, (int64_t[]){[MODULES_STRIPPED] = INSTR_NOT_MEASURED, 0});
    for (size_t row = 0; row < sorted->row_count; row++) {
        const int64_t *cells = table_row(sorted, row);
        int64_t name = cells[2] ? string_id(path_base_name(string_text(cells[1]))) : cells[1];
        int64_t number = (int64_t)keyset_add(&distinct, (int64_t[]){name, cells[2]}) + 1;
        if ((size_t)number == self->code.modules->row_count)
            table_append(self->code.modules, (int64_t[]){number, cells[1], cells[2], !cells[0], 0,
                                                         INSTR_NOT_MEASURED, 0});
        self->module_numbers[cells[3]] = number;
    }
    self->code.built_unix_ns = memory_array(self->code.modules->row_count, sizeof(int64_t));
    keyset_clear(&distinct);
    table_destroy(sorted);
}

/* "[vdso]", which stands as one function, or a language such as "[python]". */
static bool has_no_file(const char *path)
{
    return *path == '[';
}

static void open_module(struct builder *self, int64_t module)
{
    int64_t *cells = table_row(self->code.modules, module);
    const char *problem = NULL, *path = string_text(cells[MODULES_PATH]);
    symbols_close(self->symbols);
    self->symbols = NULL;
    self->module = module;
    if (has_no_file(path))
        return;
    self->query.build_id = string_text(cells[MODULES_BUILD_ID]);
    for (size_t i = 1; !self->symbols && i < self->paths->modules.count; i++) {
        const char *why;
        self->query.path = string_text(keyset_key(&self->paths->modules, i)[MODULE_PATH]);
        if (self->module_numbers[i] != module)
            continue;
        self->symbols = symbols_open(&self->query, &why);
        problem = strcmp(self->query.path, path) == 0 ? why : problem;
    }
    if (self->symbols) {
        self->code.built_unix_ns[module] = symbols_built_unix_ns(self->symbols);
        cells[MODULES_STRIPPED] = symbols_are_stripped(self->symbols);
        cells[MODULES_REAL_PATH] = string_id(symbols_real_path(self->symbols));
        return;
    }
    cells[MODULES_PROBLEM] = string_id(problem);
    add_problem(self->problems, "binary", path, problem);
}

static int64_t function_of(struct builder *self, const struct symbol_frame *frame, int64_t module,
                           int kind)
{
    const char *name = frame->name;
    if (module && !*name) {
        const char *path = table_text(self->code.modules, module, MODULES_PATH);
        name = has_no_file(path)
                   ? path
                   : memory_format("%s+0x%" PRIx64, path_base_name(path), frame->entry);
        kind = KIND_UNNAMED;
    }
    /* A public name with parameters is unique in its module. Others may not be. */
    bool is_unique =
        !frame->is_private && strchr(name, '(') && strncmp(frame->symbol, "_Z", 2) == 0;
    int64_t file = string_id(frame->definition_file), line = frame->definition_line;
    int64_t key[] = {string_id(name),      module,       kind, is_unique ? 0 : file,
                     is_unique ? 0 : line, frame->object};
    int64_t number = (int64_t)keyset_add(&self->functions, key);
    if ((size_t)number == self->code.functions->row_count)
        table_append(self->code.functions, (int64_t[]){number, key[0], 0, file, line, module,
                                                       string_id(function_kinds[kind])});
    int64_t *symbol = &table_row(self->code.functions, number)[FUNCTIONS_SYMBOL];
    *symbol = *symbol ? *symbol : string_id(frame->symbol);
    return number;
}

/* An outlined function's first instruction has the line of its directive. */
static int directive_line(struct builder *self, const struct symbol_frame *outlined)
{
    struct symbol_frame frames[SYMBOLS_MAX_FRAMES];
    const struct symbol_frame *first =
        &frames[symbols_resolve(self->symbols, outlined->entry, frames) - 1];
    return strcmp(first->file, outlined->definition_file) == 0 ? first->line : 0;
}

static void add_location(struct builder *self, const int64_t *key)
{
    int64_t module = key[LOCATION_MODULE], address = key[LOCATION_ADDRESS];
    struct symbol_frame frames[SYMBOLS_MAX_FRAMES];
    frames[0] =
        (struct symbol_frame){string_text(key[LOCATION_LABEL]), "", "", "", .entry = address};
    if (module && module != self->module)
        open_module(self, module);
    if (module && key[LOCATION_LABEL]) {
        instr_source_line line = paths_source_line_at(key);
        frames[0] = (struct symbol_frame){line.function,   "",       line.file, line.file,
                                          line.first_line, line.line};
        self->code.built_unix_ns[module] = self->query.run_start_unix_ns;
    }
    size_t count = module && self->symbols ? symbols_resolve(self->symbols, address, frames) : 1;
    int kind = module ? KIND_NAMED : address == LABEL_MPI ? KIND_MPI : KIND_MARKER;

    struct code *code = &self->code;
    self->facts[code->locations->row_count] = (struct location_facts){
        module ? frames[0].entry : (uint64_t)key[LOCATION_LABEL], frames[count - 1].is_outlined,
        frames[count - 1].is_outlined ? directive_line(self, &frames[count - 1]) : 0};
    table_append(code->locations,
                 (int64_t[]){(int64_t)code->locations->row_count, module, module ? address : 0,
                             (int64_t)code->frames->row_count, (int64_t)count});
    for (size_t i = 0; i < count; i++) {
        int64_t function = function_of(self, &frames[i], module, kind);
        table_append(code->frames, (int64_t[]){(int64_t)code->frames->row_count, function,
                                               string_id(frames[i].file), frames[i].line});
    }
}

/* A compiler may copy a call; its copies are one site. */
static int64_t site_of(struct builder *self, int64_t location)
{
    int64_t first = table_cell(self->code.locations, location, LOCATIONS_FIRST_FRAME);
    const int64_t *frame = table_row(self->code.frames, first);
    if (!frame[FRAMES_LINE])
        return location;
    int64_t *site = &self->line_sites[keyset_add(&self->lines, &frame[FRAMES_FUNCTION])];
    *site = *site ? *site : location;
    return *site;
}

/* Returns the final number of each of the paths' locations. */
static int64_t *number_locations(struct builder *self)
{
    static const instr_column order[] = {
        {"module"}, {"address"}, {"label", INSTR_STRING}, {"number"}};
    const struct keyset *locations = &self->paths->locations;
    struct table *sorted = TABLE_CREATE("", "", order);
    for (size_t i = 0; i < locations->count; i++) {
        const int64_t *key = keyset_key(locations, i);
        table_append(sorted, (int64_t[]){self->module_numbers[key[LOCATION_MODULE]],
                                         key[LOCATION_ADDRESS], key[LOCATION_LABEL], (int64_t)i});
    }
    table_sort(sorted, 3);
    int64_t *numbers = memory_array(locations->count, sizeof *numbers);
    self->facts = memory_array(locations->count, sizeof *self->facts);
    self->line_sites = memory_array(locations->count, sizeof *numbers);
    self->code.map.locations = memory_array(locations->count, sizeof *numbers);
    for (size_t row = 0; row < sorted->row_count; row++) {
        const int64_t *cells = table_row(sorted, row);
        if (!row || memcmp(cells, table_row(sorted, row - 1), 3 * sizeof *cells) != 0)
            add_location(self, cells);
        numbers[cells[3]] = (int64_t)self->code.locations->row_count - 1;
        self->code.map.locations[cells[3]] = site_of(self, numbers[cells[3]]);
    }
    table_destroy(sorted);
    return numbers;
}

struct code code_build(const struct paths *paths, const struct profile_options *options,
                       int64_t run_start_unix_ns, struct table *problems)
{
    struct builder self = {
        .code = {own_table_create(TABLE_MODULES), own_table_create(TABLE_FUNCTIONS),
                 own_table_create(TABLE_LOCATIONS), own_table_create(TABLE_FRAMES),
                 own_table_create(TABLE_STACKS), own_table_create(TABLE_NODES)},
        .paths = paths,
        .query = {.run_start_unix_ns = run_start_unix_ns, .places = options->binaries},
        .problems = problems,
        .functions = {.width = 6},
        .lines = {.width = 3},
    };
    number_modules(&self);
    int64_t *locations = number_locations(&self);
    symbols_close(self.symbols);
    openmp_build_tree(&self.code, paths, locations, self.facts);
    free(self.facts);
    free(locations);
    free(self.module_numbers);
    free(self.line_sites);
    keyset_clear(&self.functions);
    keyset_clear(&self.lines);
    return self.code;
}

void code_clear(struct code *code)
{
    table_destroy(code->modules);
    table_destroy(code->functions);
    table_destroy(code->locations);
    table_destroy(code->frames);
    table_destroy(code->stacks);
    table_destroy(code->nodes);
    table_destroy(code->reparentings);
    free(code->built_unix_ns);
    paths_map_clear(&code->map);
    *code = (struct code){0};
}
