/* OpenMP events, which the preloaded layer gets from the runtime through OMPT. */
#ifndef INSTR_SERVICE_OPENMP_H
#define INSTR_SERVICE_OPENMP_H

#include <stdbool.h>
#include <stdint.h>

#define INSTR_OPENMP_SERVICE "instr.openmp.1"

/* Each runs on the thread concerned. A team is whatever team_began returned, and may be NULL. */
struct instr_openmp_observer {
    void *(*team_began)(uintptr_t return_address);
    void (*team_ended)(void *team);
    void (*wait_began)(void *team); /* at a barrier */
    void (*wait_ended)(void);
};

struct instr_openmp_service {
    /* There is one observer, so this displaces the openmp plugin. It must last as long as the
     * process. */
    void (*observe)(const struct instr_openmp_observer *observer);
    bool (*runtime_has_connected)(void);
};

#endif
