#include "base/error.h"
#include "store/chunk.h"
#include "store/memory.h"
#include "store/private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Deflate shrinks nothing by more than this. */
enum { MAX_RATIO = 1032, MAX_CHUNK_BYTES = 64 << 20, READ_BYTES = 4 << 20 };

/* Room is made for so many rows before any has been seen. */
enum { ROWS_ON_TRUST = 16384 };

struct dataset {
    const store *file;
    hid_t id, type, space;
    struct table *schema;
    struct layout layout;
    uint8_t *chunk; /* the one last read, shuffled */
    size_t chunk_start;
};

static dataset *dataset_allocate(const store *file)
{
    dataset *self = memory_array(1, sizeof *self);
    self->file = file;
    self->id = self->type = self->space = H5I_INVALID_HID;
    return self;
}

int dataset_close(dataset *self)
{
    if (!self)
        return 0;
    H5Sclose(self->space);
    H5Tclose(self->type);
    int status = self->id >= 0 && H5Dclose(self->id) < 0 ? store_fail_writing(self->file) : 0;
    table_destroy(self->schema);
    layout_clear(&self->layout);
    free(self->chunk);
    free(self);
    return status;
}

static hid_t creation_properties(const struct layout *layout)
{
    hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(properties, false);
    H5Pset_chunk(properties, 1, &(hsize_t){layout->chunk_rows});
    H5Pset_shuffle(properties);
    H5Pset_deflate(properties, 1);
    H5Pset_fletcher32(properties);
    return properties;
}

int dataset_create(store *file, const char *prefix, const struct table *schema,
                   const struct layout *layout, dataset **created)
{
    dataset *self = dataset_allocate(file);
    hid_t links = H5Pcreate(H5P_LINK_CREATE), properties = creation_properties(layout);
    H5Pset_create_intermediate_group(links, true);
    errno = 0;
    self->type = compound_create(schema, layout);
    /* An empty table has chunks only if it may grow, and without them h5repack's filters fail. */
    hsize_t rows = layout->row_count, most = rows ? rows : H5S_UNLIMITED;
    self->space = H5Screate_simple(1, &rows, &most);
    self->id = H5Dcreate2(file->file, memory_format("/%s%s", prefix, schema->name), self->type,
                          self->space, links, properties, H5P_DEFAULT);
    int status =
        self->id >= 0 && schema_write(self->id, schema) ? 0 : store_fail_writing(self->file);
    H5Pclose(properties);
    H5Pclose(links);
    if (status < 0)
        dataset_close(self);
    *created = status < 0 ? NULL : self;
    return status;
}

int dataset_write_chunk(dataset *self, size_t first_row, const uint8_t *bytes, size_t size)
{
    errno = 0;
    if (H5Dwrite_chunk(self->id, H5P_DEFAULT, 0, &(hsize_t){first_row}, size, bytes) < 0)
        return store_fail_writing(self->file);
    return 0;
}

int store_write(store *self, const char *prefix, const struct table *table)
{
    struct layout layout = layout_of(table);
    dataset *set;
    int status = dataset_create(self, prefix, table, &layout, &set);
    for (size_t first = 0; status == 0 && first < table->row_count; first += layout.chunk_rows) {
        size_t left = table->row_count - first, size;
        uint8_t *chunk = chunk_compress(&layout, table, first,
                                        left < layout.chunk_rows ? left : layout.chunk_rows, &size);
        status = dataset_write_chunk(set, first, chunk, size);
        free(chunk);
    }
    layout_clear(&layout);
    int closed = dataset_close(set);
    return status < 0 ? status : closed;
}

static bool has_own_filters(hid_t properties, size_t row_size)
{
    static const H5Z_filter_t own[] = {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE,
                                       H5Z_FILTER_FLETCHER32};
    enum { COUNT = sizeof own / sizeof *own };
    bool same = H5Pget_nfilters(properties) == COUNT;
    for (unsigned i = 0, value = 0; same && i < COUNT; i++)
        same = H5Pget_filter2(properties, i, NULL, &(size_t){1}, &value, 0, NULL, NULL) == own[i] &&
               (own[i] != H5Z_FILTER_SHUFFLE || value == row_size);
    return same;
}

/* Sets chunk_rows if the chunks are as instr writes them, and not as h5repack may leave them.
 * Refuses rows that were never stored, which would read as zeros, and those kept in other files. */
static bool check_storage(dataset *self)
{
    struct layout *layout = &self->layout;
    hid_t properties = H5Dget_create_plist(self->id);
    H5D_layout_t kind = H5Pget_layout(properties);
    hsize_t chunk_rows = 1, stored = H5Dget_storage_size(self->id);
    bool is_local = kind != H5D_VIRTUAL && H5Pget_external_count(properties) == 0 &&
                    (kind != H5D_CHUNKED || H5Pget_chunk(properties, 1, &chunk_rows) == 1);
    if (kind == H5D_CHUNKED && has_own_filters(properties, layout->row_size))
        layout->chunk_rows = chunk_rows;
    H5Pclose(properties);
    return is_local && (stored <= self->file->size || !self->file->size) &&
           chunk_rows <= MAX_CHUNK_BYTES / layout->row_size &&
           layout->row_count <= stored * MAX_RATIO / layout->row_size;
}

