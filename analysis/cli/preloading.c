#include "cli/preloading.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool find_program(const char *command, char path[PATH_MAX], struct stat *status)
{
    const char *folder = strchr(command, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin";
    for (;; folder++) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", command);
        if (is_program(path, status))
            return true;
        if (!*(folder += length))
            return false;
    }
}

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *entries =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

/* It names no loader, and is not the loader itself, which has a soname. */
static bool is_static(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool has_segments = false, has_loader = false;
    GElf_Phdr segment;
    for (int i = 0; !has_loader && gelf_getphdr(elf, i, &segment); i++) {
        has_segments = true;
        has_loader = segment.p_type == PT_INTERP ||
                     (segment.p_type == PT_DYNAMIC && has_soname(elf, &segment));
    }
    elf_end(elf);
    close(fd);
    return has_segments && !has_loader;
}

const char *cli_obstacle_to_preloading(const char *command)
{
    char path[PATH_MAX];
    struct stat status;
    if (!find_program(command, path, &status))
        return NULL;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return "it is set-user-ID or set-group-ID, so it ignores LD_PRELOAD; run a copy of it";
    if (is_static(path))
        return "it is linked statically, so it ignores LD_PRELOAD; unless it only starts the MPI "
               "program, link it dynamically, with a shared MPI library";
    return NULL;
}
