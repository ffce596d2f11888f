/* libdw's own look-ups need .debug_aranges, which clang omits, and search a whole unit each time.
 * So units and functions are indexed here, each unit when it is first needed. */
#include "symbols/debug_info.h"

#include "store/inputs.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/strings.h"
#include "symbols/names.h"
#include "symbols/ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 256 };

struct unit {
    Dwarf_Die lines; /* under -gsplit-dwarf, the skeleton */
    Dwarf_Die entries;
    bool is_indexed;
    struct ranges code; /* items index `functions` */
};

struct debug_info {
    Dwarf *dwarf;
    struct unit *units;
    size_t unit_count, unit_capacity;
    struct ranges unit_code;
    Dwarf_Die *functions;
    size_t function_count, function_capacity;
    struct keyset named; /* entries whose scoped name is in `names` */
    const char **names;
    size_t name_capacity;
    struct keyset placed; /* entries without a file, whose scope that has one is in `places` */
    Dwarf_Die *places;
    size_t place_count;
    struct keyset outlined; /* entries whose source function is in `hosts` */
    Dwarf_Die *hosts;
    size_t host_capacity;
};

static bool add_code(struct ranges *ranges, Dwarf_Die *entry, size_t item)
{
    size_t before = ranges->count;
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &low, &high)) > 0;)
        ranges_add(ranges, low, high, item);
    return ranges->count > before;
}

debug_info *debug_info_open(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    debug_info *self = memory_array(1, sizeof *self);
    self->dwarf = dwarf;
    self->named.width = self->placed.width = self->outlined.width = 1;
    Dwarf_Die top, split;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, &type, &top, &split) == 0;) {
        if (!top.addr || !add_code(&self->unit_code, &top, self->unit_count))
            continue;
        self->units = memory_reserve(self->units, &self->unit_capacity, self->unit_count + 1,
                                     sizeof *self->units);
        self->units[self->unit_count++] =
            (struct unit){top, type == DW_UT_skeleton && split.addr ? split : top};
        if (type == DW_UT_skeleton && !split.addr)
            inputs_note_failure(); /* its .dwo file may come back */
    }
    ranges_sort(&self->unit_code);
    return self;
}

void debug_info_close(debug_info *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->unit_count; i++)
        ranges_clear(&self->units[i].code);
    ranges_clear(&self->unit_code);
    keyset_clear(&self->named);
    keyset_clear(&self->placed);
    free(self->places);
    keyset_clear(&self->outlined);
    free(self->hosts);
    dwarf_end(self->dwarf);
    free(self->units);
    free(self->functions);
    free(self->names);
    free(self);
}

static void index_functions(debug_info *self, struct unit *unit, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;
    if (depth > MAX_NESTING || dwarf_child(parent, &entry) != 0)
        return;
    do {
        if (dwarf_tag(&entry) == DW_TAG_subprogram &&
            add_code(&unit->code, &entry, self->function_count)) {
            self->functions = memory_reserve(self->functions, &self->function_capacity,
                                             self->function_count + 1, sizeof entry);
            self->functions[self->function_count++] = entry;
        }
        if (dwarf_tag(&entry) != DW_TAG_inlined_subroutine)
            index_functions(self, unit, &entry, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static int number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    bool found = dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0;
    return found && value <= INT32_MAX ? (int)value : 0;
}

/* Without "./" and "x/../", so that one file has one name in every unit. */
static const char *tidy_path(const char *path)
{
    char *tidy = memory_array(strlen(path) + 2, 1), *end = tidy;
    if (*path == '/')
        *end++ = '/';
    for (char *floor = end; *(path += strspn(path, "/")); path += strcspn(path, "/")) {
        size_t length = strcspn(path, "/");
        bool is_up = length == 2 && strncmp(path, "..", 2) == 0;
        if (is_up && end > floor) {
            for (end--; end > floor && end[-1] != '/';)
                end--;
        } else if (length != 1 || *path != '.') {
            end = stpcpy(mempcpy(end, path, length), "/");
            floor = is_up ? end : floor;
        }
    }
    const char *pooled = string_text(string_id_of(tidy, end > tidy ? end - tidy - 1 : 0));
    free(tidy);
    return pooled;
}

static const char *full_path(struct unit *unit, const char *file)
{
    const char *folder = text_of(&unit->lines, DW_AT_comp_dir);
    if (!file)
        return "";
    bool is_whole = *file == '/' || !folder || (*folder != '/' && strstr(file, folder) == file);
    return tidy_path(is_whole ? file : memory_format("%s/%s", folder, file));
}

/* A file's number refers to the unit that holds the attribute, and in DWARF 5 it may be 0. */
static const char *file_of(struct unit *unit, Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die owner;
    Dwarf_Files *files;
    Dwarf_Half version;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return "";
    return full_path(unit, dwarf_filesrc(files, number, NULL, NULL));
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    Dwarf_Attribute link;
    for (int i = 0; i < MAX_NESTING; i++)
        if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &link) &&
             !dwarf_attr(&entry, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &entry))
            break;
    return entry;
}

