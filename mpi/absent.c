#include "absent.h"

#include "generated.h"
#include "library.h"
#include "modules.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* As the loader has left it. */
static int protection_at(const struct instr_module *module, uintptr_t page, uintptr_t page_size)
{
    int protection = PROT_NONE;
    for (const Elf64_Phdr *segment = module->segments;
         segment < module->segments + module->segment_count; segment++) {
        uintptr_t start = module->base + segment->p_vaddr, end = start + segment->p_memsz;
        if (page + page_size <= start || page >= end)
            continue;
        if (segment->p_type == PT_GNU_RELRO && page + page_size <= end)
            return PROT_READ;
        if (segment->p_type == PT_LOAD)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

/* Zeroes words of a module, and keeps the last one's page writable until the next, or NULL. */
struct eraser {
    struct instr_module module;
    void *page;
    int protection;
};

static void erase(struct eraser *eraser, uintptr_t *word)
{
    uintptr_t size = getauxval(AT_PAGESZ);
    void *page = (void *)((uintptr_t)word & -size);
    if (page != eraser->page) {
        if (eraser->page)
            mprotect(eraser->page, size, eraser->protection);
        eraser->protection = protection_at(&eraser->module, (uintptr_t)page, size);
        eraser->page =
            page && mprotect(page, size, eraser->protection | PROT_WRITE) == 0 ? page : NULL;
    }
    if (eraser->page)
        __atomic_store_n(word, 0, __ATOMIC_RELAXED);
}

/* Only C names: Fortran's libraries may yet be loaded. And only those of stubs: in a static link,
 * the module's other names are the program's. */
static bool is_absent(const char *name)
{
    for (int i = 1; i < instr_mpi_function_count && strncmp(name, "MPI", 3) == 0; i++)
        if (strcmp(name, instr_mpi_function_names[i]) == 0)
            return !instr_mpi_hidden_symbol(name);
    return false;
}

struct absent_stubs {
    const struct instr_module *own;
    Elf64_Sym **symbols; /* sorted, so that each page is opened once */
    int count;
};

static void note_if_absent(int stub, void *hidden, void *pointer)
{
    struct absent_stubs *absent = pointer;
    Elf64_Sym *symbol =
        hidden ? NULL : instr_module_definition(absent->own, instr_mpi_stub_names[stub]);
    if (!symbol)
        return;
    int at = absent->count++;
    for (; at && absent->symbols[at - 1] > symbol; at--)
        absent->symbols[at] = absent->symbols[at - 1];
    absent->symbols[at] = symbol;
}

/* The loader passes over a symbol whose value is 0. */
static void hide_from_later_searches(const struct instr_module *own)
{
    Elf64_Sym *symbols[instr_mpi_function_count];
    struct absent_stubs absent = {own, symbols};
    instr_mpi_visit_hidden(instr_mpi_function_count - 1, note_if_absent, &absent);
    struct eraser eraser = {*own};
    for (int i = 0; i < absent.count; i++)
        erase(&eraser, &symbols[i]->st_value);
    erase(&eraser, NULL);
}

static bool unbind_weak_references(const struct instr_module *module, void *own)
{
    if (!instr_module_may_refer_weakly(module, "MPI"))
        return false;
    size_t count;
    const Elf64_Rela *relocations = instr_module_relocations(module, &count);
    const Elf64_Sym *symbols = instr_module_symbols(module);
    struct eraser eraser = {*module};
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        const char *name = instr_module_name_of(module, symbol);
        uintptr_t *word = (uintptr_t *)(module->base + relocations[i].r_offset);
        if (is_absent(name) && *word && *word == (uintptr_t)instr_module_symbol(own, name))
            erase(&eraser, word);
    }
    erase(&eraser, NULL);
    return false;
}

void instr_mpi_withdraw_absent_functions(void)
{
    struct instr_module own = instr_module_holding(instr_mpi_stub_names);
    instr_modules_visit(unbind_weak_references, &own);
    hide_from_later_searches(&own);
}
