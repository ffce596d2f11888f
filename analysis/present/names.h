/* Function and file names, short enough to read. The caller frees each returned string. */
#ifndef INSTR_PRESENT_NAMES_H
#define INSTR_PRESENT_NAMES_H

#include <stddef.h>

/* A demangled name without its return type, parameters and clone suffix; any other name as it is.
 */
char *name_brief(const char *function);

/* Fits an escaped function name in `width` columns, giving up first template arguments, then outer
 * namespaces, then its class, and only then the middle of its own name. The second does not start
 * with the template arguments. */
char *name_fit(const char *function, size_t width);
char *name_fit_scopes(const char *function, size_t width);

/* These point into their argument: "(int) const" or "", and a brief name's part after its scopes.
 */
const char *name_parameters(const char *function);
const char *name_own(const char *function);

/* The length of the bracketed group at `at` in a name, or of the one operator or byte there. */
size_t name_piece_length(const char *name, const char *at);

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
