/* Function and file names, short enough to read. The caller frees each returned string. */
#ifndef INSTR_PRESENT_NAMES_H
#define INSTR_PRESENT_NAMES_H

#include <stddef.h>

/* A demangled name without its return type, parameters and clone suffix; any other name as it is.
 */
char *name_brief(const char *function);

/* Fits an escaped function name in `width` columns, giving up first template arguments, then outer
 * namespaces, and only then the middle of what is left. */
char *name_fit(const char *function, size_t width);

/* The length of "outer::" in "outer::Class::method"; 0 for a name with one scope or none. */
size_t name_outer_scope(const char *function);

/* Fits escaped text by replacing its middle with "...". */
char *name_elide(const char *text, size_t width);

/* name_brief and escape_terminal, as pooled strings (store/strings.h) that need no freeing. */
const char *name_brief_kept(const char *function);
const char *name_safe_kept(const char *text);

/* The part of a path after its last slash; not a copy. */
const char *name_of_file(const char *path);

#endif
