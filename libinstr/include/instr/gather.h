/* How the shipped plugins read the kernel's files at each flush. Not installed.
 *
 * A flush hook must not open a file: it runs at any moment of the program, which may be closing or
 * replacing descriptors, or counting on the lowest free number. */
#ifndef INSTR_GATHER_H
#define INSTR_GATHER_H

#include <instr/plugin.h>

#define INSTR_GATHER_SERVICE "instr.gather.1"

/* Like thread_flush and flush, and just before them, but on a thread that has descriptors of its
 * own. They read with common/read_file.h, use no other descriptor, and do not log. Either may be
 * NULL. */
struct instr_gatherer {
    void (*thread_gather)(const instr_thread *thread, void *state);
    void (*gather)(void);
};

struct instr_gather_service {
    void (*enlist)(const instr_host *host, struct instr_gatherer gatherer);
};

/* During `start`; returns what that may return. */
static inline int instr_gather_with(const instr_host *host, struct instr_gatherer gatherer)
{
    const struct instr_gather_service *service = host->service(INSTR_GATHER_SERVICE);
    if (!service)
        return host->fail(host, "it belongs to another release of instr; use this release's own");
    service->enlist(host, gatherer);
    return 0;
}

#endif