static const char *scope_name(Dwarf_Die *scope)
{
    const char *name = text_of(scope, DW_AT_name);
    switch (dwarf_tag(scope)) {
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
        return name && *name != '<'
                   ? name
                   : memory_format("{lambda:%d}", number_of(scope, DW_AT_decl_line));
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_subprogram:
        return name;
    default:
        return NULL;
    }
}

/* Private functions have no mangled name, so their namespaces, classes and modules come from the
 * tree. */
static const char *scoped_name(debug_info *self, Dwarf_Die *function, const char *name)
{
    Dwarf_Die declaration = declaration_of(*function), *scopes = NULL;
    size_t known = self->named.count;
    size_t number = keyset_add(&self->named, &(int64_t){(intptr_t)declaration.addr});
    if (number < known)
        return self->names[number];
    name = symbol_readable_name(name);
    int count = strchr(name, '.') ? 0 : dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i < count; i++) {
        const char *scope = scope_name(&scopes[i]);
        if (scope)
            name = memory_format("%s::%s", scope, name);
    }
    free(scopes);
    self->names = memory_reserve(self->names, &self->name_capacity, number + 1, sizeof name);
    return self->names[number] = symbol_readable_name(name);
}

/* The entry that says where a function is defined. gcc gives a lambda's place only to its class, or
 * not even to that, and then the enclosing function's must do. */
static Dwarf_Die place_of(debug_info *self, Dwarf_Die *function)
{
    if (dwarf_hasattr_integrate(function, DW_AT_decl_file))
        return *function;
    Dwarf_Die declaration = declaration_of(*function), *scopes = NULL;
    size_t number = keyset_add(&self->placed, &(int64_t){(intptr_t)declaration.addr});
    if (number < self->place_count)
        return self->places[number];
    int count = dwarf_getscopes_die(&declaration, &scopes), i = 1;
    while (i < count && !dwarf_hasattr_integrate(&scopes[i], DW_AT_decl_file))
        i++;
    bool is_found = i < count && dwarf_tag(&scopes[i]) != DW_TAG_namespace;
    *APPEND(self->places, self->place_count) = is_found ? scopes[i] : *function;
    free(scopes);
    return self->places[number];
}

static bool is_outlined(Dwarf_Die *function)
{
    const char *name = text_of(function, DW_AT_name);
    name = name ? name : text_of(function, DW_AT_linkage_name);
    return name && symbol_outlined_suffix(name);
}

/* A lambda may lie between a function's first line and its parallel region. */
static bool may_be_host(Dwarf_Die *entry)
{
    if (dwarf_tag(entry) != DW_TAG_subprogram || is_outlined(entry) ||
        dwarf_hasattr(entry, DW_AT_declaration) || dwarf_hasattr(entry, DW_AT_abstract_origin))
        return false;
    const char *name = text_of(entry, DW_AT_name);
    if (!name || strncmp(name, "operator()", strlen("operator()")) != 0)
        return name;
    Dwarf_Die declaration = declaration_of(*entry), *scopes = NULL;
    bool is_lambda =
        dwarf_getscopes_die(&declaration, &scopes) > 1 && !text_of(&scopes[1], DW_AT_name);
    free(scopes);
    return !is_lambda;
}

static bool share_file(struct unit *unit, Dwarf_Die *a, Dwarf_Die *b)
{
    return strcmp(file_of(unit, a, DW_AT_decl_file), file_of(unit, b, DW_AT_decl_file)) == 0;
}

static bool is_debug_copy(Dwarf_Die *outlined)
{
    const char *name = text_of(outlined, DW_AT_name);
    return name && strstr(name, "_debug__");
}

/* A template's instances and their outlined functions come in the same order. */
static int instance_of(struct unit *unit, Dwarf_Die *outlined)
{
    Dwarf_Die entry;
    int count = 0;
    for (int status = dwarf_child(&unit->entries, &entry);
         status == 0 && entry.addr != outlined->addr; status = dwarf_siblingof(&entry, &entry))
        count += number_of(&entry, DW_AT_decl_line) == number_of(outlined, DW_AT_decl_line) &&
                 !dwarf_hasattr(&entry, DW_AT_abstract_origin) && is_outlined(&entry) &&
                 is_debug_copy(&entry) == is_debug_copy(outlined) &&
                 share_file(unit, &entry, outlined);
    return count;
}

struct host_search {
    Dwarf_Die *outlined, best;
    int instance;
    int line, instances; /* so far */
};

