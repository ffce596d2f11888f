/* Finds the files of a run from what a user names. */
#ifndef INSTR_STORE_FOLDER_H
#define INSTR_STORE_FOLDER_H

#include "store/table.h"

#define JOURNAL_SUFFIX ".journal"
#define SEALED_SUFFIX ".h5"
#define DEFAULT_RESULTS "instr-results"

/* The columns of a list of files. A rank has one row, with its rank file if there is one. */
enum { RUN_FILE_RANK, RUN_FILE_PATH };

/* The rank of a file whose name does not give one. */
#define RUN_FILE_UNNUMBERED INT64_MAX

struct run_files {
    const char *path;    /* the run folder, or the one file */
    bool is_one_file;    /* it may also be a merged profile */
    size_t runs;         /* in the output folder that `path` was chosen from; else 0 */
    struct table *files; /* sorted by rank */
};

/* Takes a file, a run folder, or an output folder's newest run. Returns 0 or an instr_error. */
int run_files_find(const char *path, struct run_files *run);
void run_files_clear(struct run_files *run);

/* Calls `visit` with the path of each file in a folder and in the folders below it, down to a run's
 * numbered folders. */
void folder_walk(const char *folder, void (*visit)(const char *path, void *user), void *user);

bool path_has_suffix(const char *path, const char *suffix);
const char *path_base_name(const char *path);

/* Pooled. */
const char *path_folder(const char *path);

/* The rank that a file's name gives, or RUN_FILE_UNNUMBERED. */
int64_t path_rank(const char *path);

/* A journal's rank file, and a rank file's journal. Pooled. */
const char *path_twin(const char *path);

#endif
