#include "modules.h"

#include <string.h>
#include <sys/auxv.h>

enum { HIDDEN_VERSION = 0x8000 };

struct visit {
    instr_module_visitor visit;
    void *user;
    uintptr_t address; /* that a module must hold, unless it is 0 */
};

static int visit_one(struct dl_phdr_info *info, size_t size, void *pointer)
{
    (void)size;
    const struct visit *visit = pointer;
    struct instr_module module = {info->dlpi_name, info->dlpi_addr, NULL, info->dlpi_phdr,
                                  info->dlpi_phnum};
    bool fits = !visit->address;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        fits |= segment->p_type == PT_LOAD && visit->address - start < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            module.dynamic = (const Elf64_Dyn *)start;
    }
    return fits && module.dynamic && visit->visit(&module, visit->user);
}

void instr_modules_visit(instr_module_visitor visit, void *user)
{
    dl_iterate_phdr(visit_one, &(struct visit){visit, user});
}

static bool copy_module(const struct instr_module *module, void *copy)
{
    *(struct instr_module *)copy = *module;
    return true;
}

struct instr_module instr_module_holding(const void *address)
{
    struct instr_module module = {""};
    if (address)
        dl_iterate_phdr(visit_one, &(struct visit){copy_module, &module, (uintptr_t)address});
    return module;
}

bool instr_module_is_own(const struct instr_module *module)
{
    return module->dynamic == _DYNAMIC;
}

static uintptr_t value_of(const struct instr_module *module, int64_t tag)
{
    for (const Elf64_Dyn *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these only where it can write. */
static const void *table_of(const struct instr_module *module, int64_t tag)
{
    uintptr_t address = value_of(module, tag);
    return (const void *)(address && address < module->base ? module->base + address : address);
}

static Elf64_Sym *definition_at(const struct instr_module *module, uint32_t index, const char *name)
{
    Elf64_Sym *symbol = instr_module_symbols(module) + index;
    const Elf64_Versym *versions = table_of(module, DT_VERSYM);
    if (symbol->st_shndx == SHN_UNDEF || !symbol->st_value ||
        (versions && versions[index] & HIDDEN_VERSION) ||
        strcmp(instr_module_name_of(module, symbol), name) != 0)
        return NULL;
    return symbol;
}

uint32_t instr_symbol_hash(const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    return hash;
}

struct instr_module_filter instr_module_filter(const struct instr_module *module)
{
    const uint32_t *table = table_of(module, DT_GNU_HASH);
    if (!table || !table[2])
        return (struct instr_module_filter){0};
    return (struct instr_module_filter){(const uint64_t *)(table + 4), table[2] - 1, table[3] % 32};
}

/* A library's undefined symbols come before those in its GNU hash table. A program's may be among
 * them, if it takes their addresses. */
bool instr_module_may_refer_weakly(const struct instr_module *module, const char *prefix)
{
    const uint32_t *table = table_of(module, DT_GNU_HASH);
    const Elf64_Sym *symbols = instr_module_symbols(module);
    /* Where nothing is hashed, the table does not say how many come before. */
    if (!table || table[1] <= 1 || !*module->path)
        return true;
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table[1]; symbol++)
        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
            strncmp(instr_module_name_of(module, symbol), prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static Elf64_Sym *search_gnu_hash(const struct instr_module *module, const uint32_t *table,
                                  const char *name)
{
    uint32_t hash = instr_symbol_hash(name);
    uint32_t bucket_count = table[0], first_hashed = table[1], bloom_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)bloom_words, *chains = buckets + bucket_count;
    Elf64_Sym *found = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !found;) {
        uint32_t link = chains[index - first_hashed];
        if ((link | 1) == (hash | 1))
            found = definition_at(module, index, name);
        index = link & 1 ? 0 : index + 1;
    }
    return found;
}

static Elf64_Sym *search_elf_hash(const struct instr_module *module, const uint32_t *table,
                                  const char *name)
{
    uint32_t hash = 0, bucket_count = table[0];
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (uint8_t)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = table + 2, *chains = buckets + bucket_count;
    Elf64_Sym *found = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !found;
         index = chains[index])
        found = definition_at(module, index, name);
    return found;
}

Elf64_Sym *instr_module_definition(const struct instr_module *module, const char *name)
{
    const uint32_t *table = table_of(module, DT_GNU_HASH);
    if (table)
        return search_gnu_hash(module, table, name);
    table = table_of(module, DT_HASH);
    return table ? search_elf_hash(module, table, name) : NULL;
}

void *instr_module_symbol(const struct instr_module *module, const char *name)
{
    const Elf64_Sym *symbol = instr_module_definition(module, name);
    if (!symbol)
        return NULL;
    void *address = (void *)(module->base + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
               ? ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP))
               : address;
}

Elf64_Sym *instr_module_symbols(const struct instr_module *module)
{
    return (Elf64_Sym *)table_of(module, DT_SYMTAB);
}

const char *instr_module_name_of(const struct instr_module *module, const Elf64_Sym *symbol)
{
    return (const char *)table_of(module, DT_STRTAB) + symbol->st_name;
}

const Elf64_Rela *instr_module_relocations(const struct instr_module *module, size_t *count)
{
    const Elf64_Rela *relocations = table_of(module, DT_RELA);
    size_t relative = value_of(module, DT_RELACOUNT);
    *count = relocations ? value_of(module, DT_RELASZ) / sizeof *relocations - relative : 0;
    return relocations ? relocations + relative : NULL;
}

void *instr_module_variable_used(const struct instr_module *module, const char *name)
{
    size_t count;
    const Elf64_Rela *relocations = instr_module_relocations(module, &count);
    const Elf64_Sym *symbols = instr_module_symbols(module);
    for (size_t i = 0; i < count; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        if (relocation->r_addend == 0 && strcmp(instr_module_name_of(module, symbol), name) == 0)
            return *(void **)(module->base + relocation->r_offset);
    }
    return NULL;
}

const char *instr_module_soname(const struct instr_module *module)
{
    uintptr_t name = value_of(module, DT_SONAME);
    return name ? (const char *)table_of(module, DT_STRTAB) + name : module->path;
}

bool instr_module_needs(const struct instr_module *module, const char *soname)
{
    const char *names = table_of(module, DT_STRTAB);
    for (const Elf64_Dyn *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strcmp(names + entry->d_un.d_val, soname) == 0)
            return true;
    return false;
}

struct search {
    const char *name;
    bool is_past_own;
    void *found;
};

static bool search_past_own(const struct instr_module *module, void *pointer)
{
    struct search *search = pointer;
    if (search->is_past_own)
        search->found = instr_module_symbol(module, search->name);
    search->is_past_own |= instr_module_is_own(module);
    return search->found;
}

void *instr_next_symbol(const char *name)
{
    struct search search = {name};
    instr_modules_visit(search_past_own, &search);
    return search.found;
}
