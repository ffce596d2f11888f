/* Call stacks and code addresses as table cells, safely from a signal handler. */
#ifndef INSTR_UNWIND_UNWIND_H
#define INSTR_UNWIND_UNWIND_H

#include <instr/plugin.h>
#include <stdbool.h>

/* An address cell is a module's id and an address as the module's ELF file has it. */
#define INSTR_MODULE_SHIFT 48

/* In this module, an address is an id of core/source_lines. */
#define INSTR_SOURCE_MODULE 0x7ffe

/* Stack nodes that stand for no code have these addresses, in module 0. */
enum instr_stack_marker {
    INSTR_STACK_INCOMPLETE = 1, /* a root: its descendants' outer frames could not be found */
    INSTR_STACK_FOLDED = 2,     /* a root: the leaves, or less, of paths that had no room */
    INSTR_STACK_NO_MODULE = 3,  /* as any frame: code outside every loaded module */
    INSTR_STACK_KERNEL = 4,     /* the root INSTR_KERNEL_STACK */
    INSTR_STACK_UNSAMPLED = 5,  /* the root INSTR_UNSAMPLED_STACK */
    INSTR_STACK_SEARCHED = 6,   /* above a leaf with no unwind information: frames may be missing */
    INSTR_STACK_OWN = 7,        /* a leaf: instr's own work, with all that it has called */
};

struct instr_stack_bounds {
    uintptr_t low, high; /* `low` is 0 for the main stack, which grows; set `high` last */
    uintptr_t root;      /* the outermost frame's stack pointer, as the thread's walks learn it */
    const instr_thread *thread; /* for interpreters, which keep frames of their own; or NULL */
};

/* What the unwinder may do in this process. It is set before any stack is taken. */
extern struct instr_unwind_limits {
    bool avoids_memory_copy, avoids_mincore; /* a filter would kill the process for them */
    /* If set, runs what opens a file, in another table of descriptors. Safe in a signal handler. */
    bool (*run_apart)(void (*work)(void *), void *argument);
} instr_unwind_limits;

/* Called once, before any of the rest. Declares the tables "modules" and "stacks" through `host`,
 * which is that of the "core" tables. */
int instr_unwind_start(const instr_host *host);

/* Declares "source_lines" too, while tables still may be. */
bool instr_unwind_declare_source_lines(void);

/* Finds a living thread's stack. Not for handlers. Both bounds are 0 if it cannot be found. */
struct instr_stack_bounds instr_unwind_bounds_of(pthread_t thread);

/* instr_host.address and instr_host.stack. */
int64_t instr_unwind_address(uintptr_t instruction);
int64_t instr_unwind_stack(struct instr_stack_bounds *bounds, const void *context);

/* The stack of another thread, which is blocked in the kernel. It may wake meanwhile, which makes
 * the result wrong, but it must not end. Never on two threads at once. */
int64_t instr_unwind_blocked_stack(struct instr_stack_bounds *bounds, uintptr_t sp, uintptr_t pc);

/* Brings the tables up to date with every cell handed out so far. Never on two threads at once.
 */
void instr_unwind_flush(void);

#endif
