/* Pins a rank and records where it runs. */
#ifndef INSTR_TOPOLOGY_PLACEMENT_H
#define INSTR_TOPOLOGY_PLACEMENT_H

#include <instr/plugin.h>

enum instr_pin {
    INSTR_PIN_AUTO,
    INSTR_PIN_OFF,
    INSTR_PIN_CORE,
    INSTR_PIN_L3,
    INSTR_PIN_NUMA,
    INSTR_PIN_PACKAGE,
};

/* Called once, before plugins start. Declares and fills the table "placement" through `host`, which
 * is that of the "core" tables. What fails is a warning and is recorded as not measured. */
void instr_placement_start(const instr_host *host, enum instr_pin pin);

/* Warns, once, if pinning has left that many busy threads fewer CPUs than they had. */
void instr_placement_check_team(int busy_threads);

#endif
