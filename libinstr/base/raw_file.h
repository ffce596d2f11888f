/* File calls that go straight to the kernel. A thread with a table of descriptors of its own must
 * use these: preloaded tools and file systems know descriptors by number alone, and would take its
 * descriptors for the program's. */
#ifndef INSTR_BASE_RAW_FILE_H
#define INSTR_BASE_RAW_FILE_H

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Headers before Linux 5.9 lack it. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

static inline int instr_raw_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
}

static inline int instr_raw_dup_from(int fd, int lowest)
{
    return (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
}

static inline void instr_raw_close(int fd)
{
    syscall(SYS_close, fd);
}

static inline int instr_raw_fstat(int fd, struct stat *status)
{
    return (int)syscall(SYS_fstat, fd, status);
}

static inline ssize_t instr_raw_pread(int fd, void *data, size_t size, off_t at)
{
    return syscall(SYS_pread64, fd, data, size, at);
}

static inline ssize_t instr_raw_pwrite(int fd, const void *data, size_t size, off_t at)
{
    return syscall(SYS_pwrite64, fd, data, size, at);
}

static inline int instr_raw_fdatasync(int fd)
{
    return (int)syscall(SYS_fdatasync, fd);
}

#endif
