/* The files that code was seen in. A module is recorded when an address first falls in it, and is
 * never forgotten. No lock is taken; all but instr_modules_start is safe in a signal handler. */
#ifndef INSTR_UNWIND_MODULES_H
#define INSTR_UNWIND_MODULES_H

#include "unwind/loader.h"
#include "unwind/unwind.h"

#define INSTR_MAX_MODULES 2048

struct instr_module {
    struct instr_image image;
    const char *path;
    int64_t id; /* the same for a file that is loaded again elsewhere */
    bool permanent;
    bool ready;
    uint64_t seen_in_epoch;
};

bool instr_modules_start(void);

/* Changes whenever a library may have been unloaded. 0 means that no earlier finding holds. */
uint64_t instr_modules_epoch(void);

/* Makes every finding be checked again, to catch what was unloaded unannounced. */
void instr_modules_doubt(void);

/* Whether the module is loaded now. It costs a system call once an epoch, and always in epoch 0. */
bool instr_module_is_loaded(struct instr_module *module, uint64_t epoch);

/* The loaded module with code at this address, or NULL. */
struct instr_module *instr_module_at(uintptr_t address, uint64_t epoch);

/* Whether a module ever had code there. Cheap enough for words that are mostly not addresses. */
bool instr_module_known_at(uintptr_t address);

/* Records are numbered from 0. NULL for one that is still being written. */
size_t instr_modules_count(void);
const struct instr_module *instr_module_numbered(size_t number);

static inline bool instr_module_has(const struct instr_module *module, uintptr_t address)
{
    return address >= module->image.code_low && address < module->image.code_high;
}

/* `module` may be NULL. */
static inline int64_t instr_module_cell(const struct instr_module *module, uintptr_t address)
{
    if (!module)
        return INSTR_STACK_NO_MODULE;
    uint64_t in_file = (address - module->image.bias) & (((uint64_t)1 << INSTR_MODULE_SHIFT) - 1);
    return module->id << INSTR_MODULE_SHIFT | (int64_t)in_file;
}

#endif