/* The function that begins last before it in its file. */
static void find_preceding(struct unit *unit, Dwarf_Die *scope, struct host_search *search,
                           int depth)
{
    Dwarf_Die entry;
    if (depth > MAX_NESTING || dwarf_child(scope, &entry) != 0)
        return;
    do {
        if (dwarf_tag(&entry) == DW_TAG_namespace || dwarf_tag(&entry) == DW_TAG_module)
            find_preceding(unit, &entry, search, depth + 1);
        int line = number_of(&entry, DW_AT_decl_line);
        if (!line || line < search->line || line > number_of(search->outlined, DW_AT_decl_line) ||
            !may_be_host(&entry) || !share_file(unit, &entry, search->outlined))
            continue;
        search->instances = line > search->line ? 0 : search->instances + 1;
        search->line = line;
        if (search->instances <= search->instance)
            search->best = entry;
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

/* GCC nests an outlined function in the one that it came from. Clang gives only its line. */
static Dwarf_Die *host_of(debug_info *self, struct unit *unit, Dwarf_Die *outlined)
{
    Dwarf_Die declaration = declaration_of(*outlined), host = {0}, *scopes = NULL;
    size_t known = self->outlined.count;
    size_t number = keyset_add(&self->outlined, &(int64_t){(intptr_t)declaration.addr});
    if (number < known)
        return &self->hosts[number];
    int count = dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i < count && !host.addr; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram && !is_outlined(&scopes[i]))
            host = scopes[i];
    free(scopes);
    if (!host.addr) {
        struct host_search search = {&declaration, .instance = instance_of(unit, &declaration)};
        find_preceding(unit, &unit->entries, &search, 0);
        host = search.best;
    }
    self->hosts = memory_reserve(self->hosts, &self->host_capacity, number + 1, sizeof host);
    self->hosts[number] = host.addr ? host : *outlined;
    return &self->hosts[number];
}

static void describe(debug_info *self, struct unit *unit, Dwarf_Die *function,
                     struct symbol_frame *frame)
{
    frame->is_outlined = is_outlined(function);
    if (frame->is_outlined)
        function = host_of(self, unit, function);
    const char *name = text_of(function, DW_AT_name),
               *symbol = text_of(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_of(function, DW_AT_MIPS_linkage_name);
    frame->symbol = string_keep(symbol);
    if (symbol && (!name || strncmp(symbol, "_Z", 2) == 0))
        frame->name = symbol_readable_name(symbol);
    else if (name)
        frame->name = scoped_name(self, function, name);
    Dwarf_Die place = place_of(self, function);
    frame->definition_file = file_of(unit, &place, DW_AT_decl_file);
    frame->definition_line = number_of(&place, DW_AT_decl_line);
    frame->is_private = !dwarf_hasattr_integrate(function, DW_AT_external);
}

/* The inlined call directly within `scope` that holds the address, through any blocks. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, Dwarf_Die *found, int depth)
{
    Dwarf_Die entry;
    if (depth > MAX_NESTING || dwarf_child(scope, &entry) != 0)
        return false;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&entry, address) > 0) {
            *found = entry;
            return true;
        }
        if (tag == DW_TAG_lexical_block && find_inlined(&entry, address, found, depth + 1))
            return true;
    } while (dwarf_siblingof(&entry, &entry) == 0);
    return false;
}

size_t debug_info_resolve(debug_info *self, uint64_t address, struct symbol_frame *frames)
{
    const struct range *range = ranges_find(&self->unit_code, address);
    if (!range)
        return 0;
    struct unit *unit = &self->units[range->item];
    if (!unit->is_indexed) {
        index_functions(self, unit, &unit->entries, 0);
        ranges_sort(&unit->code);
        unit->is_indexed = true;
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit->lines, address);
    if (line && dwarf_lineno(line, &frames[0].line) == 0)
        frames[0].file = full_path(unit, dwarf_linesrc(line, NULL, NULL));
    range = ranges_find(&unit->code, address);
    if (!range)
        return 0;

    /* Outermost first. Past the limit, the last place goes to the innermost. */
    Dwarf_Die chain[SYMBOLS_MAX_FRAMES] = {self->functions[range->item]}, inner;
    size_t count = 1;
    while (find_inlined(&chain[count - 1], address, &inner, 0)) {
        /* Clang wraps one outlined function in another. */
        count += count < SYMBOLS_MAX_FRAMES && !is_outlined(&inner);
        chain[count - 1] = inner;
    }
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die *function = &chain[count - 1 - i];
        describe(self, unit, function, &frames[i]);
        if (i + 1 < count) {
            frames[i + 1].file = file_of(unit, function, DW_AT_call_file);
            frames[i + 1].line = number_of(function, DW_AT_call_line);
        }
    }
    return count;
}
