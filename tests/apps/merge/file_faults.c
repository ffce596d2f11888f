/* Preloaded into `instr` to make its file operations go wrong, as the environment says:
 *   FAULT_KILL_AT=N   SIGKILL (or FAULT_SIGNAL) just before the Nth operation that changes a file
 *   FAULT_FLOCK=N     flock fails with that errno
 *   FAULT_CRASH=NAME  reading a file with that in its name crashes
 *   FAULT_VANISH=PATH reading that file removes it, as another `instr seal` would
 *   FAULT_STALL=NAME  starting to read it takes a third of a second */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int setting(const char *name, int otherwise)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

static void before_change(void)
{
    static int count;
    if (++count == setting("FAULT_KILL_AT", 0))
        raise(setting("FAULT_SIGNAL", SIGKILL));
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    before_change();
    return REAL(pwrite)(descriptor, bytes, size, offset);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    return pwrite(descriptor, bytes, size, offset);
}

int fsync(int descriptor)
{
    before_change();
    return REAL(fsync)(descriptor);
}

int rename(const char *from, const char *to)
{
    before_change();
    return REAL(rename)(from, to);
}

int unlink(const char *path)
{
    if (!strstr(path, "instr-spool"))
        before_change();
    return REAL(unlink)(path);
}

int flock(int descriptor, int operation)
{
    errno = setting("FAULT_FLOCK", 0);
    return errno ? -1 : REAL(flock)(descriptor, operation);
}

static int is_named_by(const char *variable, int descriptor)
{
    char link[64], path[4096] = "";
    const char *name = getenv(variable);
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return name && readlink(link, path, sizeof path - 1) > 0 && strstr(path, name);
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    if (is_named_by("FAULT_CRASH", descriptor))
        raise(SIGSEGV);
    if (is_named_by("FAULT_VANISH", descriptor))
        REAL(unlink)(getenv("FAULT_VANISH"));
    if (offset == 0 && size <= 8 && is_named_by("FAULT_STALL", descriptor))
        usleep(330000);
    return REAL(pread)(descriptor, bytes, size, offset);
}

ssize_t pread64(int descriptor, void *bytes, size_t size, off64_t offset)
{
    return pread(descriptor, bytes, size, offset);
}
