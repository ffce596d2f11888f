/* The loaded files, and their symbols. Not by dlsym, which would wipe the program's dlerror, and
 * wait for the lock that the loader holds while constructors run. */
#ifndef INSTR_MPI_MODULES_H
#define INSTR_MPI_MODULES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct instr_module {
    const char *path; /* "" for the program */
    uintptr_t base;
    const Elf64_Dyn *dynamic; /* NULL if this is no module */
    const Elf64_Phdr *segments;
    int segment_count;
};

/* Visits them in the loader's order, until `visit` returns true. It must not call the loader. */
typedef bool (*instr_module_visitor)(const struct instr_module *module, void *user);
void instr_modules_visit(instr_module_visitor visit, void *user);

struct instr_module instr_module_holding(const void *address);

/* Whether it is the one that this code is in. */
bool instr_module_is_own(const struct instr_module *module);

/* What it defines under that name, in its default version; or NULL. */
Elf64_Sym *instr_module_definition(const struct instr_module *module, const char *name);
void *instr_module_symbol(const struct instr_module *module, const char *name);

/* For many names: its Bloom filter, which rules out most of those that it does not define. */
struct instr_module_filter {
    const uint64_t *words; /* NULL if it has none */
    uint32_t mask, shift;
};

struct instr_module_filter instr_module_filter(const struct instr_module *module);
uint32_t instr_symbol_hash(const char *name);

static inline bool instr_filter_admits(struct instr_module_filter filter, uint32_t hash)
{
    uint64_t word = filter.words ? filter.words[hash / 64 & filter.mask] : UINT64_MAX;
    return word >> hash % 64 & word >> (hash >> filter.shift) % 64 & 1;
}

/* False if it certainly has no weak reference to a name that begins so. */
bool instr_module_may_refer_weakly(const struct instr_module *module, const char *prefix);

/* Its dynamic symbols, and the relocations that may name one, other than those of its PLT. */
Elf64_Sym *instr_module_symbols(const struct instr_module *module);
const char *instr_module_name_of(const struct instr_module *module, const Elf64_Sym *symbol);
const Elf64_Rela *instr_module_relocations(const struct instr_module *module, size_t *count);

/* What the loader bound its use of a variable to; or NULL. */
void *instr_module_variable_used(const struct instr_module *module, const char *name);

const char *instr_module_soname(const struct instr_module *module);
bool instr_module_needs(const struct instr_module *module, const char *soname);

/* As dlsym with RTLD_NEXT, but it also finds what was loaded with RTLD_LOCAL. */
void *instr_next_symbol(const char *name);

#pragma GCC visibility pop

#endif
