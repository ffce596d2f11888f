#include "files.h"

#include "generated.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct instr_mpi_io_observer *observer;

static void observe(const struct instr_mpi_io_observer *given)
{
    __atomic_store_n(&observer, given, __ATOMIC_RELEASE);
}

const struct instr_mpi_io_service instr_mpi_io_service = {observe};

/* Links are not followed: every rank would ask the file system about every folder. */
static int64_t name_file(const invocation *call)
{
    const char *name = pointer_argument(call, ROLE_PATH);
    /* Fortran passes the length last, and pads with blanks. */
    size_t length =
        is_fortran(call) ? (uint32_t)call->arguments[call->entry->arity - 1] : strlen(name);
    for (; is_fortran(call) && length && *name == ' '; length--)
        name++;
    while (is_fortran(call) && length && name[length - 1] == ' ')
        length--;
    for (; length > 2 && name[0] == '.' && name[1] == '/'; length -= 2)
        name += 2;
    char path[1024];
    size_t used = 0;
    /* A colon follows the name of a file system, as in "lustre:/scratch/a". */
    if (length && *name != '/' && !memchr(name, ':', length) && getcwd(path, sizeof path - 1)) {
        used = strlen(path);
        if (path[used - 1] != '/')
            path[used++] = '/';
    }
    length = length < sizeof path - 1 - used ? length : sizeof path - 1 - used;
    memcpy(path + used, name, length);
    path[used + length] = '\0';
    return observer->file_named(path);
}

static int64_t file_of(const invocation *call, int error)
{
    if (!has(call, ROLE_PATH))
        return call->comm ? LOAD(call->comm->file) : 0;
    if (error != MPI_SUCCESS)
        return observer->file_named(NULL);
    int64_t file = name_file(call);
    const struct instr_mpi_slot *opened =
        has(call, ROLE_MADE) ? instr_mpi_slot_find(handle_key(
                                   HANDLE_FILE, handle_at(call, ROLE_MADE, HANDLE_FILE, 0)))
                             : NULL;
    if (opened)
        STORE(LOAD(opened->comm)->file, file);
    return file;
}

static int64_t bytes_read(const invocation *call, int error)
{
    bool is_posted = call->entry->family == FAMILY_READ && has(call, ROLE_REQUEST);
    return is_posted && error == MPI_SUCCESS ? bytes_argument(call, ROLE_IN_COUNT, ROLE_IN_TYPE)
                                             : call->received;
}

void instr_mpi_file_called(const invocation *call, int error)
{
    if (!__atomic_load_n(&observer, __ATOMIC_ACQUIRE))
        return;
    struct instr_layer_thread *thread = call->thread;
    int saved_errno = errno;
    STORE(thread->in_own_code, true);
    int64_t file = file_of(call, error);
    if (call->is_recorded)
        observer->record(&thread->info,
                         &(struct instr_io_call){instr_mpi_function_names[call->entry->function],
                                                 call->site, file, call->end - call->start,
                                                 bytes_read(call, error), call->sent});
    STORE(thread->in_own_code, false);
    errno = saved_errno;
}
