/* Asks the dynamic loader what is at an address, without taking its lock. Other threads may be
 * loading and unloading meanwhile, so its memory is only ever peeked at. Safe in a signal handler,
 * except for instr_loader_start. */
#ifndef INSTR_UNWIND_LOADER_H
#define INSTR_UNWIND_LOADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INSTR_MAX_BUILD_ID 32

/* One file as it is loaded now. It has no padding, so images compare with memcmp. */
struct instr_image {
    uintptr_t bias; /* added to the file's addresses */
    uintptr_t code_low, code_high;
    uintptr_t frame_header;            /* .eh_frame_hdr, or 0 */
    uintptr_t tables_low, tables_high; /* the segment that holds it */
    uintptr_t program_headers;
    uintptr_t name_hash;
    uintptr_t build_id_address, build_id_size;
    uint8_t build_id[INSTR_MAX_BUILD_ID];
};

/* Describes the program itself. */
bool instr_loader_start(struct instr_image *program);

/* Rules out what it can without a system call, and with it libraries that are being relocated. */
bool instr_loader_may_have(uintptr_t address);

/* Finds the library with code at `address`. `name` is the address of the loader's name for it.
 * Only a `thorough` search goes through the loader's whole list, at a system call a library. */
bool instr_loader_find(uintptr_t address, bool thorough, struct instr_image *image,
                       uintptr_t *name);

/* Whether it came with the program, and so is never unloaded. It may say no for one that did. */
bool instr_loader_is_permanent(const struct instr_image *image);

/* Whether the same file is still, or again, at the same address. */
bool instr_loader_still_has(const struct instr_image *image);

/* Writes the file's absolute path, or a name such as "[vdso]". `name` may be 0. */
void instr_loader_path(const struct instr_image *image, uintptr_t name, char *path, size_t size);

/* For tests: go on as with a C library older than glibc 2.35. */
void instr_loader_forget_find_object(void);

#endif
