/* The POSIX file calls, with their large-file and fortified twins. */
#include "interpose/io_calls.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/uio.h>

const char instr_io_posix_linked;

/* The mode is there only when the flags say so. */
#define OPENER(name, shown, parameters, arguments)                                                 \
    WATCHED(int, name, shown, (UNWRAP parameters, int mode), (UNWRAP arguments, mode), IO_OPENS,   \
            -1, result)                                                                            \
    EXPORTED(int, name, (UNWRAP parameters, ...))                                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;    \
        va_end(rest);                                                                              \
        return watch_##name(__builtin_return_address(0), UNWRAP arguments, mode);                  \
    }

#define TRANSFER(name, shown, effect, parameters, arguments)                                       \
    INTERPOSED(ssize_t, name, shown, (int fd, UNWRAP parameters), (fd, UNWRAP arguments), effect,  \
               fd, result)

/* clang-format off */
OPENER(open, "open", (const char *path, int flags), (path, flags))
OPENER(open64, "open", (const char *path, int flags), (path, flags))
OPENER(openat, "openat", (int folder, const char *path, int flags), (folder, path, flags))
OPENER(openat64, "openat", (int folder, const char *path, int flags), (folder, path, flags))
INTERPOSED(int, __open_2, "open", (const char *path, int flags), (path, flags), IO_OPENS, -1, result)
INTERPOSED(int, __open64_2, "open", (const char *path, int flags), (path, flags), IO_OPENS, -1, result)
INTERPOSED(int, __openat_2, "openat", (int folder, const char *path, int flags), (folder, path, flags), IO_OPENS, -1, result)
INTERPOSED(int, __openat64_2, "openat", (int folder, const char *path, int flags), (folder, path, flags), IO_OPENS, -1, result)
INTERPOSED(int, creat, "creat", (const char *path, mode_t mode), (path, mode), IO_OPENS, -1, result)
INTERPOSED(int, creat64, "creat", (const char *path, mode_t mode), (path, mode), IO_OPENS, -1, result)

INTERPOSED(int, close, "close", (int fd), (fd), IO_CLOSES, fd, 0)
INTERPOSED(int, dup2, "dup2", (int old, int fd), (old, fd), IO_CLOSES, fd, 0)
INTERPOSED(int, dup3, "dup3", (int old, int fd, int flags), (old, fd, flags), IO_CLOSES, fd, 0)
INTERPOSED(int, fsync, "fsync", (int fd), (fd), IO_OTHER, fd, 0)
INTERPOSED(int, fdatasync, "fdatasync", (int fd), (fd), IO_OTHER, fd, 0)

TRANSFER(read, "read", IO_READS, (void *data, size_t size), (data, size))
TRANSFER(__read_chk, "read", IO_READS, (void *data, size_t size, size_t room), (data, size, room))
TRANSFER(pread, "pread", IO_READS, (void *data, size_t size, off_t at), (data, size, at))
TRANSFER(pread64, "pread", IO_READS, (void *data, size_t size, off64_t at), (data, size, at))
TRANSFER(__pread_chk, "pread", IO_READS, (void *data, size_t size, off_t at, size_t room), (data, size, at, room))
TRANSFER(__pread64_chk, "pread", IO_READS, (void *data, size_t size, off64_t at, size_t room), (data, size, at, room))
TRANSFER(readv, "readv", IO_READS, (const struct iovec *parts, int count), (parts, count))
TRANSFER(preadv, "preadv", IO_READS, (const struct iovec *parts, int count, off_t at), (parts, count, at))
TRANSFER(preadv64, "preadv", IO_READS, (const struct iovec *parts, int count, off64_t at), (parts, count, at))
TRANSFER(write, "write", IO_WRITES, (const void *data, size_t size), (data, size))
TRANSFER(pwrite, "pwrite", IO_WRITES, (const void *data, size_t size, off_t at), (data, size, at))
TRANSFER(pwrite64, "pwrite", IO_WRITES, (const void *data, size_t size, off64_t at), (data, size, at))
TRANSFER(writev, "writev", IO_WRITES, (const struct iovec *parts, int count), (parts, count))
TRANSFER(pwritev, "pwritev", IO_WRITES, (const struct iovec *parts, int count, off_t at), (parts, count, at))
TRANSFER(pwritev64, "pwritev", IO_WRITES, (const struct iovec *parts, int count, off64_t at), (parts, count, at))
/* clang-format on */

/* Not counted, like opendir. But the descriptor may have come from open, and a pipe may get it. */
HIDDEN_FUNCTION(int, closedir, (DIR * folder))
EXPORTED(int, closedir, (DIR * folder))
{
    const struct instr_io_observer *observer =
        __atomic_load_n(&instr_io_observer, __ATOMIC_ACQUIRE);
    if (observer && folder)
        observer->forget(dirfd(folder));
    return next_closedir()(folder);
}
