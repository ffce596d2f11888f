/* One pool of strings for the whole process. A string cell is an id in it, so equal texts have
 * equal cells in every table of every open profile. Not thread-safe. */
#ifndef INSTR_STORE_STRINGS_H
#define INSTR_STORE_STRINGS_H

#include "journal/reader.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a string key reads where a full table folded rows together. */
#define STRING_FOLDED INSTR_FOLDED_NAME

/* "" and NULL are 0. The second form stops at `size` bytes or at a NUL. */
int64_t string_id(const char *text);
int64_t string_id_of(const char *bytes, size_t size);

/* Lives as long as the process; "" for anything that is not an id. Any bytes but NUL may occur. */
const char *string_text(int64_t id);

/* The pool's copy of `text`. Equal texts give the same pointer. */
const char *string_keep(const char *text);

/* Empties the pool, for a fuzzer between inputs. */
void strings_reset(void);

/* `prefixes` ends with NULL. */
bool string_starts_with_any(const char *text, const char *const *prefixes);

#endif
