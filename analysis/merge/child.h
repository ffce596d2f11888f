/* A forked process with a socket to its parent, which it does not outlive. */
#ifndef INSTR_MERGE_CHILD_H
#define INSTR_MERGE_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid; /* 0 in the child itself, which must end with _exit */
    int socket;
};

/* Returns 0 in both processes, or an instr_error. */
int child_start(struct child *child);

/* Waits for it, having killed it if `at_once`. Returns the signal that ended it, or 0. */
int child_finish(struct child *child, bool at_once);

#endif
