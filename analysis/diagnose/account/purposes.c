#include "diagnose/account/purposes.h"

#include "diagnose/libraries.h"
#include "store/memory.h"
#include "store/strings.h"
#include "symbols/runtimes.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Patterns for a name without its leading underscores. The first line that matches counts. */
static const struct {
    enum purpose purpose;
    const char *patterns;
} named[] = {
    {PURPOSE_SYNC, "fsync fdatasync sync syncfs sync_file_range msync H5Fflush nc_sync"},
    {PURPOSE_METADATA, "open open64* open_nocancel openat* creat creat64 close close_nocancel "
                       "stat stat64 lstat* fstat* statx access faccessat unlink* rename* mkdir* "
                       "readdir* getdents* opendir ftruncate* fopen* IO_new_fopen gfortran_st_open "
                       "gfortran_st_inquire H5Fopen H5Fcreate nc_open nc_create"},
    {PURPOSE_TRANSFER, "read read_* readv pread* write write_* writev pwrite* lseek* sendfile* "
                       "copy_file_range fread* fwrite* fgets* fputs* getline getdelim fflush* "
                       "fclose fseek* IO_fread IO_fwrite IO_fgets IO_fputs IO_fflush IO_new_fclose "
                       "gfortran_st_close std::basic_filebuf* H5Dwrite H5Dread H5Fclose nc_put_* "
                       "nc_get_* nc_close"},
    {PURPOSE_FORMATTING,
     "printf printf_chk fprintf* vfprintf* fscanf *_fscanf vfscanf* gfortran_st_write* "
     "gfortran_st_read* gfortran_transfer_* for_write_* for_read_* "
     "std::ostream* std::istream* std::basic_ostream* std::basic_istream*"},
    {PURPOSE_MAPPING, "mmap* munmap mremap madvise brk sbrk"},
    {PURPOSE_WORK,
     "mem* str* malloc calloc realloc free cfree posix_memalign aligned_alloc qsort*"},
};

static bool matches(const char *name, const char *patterns)
{
    char pattern[32];
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

/* The C library has aliases such as __GI___libc_write, and a debug file may give any of them. */
static const char *plain_name(const char *name)
{
    for (;;) {
        name += strspn(name, "_");
        if (!string_starts_with_any(name, (const char *const[]){"GI_", "libc_", NULL}))
            return name;
        name = strchr(name, '_');
    }
}

static enum purpose purpose_of(const struct profile_code *code,
                               const struct profile_function *function)
{
    static const char *const foreign[] = {MARKER_OWN, MARKER_IDLE, MARKER_LOCK, NULL};
    static const char *const system[] = {"libc.", "libc-", "libpthread", "ld-", "[vdso]", NULL};
    const char *library = code->modules[function->module].name;
    if (function->kind == PROFILE_MARKER)
        return string_starts_with_any(function->name, foreign) ? PURPOSE_FOREIGN : PURPOSE_WORK;
    if (function->kind == PROFILE_MPI || library_is_mpi(library) || library_is_openmp(library))
        return PURPOSE_FOREIGN;
    if (function->kind != PROFILE_NAMED || is_users(code, function))
        return PURPOSE_WORK;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if (matches(plain_name(function->name), named[i].patterns))
            return named[i].purpose;
    return string_starts_with_any(library, system) ? PURPOSE_SYSTEM : PURPOSE_WORK;
}

/* `is_in_library` tells whether the caller is in the same library as the callee. */
static enum purpose purpose_below(enum purpose caller, enum purpose callee, bool is_in_library)
{
    if (caller == PURPOSE_FOREIGN || callee == PURPOSE_FOREIGN)
        return PURPOSE_FOREIGN;
    if (is_file_access(caller))
        return is_file_access(callee) && callee != PURPOSE_FORMATTING ? callee : caller;
    /* The insides of malloc fault as it does, and those of snprintf write no file. */
    bool is_inside =
        callee == PURPOSE_SYSTEM || callee == PURPOSE_WORK || callee == PURPOSE_FORMATTING;
    if (is_in_library && callee == PURPOSE_MAPPING && caller != PURPOSE_MAPPING)
        return PURPOSE_HEAP;
    return is_in_library && is_inside ? caller : callee;
}

struct known {
    enum purpose purpose;
    bool is_users, is_library;
};

/* GNU Fortran's WRITE and READ jump to functions that have no names in a stripped library. They are
 * known by what they call. */
static void mark_fortran_formatting(const struct profile_code *code, struct known *functions)
{
    static const char *const converters = "*snprintf* *strtod* *uselocale write read";
    for (size_t i = 1; i < code->node_count; i++) {
        for (uint32_t at = code->nodes[i].parent; at; at = code->nodes[at].parent) {
            const struct profile_function *caller = &code->functions[code->nodes[at].function];
            if (strncmp(code->modules[caller->module].name, "libgfortran", strlen("libgfortran")) !=
                    0 ||
                !matches(plain_name(code->functions[code->nodes[i].function].name), converters))
                break;
            if (caller->kind == PROFILE_UNNAMED)
                functions[code->nodes[at].function].purpose = PURPOSE_FORMATTING;
        }
    }
}

struct stack_purpose *purposes_of_stacks(const struct profile_code *code)
{
    struct known *functions = memory_array(code->function_count, sizeof *functions);
    for (size_t i = 1; i < code->function_count; i++) {
        const struct profile_function *function = &code->functions[i];
        functions[i] = (struct known){purpose_of(code, function), is_users(code, function),
                                      function->kind == PROFILE_MARKER ||
                                          library_is_common(code->modules[function->module].name)};
    }
    mark_fortran_formatting(code, functions);
    struct stack_purpose *stacks = memory_array(code->stack_count, sizeof *stacks);
    for (size_t i = 1; i < code->stack_count; i++) {
        const struct profile_stack *parent = &code->stacks[code->stacks[i].parent];
        const struct profile_location *location = &code->locations[code->stacks[i].location];
        uint32_t module = code->locations[parent->location].module;
        struct stack_purpose own = stacks[code->stacks[i].parent];
        for (size_t at = location->frame_count; at--; module = location->module) {
            struct known callee = functions[location->frames[at].function];
            /* The program's code begins anew below a runtime, as in a parallel region. */
            own.purpose =
                callee.is_users || (!callee.is_library && !is_file_access(own.purpose))
                    ? callee.purpose
                    : purpose_below(own.purpose, callee.purpose, module == location->module);
            own.caller = callee.is_users ? &location->frames[at] : own.caller;
        }
        stacks[i] = own;
    }
    free(functions);
    return stacks;
}
