/* Text for functions that must be written in assembly. */
#ifndef INSTR_UTIL_ASSEMBLY_H
#define INSTR_UTIL_ASSEMBLY_H

/* It is local to its file, unless the caller declares otherwise. */
#define ASSEMBLY_FUNCTION(name, body)                                                              \
    ".pushsection .text\n.p2align 5\n.type " name ", %function\n" name ":\n.cfi_startproc\n" body  \
    ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"

/* Begins one that is called through a pointer. */
#if defined(__x86_64__)
#define BRANCH_TARGET "endbr64\n"
#elif defined(__aarch64__)
#define BRANCH_TARGET "hint 34\n" /* bti c */
#endif

/* For a definition that such text names. Link-time optimization cannot see that use, and would drop
 * it, or rename it if it were static. */
#define FOR_ASSEMBLY __attribute__((used, visibility("hidden")))

#endif
