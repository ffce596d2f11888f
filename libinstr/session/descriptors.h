/* Parts a thread, or a child, from the program's descriptors. */
#ifndef INSTR_SESSION_DESCRIPTORS_H
#define INSTR_SESSION_DESCRIPTORS_H

/* Gives the calling thread an empty table of its own, unless the kernel refuses. */
void instr_descriptors_detach(void);

/* Only where the table is a copy of the program's. */
void instr_descriptors_close_all(void);

#endif
