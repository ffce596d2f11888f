#include "library.h"

#include "dispatch.h"
#include "generated.h"
#include "modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <instr/base.h>
#include <string.h>
#include <sys/auxv.h>

/* Lets one copy of the layer know another, as when a relinked program runs under a preload. */
INSTR_API const char instr_mpi_layer_mark = 0;

enum { MOST_LIBRARIES = 16 };

/* The dynamic sections of those that wrappers forward to. */
static const void *in_use[MOST_LIBRARIES];
static unsigned kept_count;

struct search {
    const char *name;
    void *found;
};

static bool search_any(const struct instr_module *module, void *pointer)
{
    struct search *search = pointer;
    return (search->found = instr_module_symbol(module, search->name));
}

void *instr_mpi_symbol(const char *name)
{
    struct search search = {name};
    instr_modules_visit(search_any, &search);
    return search.found;
}

const char *instr_mpi_file_of(const void *address)
{
    const char *path = instr_module_holding(address).path;
    return *path ? path : program_invocation_name;
}

void *instr_mpi_variable_seen_by(const void *function, const char *name)
{
    struct instr_module library = instr_module_holding(function);
    /* Not in the program, whose relocations copy a variable instead of pointing to it. */
    void *address = *library.path ? instr_module_variable_used(&library, name) : NULL;
    return address ? address : instr_mpi_symbol(name);
}

struct hidden_symbol {
    const char *name;
    uint32_t hash;
    bool is_settled;
    void *found;
    const void *library; /* its dynamic section */
};

struct hidden_search {
    struct hidden_symbol *symbols;
    int count, settled;
    bool is_past_own;
};

/* The first library after the layer, or else the last before it. */
static bool search_hidden(const struct instr_module *module, void *pointer)
{
    struct hidden_search *search = pointer;
    search->is_past_own |= instr_module_is_own(module);
    if (!*module->path || instr_module_symbol(module, "instr_mpi_layer_mark"))
        return false;
    struct instr_module_filter filter = instr_module_filter(module);
    for (struct hidden_symbol *symbol = search->symbols; symbol < search->symbols + search->count;
         symbol++) {
        void *found = !symbol->is_settled && instr_filter_admits(filter, symbol->hash)
                          ? instr_module_symbol(module, symbol->name)
                          : NULL;
        if (!found)
            continue;
        symbol->found = found;
        symbol->library = module->dynamic;
        search->settled += symbol->is_settled = search->is_past_own;
    }
    return search->settled == search->count;
}

static void note_use(const void *dynamic)
{
    for (int i = 0; i < MOST_LIBRARIES; i++) {
        const void *there = NULL;
        if (__atomic_compare_exchange_n(&in_use[i], &there, dynamic, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            there == dynamic)
            return;
    }
}

static void find_hidden(struct hidden_symbol *symbols, int count)
{
    for (int i = 0; i < count; i++)
        symbols[i].hash = instr_symbol_hash(symbols[i].name);
    instr_modules_visit(search_hidden, &(struct hidden_search){symbols, count});
    for (int i = 0; i < count; i++)
        if (symbols[i].found)
            note_use(symbols[i].library);
}

void *instr_mpi_hidden_symbol(const char *name)
{
    struct hidden_symbol symbol = {name};
    find_hidden(&symbol, 1);
    return symbol.found;
}

/* In batches, since the caller's stack may be small. */
void instr_mpi_visit_hidden(int count, void (*visit)(int stub, void *hidden, void *user),
                            void *user)
{
    enum { BATCH = 256 };
    struct hidden_symbol symbols[BATCH];
    for (int first = 0; first < count; first += BATCH) {
        int size = count - first < BATCH ? count - first : BATCH;
        for (int i = 0; i < size; i++)
            symbols[i] = (struct hidden_symbol){instr_mpi_stub_names[first + i]};
        find_hidden(symbols, size);
        for (int i = 0; i < size; i++)
            visit(first + i, symbols[i].found, user);
    }
}

void instr_mpi_keep_libraries(void)
{
    const void *dynamic;
    for (unsigned i = __atomic_load_n(&kept_count, __ATOMIC_ACQUIRE);
         i < MOST_LIBRARIES && (dynamic = __atomic_load_n(&in_use[i], __ATOMIC_RELAXED));) {
        dlopen(instr_module_holding(dynamic).path, RTLD_LAZY | RTLD_NOLOAD);
        __atomic_store_n(&kept_count, ++i, __ATOMIC_RELEASE);
    }
}

static bool is_linked_with(const struct instr_module *module, const struct instr_module *mpi)
{
    bool needs = instr_module_needs(module, instr_module_soname(mpi));
    for (const struct instr_mpi_layer *const *layer = instr_mpi_layers; *layer; layer++)
        for (const char *const *path = (*layer)->libraries; *path && !needs; path++)
            needs = instr_module_needs(module, basename(*path));
    return needs;
}

/* Another tool lies between too. But a program behind a tool is still linked with MPI itself. */
const char *instr_mpi_translator(const void *marker, const void *site)
{
    struct instr_module mpi = instr_module_holding(marker);
    struct instr_module next = instr_module_holding(instr_mpi_hidden_symbol("MPI_Init"));
    struct instr_module caller = instr_module_holding(site);
    struct instr_module program = instr_module_holding((void *)getauxval(AT_PHDR));
    return !mpi.dynamic || !next.dynamic || next.dynamic == mpi.dynamic ||
                   is_linked_with(&caller, &mpi) || is_linked_with(&program, &mpi)
               ? NULL
               : next.path;
}

const char *instr_mpi_library_version(void)
{
    static char text[1 << 14]; /* more than any MPI's MPI_MAX_LIBRARY_VERSION_STRING */
    int (*get)(char *, int *) =
        (int (*)(char *, int *))instr_mpi_symbol("PMPI_Get_library_version");
    int length;
    if (!get || get(text, &length) != 0)
        return NULL;
    text[strcspn(text, "\n")] = '\0';
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text;
}
