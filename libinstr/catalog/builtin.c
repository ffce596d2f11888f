#include "catalog/builtin.h"

/* The order is counters, sampler, mpi, trace, waits, os, python: each may use the services of those
 * before it. */

extern const instr_plugin instr_plugin_counters;
extern const instr_plugin instr_plugin_sampler;
extern const instr_plugin instr_plugin_mpi;
extern const instr_plugin instr_plugin_trace;
extern const instr_plugin instr_plugin_waits;
extern const instr_plugin instr_plugin_os;
extern const instr_plugin instr_plugin_python;

const instr_plugin *const instr_builtin_plugins[] = {
    &instr_plugin_counters, &instr_plugin_sampler, &instr_plugin_mpi,    &instr_plugin_trace,
    &instr_plugin_waits,    &instr_plugin_os,      &instr_plugin_python, NULL,
};
