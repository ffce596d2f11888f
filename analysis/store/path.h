/* The names of files, and the listing of folders. */
#ifndef INSTR_STORE_PATH_H
#define INSTR_STORE_PATH_H

#include <stdbool.h>
#include <stdint.h>

#define JOURNAL_SUFFIX ".journal"
#define SEALED_SUFFIX ".h5"

bool path_has_suffix(const char *path, const char *suffix);
const char *path_base_name(const char *path);

/* Pooled. */
const char *path_folder(const char *path);

/* The rank that a file's name gives, if any. */
#define RUN_FILE_UNNUMBERED INT64_MAX
int64_t path_rank(const char *path);

/* A journal's rank file, and a rank file's journal. Pooled. */
const char *path_twin(const char *path);

/* Calls `visit` with the pooled path of each entry that is not hidden. */
typedef void (*entry_visitor)(const char *path, bool is_folder, void *user);
void folder_list(const char *folder, entry_visitor visit, void *user);

/* The same for files only, in the folder and in those up to two levels below it. */
void folder_walk(const char *folder, void (*visit)(const char *path, void *user), void *user);

#endif
