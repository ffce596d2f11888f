/* What the files of the store share. */
#ifndef INSTR_STORE_PRIVATE_H
#define INSTR_STORE_PRIVATE_H

#include "store/store.h"

#include <hdf5.h>

struct store {
    hid_t file;
    const char *format;
    const char *path, *temporary; /* NULL unless there is a name to give, or to remove */
    uint64_t size;                /* of a file opened for reading; else 0 */
    bool avoids_sync;
};

/* Fail with the system's reason for a write, or HDF5's for a read. */
int store_fail_writing(const store *self);
int store_fail_reading(const char *what);

hid_t compound_text_type(size_t width);
hid_t compound_create(const struct table *schema, const struct layout *layout);

/* Adds a compound type's members to an empty table, as plain integers, reals and strings, and sets
 * the layout's widths. False for any type that compound_create could not have made. */
bool compound_parse(hid_t type, struct table *schema, struct layout *layout);

/* The attributes "table" and "columns". Reading completes what compound_parse began. */
bool schema_write(hid_t object, const struct table *schema);
bool schema_read(hid_t object, struct table *schema);

#endif
