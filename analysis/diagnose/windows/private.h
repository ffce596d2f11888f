#ifndef INSTR_DIAGNOSE_WINDOWS_PRIVATE_H
#define INSTR_DIAGNOSE_WINDOWS_PRIVATE_H

#include "diagnose/account/account.h"
#include "diagnose/windows/windows.h"

struct windows {
    struct job job;
    struct account account; /* only as far as its delays */
    int32_t *last_delays;   /* by call: the delay of the partner that came last, or NONE */
};

#endif
