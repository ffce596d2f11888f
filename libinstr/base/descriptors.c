#include "base/descriptors.h"

#include "base/raw_file.h"
#include "base/seccomp.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { UNSHARE_FIRST = 2 }; /* CLOSE_RANGE_UNSHARE */

static bool close_at_once(int first, int flags)
{
    return instr_seccomp_allows(INSTR_CLOSE_RANGE) &&
           syscall(SYS_close_range, first, UINT_MAX, flags) == 0;
}

static long table_size(void)
{
    char status[512] = "";
    int fd = instr_raw_open("/proc/thread-self/status", O_RDONLY);
    instr_raw_pread(fd, status, sizeof status - 1, 0);
    instr_raw_close(fd);
    const char *line = strstr(status, "\nFDSize:");
    return line ? strtol(line + strlen("\nFDSize:"), NULL, 10) : 65536;
}

void instr_descriptors_close_from(int first)
{
    if (close_at_once(first, 0))
        return;
    for (long fd = first, size = table_size(); fd < size; fd++)
        instr_raw_close((int)fd);
}

bool instr_descriptors_detach(int kept)
{
    if (close_at_once(kept, UNSHARE_FIRST))
        return true;
    if (!instr_seccomp_allows(INSTR_UNSHARE) || syscall(SYS_unshare, CLONE_FILES) != 0)
        return false;
    instr_descriptors_close_from(kept);
    return true;
}
