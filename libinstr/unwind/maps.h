#ifndef INSTR_UNWIND_MAPS_H
#define INSTR_UNWIND_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel's name for what is mapped at an address. Safe in a signal handler; changes errno. */
bool instr_maps_path(uintptr_t address, char *path, size_t size);

#endif
