/* Addresses that stand for lines of interpreted code. No lock is taken; once started, all of it is
 * safe in a signal handler. */
#ifndef INSTR_UNWIND_SOURCE_LINES_H
#define INSTR_UNWIND_SOURCE_LINES_H

#include "unwind/unwind.h"

#define INSTR_MAX_SOURCE_LINES 16384

/* `allocate` gives zeroed memory. False if there is none. */
bool instr_source_lines_start(void *(*allocate)(size_t size));

/* instr_host.source_address. */
uintptr_t instr_source_line_address(const instr_source_line *line);

/* The cell for such an address, or 0 for any other. */
int64_t instr_source_line_cell(uintptr_t address);

/* They are numbered from 0. NULL for one that is still being written. */
size_t instr_source_lines_count(void);
const instr_source_line *instr_source_line_numbered(size_t number);

#endif
