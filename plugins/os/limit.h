/* The memory limit that the rank would meet first, its node's or a cgroup's, and the processes that
 * were killed for it. */
#ifndef INSTR_PLUGINS_OS_LIMIT_H
#define INSTR_PLUGINS_OS_LIMIT_H

#include <instr/plugin.h>

void instr_os_limit_start(const instr_host *host);

/* From `read_files`, with the rank's resident bytes. */
void instr_os_limit_read(int64_t resident);

#endif
