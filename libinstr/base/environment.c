#include "base/environment.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static char **frozen;

static bool is_ours(const char *entry)
{
    return strncmp(entry, "INSTR_", strlen("INSTR_")) == 0 ||
           strncmp(entry, "SYSFS_PATH=", strlen("SYSFS_PATH=")) == 0;
}

void instr_environment_freeze(void)
{
    char **entries = getauxval(AT_SECURE) ? NULL : environ;
    size_t count = 0, kept = 0;
    while (entries && entries[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (is_ours(entries[i]) && (copy[kept] = strdup(entries[i])))
            kept++;
    __atomic_store_n(&frozen, copy, __ATOMIC_RELEASE);
}

bool instr_environment_is_frozen(void)
{
    return __atomic_load_n(&frozen, __ATOMIC_RELAXED);
}

const char *instr_environment_get(const char *name)
{
    char **entry = __atomic_load_n(&frozen, __ATOMIC_ACQUIRE);
    if (!entry)
        return secure_getenv(name);
    for (size_t length = strlen(name); *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static char first_folder[PATH_MAX];

/* Its priority is for a static link, in which the program's constructors would come first. */
static __attribute__((constructor(101))) void note_first_folder(void)
{
    int saved_errno = errno;
    if (!getcwd(first_folder, sizeof first_folder))
        *first_folder = '\0';
    errno = saved_errno;
}

void instr_environment_path(const char *given, char *path, size_t size)
{
    if (*given == '/' || !*first_folder ||
        snprintf(path, size, "%s/%s", first_folder, given) >= (int)size)
        snprintf(path, size, "%s", given);
}
