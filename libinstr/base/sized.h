/* Structs that carry their size, and so may have the shape of another release. */
#ifndef INSTR_BASE_SIZED_H
#define INSTR_BASE_SIZED_H

#include <stddef.h>

/* Members that `given` lacks become zero, and those that `copy` lacks are left behind. */
void instr_copy_sized(void *copy, size_t copy_size, const void *given, size_t given_size);

/* Copies a caller's struct that starts with its size. Returns an instr_error, also if it sets a
 * member that this release lacks. */
int instr_copy_options(void *to, size_t size, const void *from);

/* The reverse: fills in what both sides know, and sets the caller's `size` to that much. */
int instr_copy_result(void *to, const void *from, size_t size);

#endif
