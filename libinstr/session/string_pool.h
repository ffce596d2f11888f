/* The strings that cells refer to. Thread-safe; not for signal handlers. */
#ifndef INSTR_SESSION_STRING_POOL_H
#define INSTR_SESSION_STRING_POOL_H

#include <stdint.h>

/* The same text always gives the same cell: 0 for "" and NULL, INSTR_FOLDED once room runs out. */
int64_t instr_string(const char *text);

/* The same, with room kept back: many names of regions or files must not cost a library its path.
 */
int64_t instr_core_string(const char *text);

/* Cells are 1 to this count. */
int64_t instr_string_count(void);
const char *instr_string_text(int64_t cell);

#endif
