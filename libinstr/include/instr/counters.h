/* Include <instr/instr.h> instead. */
#ifndef INSTR_COUNTERS_H
#define INSTR_COUNTERS_H

#include <instr/base.h>

#endif
