/* Files of tables. Only this folder knows that they are HDF5.
 * Functions return 0 or a negative instr_error, with instr_last_error set. */
#ifndef INSTR_STORE_STORE_H
#define INSTR_STORE_STORE_H

#include "store/layout.h"

typedef struct store store;
typedef struct dataset dataset;

/* Raised only by a change that older readers would misread. */
#define STORE_VERSION 1
#define STORE_RANK_FILE "instr-rank"
#define STORE_PROFILE "instr-profile"

/* Starts a file of that format under a temporary name beside `path`. For a NULL path it is a
 * scratch file, which can be read back and is gone once closed. */
int store_create(const char *path, const char *format, store **created);

/* Has the commit only write the bytes out; see INSTR_MOST_RANKS_THAT_SYNC. */
void store_avoid_sync(store *self);

/* Closes, syncs and gives the file its name. Frees the store even on failure, leaving no file. */
int store_commit(store *self);

/* Copies a file's bytes, with the same care. */
int store_copy(const char *source, const char *path);

/* Opens one of instr's files for reading. The error's text does not name the file. */
int store_open(const char *path, store **opened);
const char *store_format(const store *self);
bool store_is_profile(const char *path);

/* Also discards a file that was created and not committed. */
void store_close(store *self);

/* From now on, a signal that ends the process first removes the file that is being written, and a
 * limit on file sizes makes a write fail. */
void store_remove_unfinished_on_signals(void);

/* Turns a file that was created under a name into a scratch file. */
void store_make_scratch(store *self);

/* NULL if there is none. */
const char *store_temporary_name(const store *self);

/* ---- Attributes of the file ---- */

int store_put_integer(store *self, const char *name, int64_t value);
int store_put_text(store *self, const char *name, const char *text);
int store_get_integer(store *self, const char *name, int64_t *value);
int store_get_text(store *self, const char *name, const char **pooled);

/* ---- Whole tables. A table lies at its name, after a `prefix` that is "" or such as "totals/". */

int store_write(store *self, const char *prefix, const struct table *table);

/* INSTR_EUNKNOWN if there is no such table. */
int store_read(store *self, const char *prefix, const char *name, struct table **table);

/* The pooled names ("mpi/sites") of the tables under a prefix, sorted and NULL-ended. The caller
 * frees the array. */
int store_list(store *self, const char *prefix, const char ***names);

/* ---- Tables too large to hold ---- */

int dataset_create(store *file, const char *prefix, const struct table *schema,
                   const struct layout *layout, dataset **created);

/* Stores what chunk_compress gave for the chunk that starts at `first_row`. */
int dataset_write_chunk(dataset *self, size_t first_row, const uint8_t *bytes, size_t size);

/* INSTR_EUNKNOWN if there is no such table. Refuses one larger than the file could hold. */
int dataset_open(store *file, const char *prefix, const char *name, dataset **opened);
const struct table *dataset_schema(const dataset *self);
size_t dataset_row_count(const dataset *self);
int dataset_read(dataset *self, size_t first_row, size_t count, struct table **rows);

int dataset_close(dataset *self);

#endif
