#include "builtin.h"

/* The order is counters, sampler, mpi, waits, os: each may use the services of those before it. */

const instr_plugin *const instr_builtin_plugins[] = {
    NULL,
};
