/* Parts a thread, or a child, from the program's descriptors. */
#ifndef INSTR_BASE_DESCRIPTORS_H
#define INSTR_BASE_DESCRIPTORS_H

#include <stdbool.h>

/* Gives the calling thread a table of its own, with copies of the program's first `kept`
 * descriptors. False if the kernel refuses. */
bool instr_descriptors_detach(int kept);

/* Only where the table is a copy of the program's. */
void instr_descriptors_close_from(int first);

#endif
