#include "base/error.h"
#include "journal/format.h"
#include "store/leftovers.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/private.h"
#include "version.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *volatile unfinished;

static hid_t access_properties(void)
{
    static hid_t properties = H5I_INVALID_HID;
    if (properties >= 0)
        return properties;
    /* HDF5's exit handler crashes on a file that could not be closed, as on a full disk. */
    H5dont_atexit();
    /* Locks fail on many cluster file systems, and a file has its name only once it is whole. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5PLset_loading_state(0);
    properties = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(properties, false, true);
    /* The oldest format in which all the metadata has checksums. */
    H5Pset_libver_bounds(properties, H5F_LIBVER_V110, H5F_LIBVER_V110);
    return properties;
}

int store_fail_writing(const store *self)
{
    const char *reason = errno ? strerror(errno) : "HDF5 refused the data";
    if (self->path)
        return instr_fail(INSTR_ESYSTEM, "cannot write %s: %s", self->path, reason);
    return instr_fail(INSTR_ESYSTEM,
                      "cannot write a temporary file: %s; set TMPDIR to a folder with room",
                      reason);
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *reason)
{
    if (depth == 0 && error->desc)
        *(const char **)reason = string_keep(error->desc);
    return 0;
}

static const char *library_reason(void)
{
    const char *reason = "unknown error";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &reason);
    return reason;
}

int store_fail_reading(const char *what)
{
    return instr_fail(INSTR_EFORMAT, "it is damaged: %s cannot be read (%s)", what,
                      library_reason());
}

/* Exclusive creation never follows a link, and a fresh name keeps two writers apart. */
static const char *name_beside(const char *path)
{
    return unfinished = leftover_name_for(path);
}

static int create_beside(store *self, const char *path)
{
    const char *name = name_beside(path);
    hid_t access = access_properties();
    errno = 0;
    self->file = H5Fcreate(name, H5F_ACC_EXCL, H5P_DEFAULT, access);
    if (self->file >= 0 || errno != EEXIST)
        self->temporary = name;
    return self->file < 0 ? store_fail_writing(self) : 0;
}

/* Private from the start, and nameless as soon as it is open. */
static int create_scratch_in(store *self, const char *folder)
{
    if (!folder || !*folder)
        return INSTR_EINVAL;
    mode_t mask = umask(077);
    int status = create_beside(self, memory_format("%s/instr-profile", folder));
    umask(mask);
    store_make_scratch(self);
    return status;
}

static int create_scratch(store *self)
{
    if (create_scratch_in(self, getenv("TMPDIR")) == 0 || create_scratch_in(self, "/tmp") == 0)
        return 0;
    hid_t in_memory = H5Pcopy(access_properties());
    H5Pset_fapl_core(in_memory, 1 << 20, false);
    self->file = H5Fcreate(memory_format("/dev/null/%p", (void *)self), H5F_ACC_TRUNC, H5P_DEFAULT,
                           in_memory);
    H5Pclose(in_memory);
    return self->file < 0 ? store_fail_writing(self) : 0;
}

static int hand_over(store *self, int status, store **result)
{
    if (status < 0)
        store_close(self);
    *result = status < 0 ? NULL : self;
    return status;
}

/* With stderr closed, the file would get its number, and warnings would land in it. */
static void occupy_standard_descriptors(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDONLY)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    if (descriptor >= 0)
        close(descriptor);
}

int store_create(const char *path, const char *format, store **created)
{
    store *self = memory_array(1, sizeof *self);
    occupy_standard_descriptors();
    self->format = string_keep(format);
    self->path = path ? string_keep(path) : NULL;
    int status = path ? create_beside(self, path) : create_scratch(self);
    if (status == 0)
        status = store_put_text(self, "format", format);
    if (status == 0)
        status = store_put_integer(self, "format_version", STORE_VERSION);
    if (status == 0)
        status = store_put_text(self, "written_by", "instr " INSTR_PACKAGE_VERSION);
    return hand_over(self, status, created);
}

void store_avoid_sync(store *self)
{
    self->avoids_sync = true;
}

