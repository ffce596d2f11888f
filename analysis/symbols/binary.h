/* Finds the files that are a recorded module: the binary itself, copies, and separate debug files.
 */
#ifndef INSTR_SYMBOLS_BINARY_H
#define INSTR_SYMBOLS_BINARY_H

#include "symbols/symbols.h"

#include <gelf.h>

enum { BINARY_MAX_FILES = 8 };

struct binary {
    size_t count;
    Elf *files[BINARY_MAX_FILES];
    int descriptors[BINARY_MAX_FILES];
    int64_t built_unix_ns;
    const char *real_path; /* see symbols_real_path */
};

/* Returns NULL, or why there is no such file. */
const char *binary_find(const struct symbols_query *query, struct binary *binary);
void binary_clear(struct binary *binary);

/* The section with contents of that name, from the first file that has one; or NULL. */
Elf_Scn *binary_section(const struct binary *binary, const char *name, Elf **owner);

/* The same for DWARF's entries, under either name. */
Elf_Scn *binary_debug_section(const struct binary *binary, Elf **owner);

#endif
