/* Files are written under a temporary name, and then renamed. A kill leaves that file behind. */
#ifndef INSTR_STORE_LEFTOVERS_H
#define INSTR_STORE_LEFTOVERS_H

/* A fresh name beside `path`, which says who is writing. Pooled. */
const char *leftover_name_for(const char *path);

/* Removes the file if it is a temporary one of instr's, and its writer is dead. */
void leftover_remove_if_dead(const char *path);

/* The same for all that were to become `path`. */
void leftovers_clear_beside(const char *path);

#endif