static bool sync_path(const store *self, const char *path, int flags)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | flags);
    if (descriptor < 0)
        return errno == EACCES; /* under a umask that denies even the owner */
    bool synced = (self->avoids_sync ? sync_file_range(descriptor, 0, 0, INSTR_WRITE_OUT)
                                     : fsync(descriptor)) == 0 ||
                  errno == EINVAL || errno == ENOSYS;
    return close(descriptor) == 0 && synced;
}

int store_commit(store *self)
{
    errno = 0;
    bool done = (self->file < 0 || H5Fclose(self->file) >= 0) &&
                sync_path(self, self->temporary, O_NOFOLLOW) &&
                rename(self->temporary, self->path) == 0;
    int status = done ? 0 : store_fail_writing(self);
    self->file = H5I_INVALID_HID;
    if (done) {
        /* The new name must be on disk before the caller removes the source. */
        sync_path(self, path_folder(self->path), O_DIRECTORY);
        self->temporary = NULL;
    }
    store_close(self);
    return status;
}

int store_copy(const char *source, const char *path)
{
    store *self = memory_array(1, sizeof *self);
    *self = (store){H5I_INVALID_HID, .path = path, .temporary = name_beside(path)};
    int from = open(source, O_RDONLY | O_CLOEXEC);
    int to = from < 0 ? -1 : open(self->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t count = to < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(to, from, NULL, 1 << 30);
    int status = (to >= 0 && close(to) != 0) || count < 0 ? store_fail_writing(self) : 0;
    if (from >= 0)
        close(from);
    if (status == 0)
        return store_commit(self);
    store_close(self);
    return status;
}

static int explain_unopened(const char *path)
{
    const char *reason = library_reason();
    if (access(path, R_OK) != 0)
        return instr_fail(INSTR_ESYSTEM, "%s", strerror(errno));
    if (strstr(reason, "signature"))
        return instr_fail(INSTR_EFORMAT, "it is not one of instr's files (not HDF5)");
    if (strstr(reason, "truncated"))
        return instr_fail(INSTR_EFORMAT, "it is cut short; copy it again");
    return instr_fail(INSTR_EFORMAT, "it is damaged (%s)", reason);
}

static int open_checked(store *self, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return instr_fail(INSTR_ESYSTEM, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return instr_fail(INSTR_EFORMAT, "it is not an ordinary file");
    if (status.st_size == 0)
        return instr_fail(INSTR_EFORMAT, "it is empty");
    self->size = status.st_size;
    self->file = H5Fopen(path, H5F_ACC_RDONLY, access_properties());
    if (self->file < 0)
        return explain_unopened(path);

    int64_t version = 0;
    htri_t is_marked = H5Aexists(self->file, "format");
    if (is_marked < 0)
        return store_fail_reading("its header");
    if (!is_marked || store_get_text(self, "format", &self->format) < 0 ||
        (strcmp(self->format, STORE_RANK_FILE) != 0 && strcmp(self->format, STORE_PROFILE) != 0))
        return instr_fail(INSTR_EFORMAT, "it is HDF5, but not one of instr's files");
    if (store_get_integer(self, "format_version", &version) < 0)
        return INSTR_EFORMAT;
    if (version > STORE_VERSION)
        return instr_fail(
            INSTR_EFORMAT,
            "it has the newer format %lld, and this instr reads up to %d; use a newer "
            "instr",
            (long long)version, STORE_VERSION);
    return 0;
}

int store_open(const char *path, store **opened)
{
    store *self = memory_array(1, sizeof *self);
    self->file = H5I_INVALID_HID;
    return hand_over(self, open_checked(self, path), opened);
}

const char *store_format(const store *self)
{
    return self->format;
}

bool store_is_profile(const char *path)
{
    store *file;
    bool is_profile = store_open(path, &file) == 0 && strcmp(file->format, STORE_PROFILE) == 0;
    store_close(file);
    return is_profile;
}

static void remove_and_die(int signal_number)
{
    if (unfinished)
        unlink(unfinished);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void store_remove_unfinished_on_signals(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof ending / sizeof *ending; i++)
        if (signal(ending[i], remove_and_die) == SIG_IGN)
            signal(ending[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void store_make_scratch(store *self)
{
    if (self->temporary)
        unlink(self->temporary);
    self->temporary = NULL;
}

const char *store_temporary_name(const store *self)
{
    return self->temporary;
}

void store_close(store *self)
{
    if (!self)
        return;
    int saved_errno = errno;
    if (self->file >= 0)
        H5Fclose(self->file);
    if (self->temporary)
        unlink(self->temporary);
    free(self);
    errno = saved_errno;
}

static int put_scalar(store *self, const char *name, hid_t stored, hid_t given, const void *value)
{
    errno = 0;
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(self->file, name, stored, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, given, value) >= 0;
    written &= H5Aclose(attribute) >= 0;
    H5Sclose(space);
    return written ? 0 : store_fail_writing(self);
}

int store_put_integer(store *self, const char *name, int64_t value)
{
    return put_scalar(self, name, H5T_STD_I64LE, H5T_NATIVE_INT64, &value);
}

int store_put_text(store *self, const char *name, const char *text)
{
    hid_t type = compound_text_type(strnlen(text, LAYOUT_MAX_STRING - 1) + 1);
    int status = put_scalar(self, name, type, type, text);
    H5Tclose(type);
    return status;
}

static bool read_text(hid_t attribute, hid_t type, const char **pooled)
{
    size_t size = H5Tget_size(type);
    if (H5Tis_variable_str(type) != 0 || size > LAYOUT_MAX_STRING)
        return false;
    char *text = memory_array(size + 1, 1);
    bool read = H5Aread(attribute, type, text) >= 0;
    *pooled = string_keep(text);
    free(text);
    return read;
}

static int get_scalar(store *self, const char *name, H5T_class_t class, void *value)
{
    hid_t attribute = H5Aopen(self->file, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    bool read = H5Sget_simple_extent_npoints(space) == 1 && H5Tget_class(type) == class &&
                (class == H5T_STRING ? read_text(attribute, type, value)
                                     : H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return read ? 0
                : instr_fail(INSTR_EFORMAT, "it is damaged: its attribute %s cannot be read", name);
}

int store_get_integer(store *self, const char *name, int64_t *value)
{
    return get_scalar(self, name, H5T_INTEGER, value);
}

int store_get_text(store *self, const char *name, const char **pooled)
{
    return get_scalar(self, name, H5T_STRING, pooled);
}

struct listing {
    const char *group; /* NULL while among the groups */
    const char **names;
    size_t count, capacity;
};

static void listing_add(struct listing *listing, const char *name)
{
    listing->names = memory_reserve(listing->names, &listing->capacity, listing->count + 1,
                                    sizeof *listing->names);
    listing->names[listing->count++] = name;
}

static herr_t list_link(hid_t parent, const char *name, const H5L_info_t *link, void *user)
{
    struct listing *listing = user;
    if (link->type != H5L_TYPE_HARD)
        return 0;
    if (listing->group) {
        listing_add(listing, memory_format("%s/%s", listing->group, name));
        return 0;
    }
    hid_t object = H5Oopen(parent, name, H5P_DEFAULT);
    herr_t status = object < 0 ? -1 : 0;
    listing->group = name;
    if (object >= 0 && H5Iget_type(object) == H5I_GROUP)
        status = H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, NULL, list_link, listing);
    listing->group = NULL;
    H5Oclose(object);
    return status;
}

int store_list(store *self, const char *prefix, const char ***names)
{
    struct listing listing = {0};
    herr_t status = H5Literate_by_name(self->file, memory_format("/%s", prefix), H5_INDEX_NAME,
                                       H5_ITER_INC, NULL, list_link, &listing, H5P_DEFAULT);
    listing_add(&listing, NULL);
    *names = listing.names;
    return status < 0 ? instr_fail(INSTR_EFORMAT, "it is damaged: its tables cannot be listed") : 0;
}
