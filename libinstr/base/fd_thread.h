/* Threads that open and hold descriptors for instr, each in a table of its own. So what instr opens
 * takes no number that the program counts on, and the program cannot close it.
 *
 * They use the kernel's own files only, and never wait for a disk. Work there must not use the C
 * library's file calls; see raw_file.h. */
#ifndef INSTR_BASE_FD_THREAD_H
#define INSTR_BASE_FD_THREAD_H

#include <stdbool.h>

struct instr_fd_thread;

/* Starts the first. Returns 0 or an errno. */
int instr_fd_threads_start(void);

/* Ends them all, which closes their descriptors, and waits for that. */
void instr_fd_threads_stop(void);

/* The first: NULL before its start, after its end and in a forked child. It has a copy of the
 * descriptor 2 that the process had then. */
struct instr_fd_thread *instr_fd_thread_first(void);

/* The caller, if it is one and the kernel gave it a table of its own; otherwise NULL. */
struct instr_fd_thread *instr_fd_thread_self(void);

/* Has `thread` run `work`, and waits for that; if it is NULL, the caller runs it. False, with
 * nothing done, if the thread has ended or stays busy for a second. Keeps errno. Safe in a signal
 * handler, if `work` takes no lock. */
bool instr_fd_thread_run(struct instr_fd_thread *thread, void (*work)(void *), void *argument);

/* Runs `open` on one thread after another, while it fails with INSTR_ENOMEM: `ulimit -n` holds for
 * each table. Returns its result, with instr_last_error. For one thread at a time. */
int instr_fd_threads_open(int (*open)(void *), void *argument);

#endif
