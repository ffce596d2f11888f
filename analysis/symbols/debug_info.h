/* Functions, inlined calls and lines from DWARF. */
#ifndef INSTR_SYMBOLS_DEBUG_INFO_H
#define INSTR_SYMBOLS_DEBUG_INFO_H

#include "symbols/symbols.h"

#include <libelf.h>

typedef struct debug_info debug_info;

/* NULL if the file has none. */
debug_info *debug_info_open(Elf *elf);
void debug_info_close(debug_info *self);

/* As symbols_resolve, into frames that start blank. Returns 0 if no function covers the address;
 * the first frame may have a line even so. */
size_t debug_info_resolve(debug_info *self, uint64_t address, struct symbol_frame *frames);

#endif
