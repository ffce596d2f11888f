/* Files from the debuginfod servers that the user has named in DEBUGINFOD_URLS. */
#ifndef INSTR_SYMBOLS_DEBUGINFOD_H
#define INSTR_SYMBOLS_DEBUGINFOD_H

enum debuginfod_file { DEBUGINFOD_DEBUG_FILE, DEBUGINFOD_EXECUTABLE };

/* The pooled path of the file in the client's cache, or NULL. Without DEBUGINFOD_URLS it does
 * nothing. After a failure it says so on stderr, once, and asks no more. */
const char *debuginfod_fetch(const char *build_id, enum debuginfod_file kind);

#endif
