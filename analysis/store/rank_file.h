/* All that one rank recorded, from its journal or its rank file. */
#ifndef INSTR_STORE_RANK_FILE_H
#define INSTR_STORE_RANK_FILE_H

#include "store/store.h"

/* A file that claims more is taken to be damaged. */
#define RANK_FILE_MAX_RANKS (1 << 22)

/* The fields of struct instr_journal. Texts are pooled. */
struct rank_data {
    const char *run_key, *host;
    const char *state; /* also "running", for a journal that is still being written */
    int64_t rank, ranks, pid;
    int64_t start_unix_ns, wall_ns, paused_ns, next_flush_ns;
    int64_t torn;
    const char *unread;   /* NULL, or what a journal holds that is not here, and why */
    const char *build_id; /* of its program, once the merge has looked; else NULL */
    struct table **tables;
    size_t table_count, table_capacity;
};

/* Those up to `torn`, which are a rank file's attributes. It ends with a NULL name. */
extern const struct rank_field {
    const char *name;
    size_t offset;
    bool is_text;
} rank_fields[];

/* Loads a journal if the name ends in ".journal", else a rank file. Returns 0 or an instr_error;
 * INSTR_ESTATE for a merged profile. The error's text need not name the file. */
int rank_data_load(const char *path, struct rank_data *data);

/* The same without the tables, so there is nothing to clear. */
int rank_data_peek(const char *path, struct rank_data *data);

/* Whether both are of one process, as a journal and its rank file are. The one with the greater
 * `wall_ns` then holds all that matters of the other. */
bool rank_data_is_same_process(const struct rank_data *a, const struct rank_data *b);

/* Writes a rank file, which has its name only once it is whole and on disk. `complete_process`
 * may be NULL; it gets core/process when all else is written, and may take its time or fail. */
typedef int (*table_completer)(struct table *table);
int rank_data_write(const struct rank_data *data, const char *path,
                    table_completer complete_process);

/* Takes the table over, and returns it. */
struct table *rank_data_add(struct rank_data *data, struct table *table);

/* NULL if there is no such table. */
struct table *rank_data_find(const struct rank_data *data, const char *name);

/* Removes a table and hands it to the caller; NULL if there is none. */
struct table *rank_data_take(struct rank_data *data, const char *name);

void rank_data_clear(struct rank_data *data);

#endif
