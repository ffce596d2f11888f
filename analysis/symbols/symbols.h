/* Names and source lines for the addresses of one module. */
#ifndef INSTR_SYMBOLS_SYMBOLS_H
#define INSTR_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct symbols symbols;

/* A module as the run recorded it. */
struct symbols_query {
    const char *path, *build_id; /* in hex, or "" */
    int64_t run_start_unix_ns;   /* without a build id, a file newer than this is another one */
    const char *const *places;   /* NULL, or NULL-ended: files and folders to search as well */
};

/* Its texts are pooled, and "" where unknown. */
struct symbol_frame {
    const char *name, *symbol;
    const char *definition_file, *file;
    int definition_line, line;
    uint64_t entry;   /* for code without a name: its function's start if known, else the address */
    bool is_private;  /* others of the module may have its name */
    int object;       /* tells private functions apart where there are no lines; else 0 */
    bool is_outlined; /* the body of an OpenMP construct, which goes by its source function */
};

enum { SYMBOLS_MAX_FRAMES = 64 };

/* NULL, with a pooled `problem`, unless the very binary that ran is found. */
symbols *symbols_open(const struct symbols_query *query, const char **problem);
void symbols_close(symbols *self);

/* Whether no file of the module has a full symbol table or DWARF. */
bool symbols_are_stripped(const symbols *self);

/* The recorded path without symbolic links, if the binary that ran is still there; else "". */
const char *symbols_real_path(const symbols *self);

/* When the binary was built, at the latest. */
int64_t symbols_built_unix_ns(const symbols *self);

/* Fills at least one frame, the innermost inlined function first, and returns how many. */
size_t symbols_resolve(symbols *self, uint64_t address,
                       struct symbol_frame frames[SYMBOLS_MAX_FRAMES]);

#endif
