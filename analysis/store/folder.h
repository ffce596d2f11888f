/* Finds the files of a run from what a user names. */
#ifndef INSTR_STORE_FOLDER_H
#define INSTR_STORE_FOLDER_H

#include "store/path.h"
#include "store/rank_file.h"

#define DEFAULT_RESULTS "instr-results"

/* The columns of a list of files. A rank has one row, with its rank file if there is one. */
enum { RUN_FILE_RANK, RUN_FILE_PATH };

struct run_files {
    const char *path;    /* the run folder, or the one file */
    bool is_one_file;    /* it may also be a merged profile */
    size_t runs;         /* in the output folder that `path` was chosen from; else 0 */
    struct table *files; /* sorted by rank */
    const char **parts;  /* NULL-ended, for a run in several; `path` then lists them. Else NULL. */
};

/* Takes a file, a run folder, or an output folder's newest run. Returns 0 or an instr_error. */
int run_files_find(const char *path, struct run_files *run);
void run_files_clear(struct run_files *run);

bool folder_is_run(const char *folder);

/* The header of the first readable one among a list's first few files. Returns 0 or an instr_error.
 */
int run_files_peek(const struct table *files, struct rank_data *header);

#endif
