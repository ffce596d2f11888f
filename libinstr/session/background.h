/* The threads that flush and end the measurement.
 *
 * The worker writes the files, with a table of descriptors of its own. The hook thread shares the
 * program's table, never waits for the disk, and runs the plugins' hooks. The monitor thread and
 * the first of those in base/fd_thread.h start and end with them. */
#ifndef INSTR_SESSION_BACKGROUND_H
#define INSTR_SESSION_BACKGROUND_H

/* All end when `work` returns. Returns 0 or an errno. */
int instr_background_start(void (*work)(void), void (*on_alarm)(void));

/* For the worker, without the session's lock: has the hook thread run `task`, and waits for it. */
void instr_background_delegate(void (*task)(void));

/* Has the hook thread run `on_alarm`, whatever the worker is doing. Safe in a signal handler. */
void instr_background_alarm(void);

#endif
