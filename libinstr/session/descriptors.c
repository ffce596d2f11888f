#include "session/descriptors.h"

#include "base/raw_file.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Headers before Linux 5.9 lack both. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
enum { UNSHARE_FIRST = 2 };

static bool close_at_once(int flags)
{
    return syscall(SYS_close_range, 0, UINT_MAX, flags) == 0;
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

void instr_descriptors_close_all(void)
{
    if (close_at_once(0))
        return;
    for (long fd = 0, size = table_size(); fd < size; fd++)
        instr_raw_close((int)fd);
}

void instr_descriptors_detach(void)
{
    if (!close_at_once(UNSHARE_FIRST) && syscall(SYS_unshare, CLONE_FILES) == 0)
        instr_descriptors_close_all();
}
