#include "library.h"

#include "generated.h"

#include <dlfcn.h>
#include <errno.h>
#include <instr/base.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Lets one copy of the layer know another, as when a relinked program runs under a preload. */
INSTR_API const char instr_mpi_layer_mark = 0;

struct module {
    uintptr_t address; /* that it must hold */
    const char *path;  /* "" for the program */
    uintptr_t base, low, high;
    const Elf64_Dyn *dynamic; /* NULL if no module holds the address */
};

static int fill_if_holder(struct dl_phdr_info *info, size_t size, void *pointer)
{
    (void)size;
    struct module *module = pointer;
    const Elf64_Dyn *dynamic = NULL;
    bool holds = false;
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            holds |= module->address - start < segment->p_memsz;
            low = start < low ? start : low;
            high = start + segment->p_memsz > high ? start + segment->p_memsz : high;
        }
        if (segment->p_type == PT_DYNAMIC)
            dynamic = (const Elf64_Dyn *)start;
    }
    if (holds)
        *module =
            (struct module){module->address, info->dlpi_name, info->dlpi_addr, low, high, dynamic};
    return holds;
}

/* Unlike dladdr, it reads no symbol table, which takes a hundred times as long. */
static struct module module_of(const void *address)
{
    struct module module = {.address = (uintptr_t)address, .path = ""};
    if (address)
        dl_iterate_phdr(fill_if_holder, &module);
    return module;
}

static bool holds(const struct module *module, const void *address)
{
    return (uintptr_t)address >= module->low && (uintptr_t)address < module->high;
}

static struct module own_module, other_layer;

static void look_for_layers(void)
{
    own_module = module_of(instr_mpi_next);
    other_layer = module_of(dlsym(RTLD_NEXT, "instr_mpi_layer_mark"));
}

static void know_layers(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_layers);
}

const char *instr_mpi_file_of(const void *address)
{
    const char *path = module_of(address).path;
    return *path ? path : program_invocation_name;
}

bool instr_mpi_is_own(const void *address)
{
    know_layers();
    return holds(&own_module, address);
}

static bool is_anything(const void *address)
{
    return address != NULL;
}

static bool is_outside_instr(const void *address)
{
    return address && !instr_mpi_is_own(address) && !holds(&other_layer, address);
}

typedef bool (*acceptance)(const void *address);

/* A library that has the symbol stays open, so that the address stays valid. */
static void *search_library(const char *path, int mode, const char *name, acceptance accept)
{
    void *library = dlopen(path, RTLD_LAZY | mode);
    if (!library)
        return NULL;
    void *address = dlsym(library, name);
    if (accept(address))
        return address;
    dlclose(library);
    return NULL;
}

struct nth_module {
    int to_skip;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *module, size_t size, void *pointer)
{
    (void)size;
    struct nth_module *nth = pointer;
    if (nth->to_skip-- > 0)
        return 0;
    snprintf(nth->path, sizeof nth->path, "%s", module->dlpi_name);
    return 1;
}

/* One path at a time, as dlopen inside dl_iterate_phdr would take the loader's locks backwards. */
static void *search_loaded(const char *name, acceptance accept)
{
    void *address = NULL;
    for (int n = 0; !address; n++) {
        struct nth_module nth = {.to_skip = n};
        if (!dl_iterate_phdr(copy_nth_path, &nth))
            break;
        if (nth.path[0])
            address = search_library(nth.path, RTLD_NOLOAD, name, accept);
    }
    return address;
}

/* The linker drops an MPI library from a program when the wrappers define all that it uses. */
static void *search_built_for(const char *name)
{
    void *address = NULL;
    for (const char *const *path = instr_mpi_built_for; *path && !address; path++)
        address = search_library(*path, RTLD_GLOBAL, name, is_outside_instr);
    return address;
}

void *instr_mpi_symbol(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        address = search_loaded(name, is_anything);
    dlerror(); /* the program must not find our failures there */
    return address;
}

static uintptr_t dynamic_value(const struct module *library, int64_t tag)
{
    for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these on some architectures only. */
static const void *dynamic_table(const struct module *library, int64_t tag)
{
    uintptr_t address = dynamic_value(library, tag);
    return (const void *)(address < library->base ? library->base + address : address);
}

static void *relocated_address(const struct module *library, const char *name)
{
    const Elf64_Rela *relocations = dynamic_table(library, DT_RELA);
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    for (size_t i = 0, count = dynamic_value(library, DT_RELASZ) / sizeof *relocations; i < count;
         i++) {
        const Elf64_Rela *relocation = &relocations[i];
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        if (relocation->r_addend == 0 && strcmp(names + symbol->st_name, name) == 0)
            return *(void **)(library->base + relocation->r_offset);
    }
    return NULL;
}

void *instr_mpi_variable_seen_by(const void *function, const char *name)
{
    struct module library = module_of(function);
    /* Not in the program, whose relocations copy a variable instead of pointing to it. */
    void *address = library.dynamic && *library.path ? relocated_address(&library, name) : NULL;
    return address ? address : instr_mpi_symbol(name);
}

void *instr_mpi_hidden_symbol(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    if (!is_outside_instr(address))
        address = search_loaded(name, is_outside_instr);
    if (!address)
        address = search_built_for(name);
    dlerror();
    return address;
}
