/* instr's own memory. The first malloc or free on a thread makes glibc reserve an arena of 64 MB,
 * so whatever may run on any thread allocates here. All functions keep errno. */
#ifndef INSTR_BASE_HEAP_H
#define INSTR_BASE_HEAP_H

#include <stddef.h>

/* Zeroed pages, or NULL. Safe in a signal handler. */
void *instr_pages_get(size_t size);
void instr_pages_put(void *pages, size_t size);

/* As calloc, realloc, strdup and free. A block of 128 bytes or more starts a cache line.
 * Thread-safe; not for signal handlers. */
void *instr_heap_get(size_t size);
void *instr_heap_resize(void *block, size_t size);
char *instr_heap_copy_text(const char *text);
void instr_heap_put(void *block);

#endif
