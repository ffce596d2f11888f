/* The mpit plugin's way to MPI_T. */
#ifndef INSTR_MPI_MPIT_H
#define INSTR_MPI_MPIT_H

#include "abi.h"

#include <instr/service_mpit.h>

extern const struct instr_mpit_service instr_mpit_service;

#endif
