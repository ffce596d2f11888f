/* Include <instr/instr.h> instead. */
#ifndef INSTR_MACHINE_H
#define INSTR_MACHINE_H

#include <instr/base.h>

#endif
