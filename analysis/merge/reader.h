/* Reads rank files in a child process under limits, so that a file that crashes or hangs HDF5 costs
 * only its own rank. */
#ifndef INSTR_MERGE_READER_H
#define INSTR_MERGE_READER_H

#include "merge/options.h"
#include "merge/paths.h"
#include "store/rank_file.h"

/* What makes a file part of the run, and how it is prepared. */
struct run_identity {
    const char *key;
    int64_t ranks;
    size_t file_count;
    bool is_one_file;
};

/* Gets a row of the list of files, and either its data or why there is none. Both are NULL for a
 * merged profile that merely lies in the folder. Returns false to stop. */
typedef bool (*reader_visitor)(const int64_t *file, const struct rank_data *data,
                               const char *reason, void *user);

struct reading {
    const struct table *files; /* as in struct run_files */
    struct run_identity run;   /* with a NULL key, any run's file will do, and has no tables */
    const struct profile_options *options;
    struct paths *paths;
    reader_visitor visit;
    void *user;
};

/* Returns 0, or an instr_error if no child could be started. */
int read_guarded(const struct reading *reading);

/* A rank's tables alone. */
void rank_tables_pack(const struct rank_data *data, struct packet *packet);
void rank_tables_unpack(struct rank_data *data, struct packet *packet);

#endif