static int describe(dataset *self, const char *path)
{
    self->type = H5Dget_type(self->id);
    self->space = H5Dget_space(self->id);
    hsize_t rows;
    if (H5Sget_simple_extent_ndims(self->space) != 1 ||
        H5Sget_simple_extent_dims(self->space, &rows, NULL) < 0 ||
        !compound_parse(self->type, self->schema, &self->layout) ||
        !schema_read(self->id, self->schema))
        return instr_fail(INSTR_EFORMAT, "it is damaged: %s is not laid out as a table", path);
    self->layout.row_count = rows;
    if (rows && !check_storage(self))
        return instr_fail(INSTR_EFORMAT, "it is damaged: %s claims %llu rows that it does not hold",
                          path, (unsigned long long)rows);
    return 0;
}

/* Tells an absent table from one whose groups are damaged. */
static bool is_absent(hid_t file, const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        htri_t exists = H5Lexists(file, string_text(string_id_of(path, end - path)), H5P_DEFAULT);
        if (exists <= 0)
            return exists == 0;
    }
    return false;
}

int dataset_open(store *file, const char *prefix, const char *name, dataset **opened)
{
    const char *path = memory_format("/%s%s", prefix, name);
    dataset *self = dataset_allocate(file);
    self->schema = table_create(name, "", NULL, 0);
    self->id = H5Dopen2(file->file, path, H5P_DEFAULT);
    int status = self->id < 0 ? store_fail_reading(path) : describe(self, path);
    if (self->id < 0 && is_absent(file->file, path))
        status = instr_fail(INSTR_EUNKNOWN, "it has no table %s", path);
    if (status < 0)
        dataset_close(self);
    *opened = status < 0 ? NULL : self;
    return status;
}

const struct table *dataset_schema(const dataset *self)
{
    return self->schema;
}

size_t dataset_row_count(const dataset *self)
{
    return self->layout.row_count;
}

/* The file's own type is the memory type, so HDF5 converts nothing. */
static int read_by_library(dataset *self, size_t first, size_t *count, struct table *table)
{
    hsize_t rows = READ_BYTES / self->layout.row_size + 1;
    *count = rows = *count < rows ? *count : rows;
    uint8_t *bytes = memory_array(rows, self->layout.row_size);
    hid_t memory = H5Screate_simple(1, &rows, NULL);
    H5Sselect_hyperslab(self->space, H5S_SELECT_SET, &(hsize_t){first}, NULL, &rows, NULL);
    int status = H5Dread(self->id, self->type, memory, self->space, H5P_DEFAULT, bytes) < 0
                     ? store_fail_reading(self->schema->name)
                     : 0;
    if (status == 0)
        layout_decode(&self->layout, bytes, rows, table);
    H5Sclose(memory);
    free(bytes);
    return status;
}

static herr_t read_stored(hid_t id, hsize_t start, uint32_t *skipped_filters, void *stored,
                          size_t size)
{
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(id, H5P_DEFAULT, &start, skipped_filters, stored, &size);
#else
    (void)size;
    return H5Dread_chunk(id, H5P_DEFAULT, &start, skipped_filters, stored);
#endif
}

static int load_chunk(dataset *self, hsize_t start)
{
    size_t plain_size = self->layout.chunk_rows * self->layout.row_size;
    if (!self->chunk)
        self->chunk = memory_reserve(NULL, &(size_t){0}, plain_size, 1);
    self->chunk_start = SIZE_MAX;
    hsize_t size = 0;
    uint32_t skipped_filters = 0;
    if (H5Dget_chunk_storage_size(self->id, &start, &size) < 0)
        return store_fail_reading(self->schema->name);
    uint8_t *stored =
        size <= 2 * plain_size + 1024 ? memory_reserve(NULL, &(size_t){0}, size, 1) : NULL;
    if (stored && read_stored(self->id, start, &skipped_filters, stored, size) >= 0 &&
        !skipped_filters && chunk_expand(&self->layout, stored, size, self->chunk))
        self->chunk_start = start;
    free(stored);
    if (self->chunk_start != start)
        return instr_fail(INSTR_EFORMAT, "it is damaged: the rows of %s fail their checksum",
                          self->schema->name);
    return 0;
}

static int read_by_chunk(dataset *self, size_t first, size_t *count, struct table *table)
{
    size_t offset = first % self->layout.chunk_rows, left = self->layout.chunk_rows - offset;
    *count = *count < left ? *count : left;
    int status =
        self->chunk && self->chunk_start == first - offset ? 0 : load_chunk(self, first - offset);
    if (status == 0)
        layout_unshuffle(&self->layout, self->chunk, offset, *count, table);
    return status;
}

int dataset_read(dataset *self, size_t first_row, size_t count, struct table **rows)
{
    const struct layout *layout = &self->layout;
    *rows = NULL;
    if (first_row > layout->row_count || count > layout->row_count - first_row)
        return instr_fail(INSTR_EFORMAT, "it is damaged: %s is too short", self->schema->name);
    struct table *table = table_create_like(self->schema);
    table_add_rows(table, count < ROWS_ON_TRUST ? count : ROWS_ON_TRUST);
    table->row_count = 0;
    int status = 0;
    for (size_t done = 0, part; status == 0 && done < count; done += part) {
        part = count - done;
        status = (layout->chunk_rows ? read_by_chunk : read_by_library)(self, first_row + done,
                                                                        &part, table);
    }
    if (status < 0)
        table_destroy(table);
    else
        *rows = table;
    return status;
}

int store_read(store *self, const char *prefix, const char *name, struct table **table)
{
    dataset *set;
    *table = NULL;
    int status = dataset_open(self, prefix, name, &set);
    if (status == 0)
        status = dataset_read(set, 0, dataset_row_count(set), table);
    dataset_close(set);
    return status;
}
