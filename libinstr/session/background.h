/* instr's two threads. Neither is measured, and both block every signal.
 *
 * The worker has a table of descriptors of its own. So what it opens cannot take a number that the
 * program counts on, and the program cannot close it. Its deputy shares the program's table, and
 * does what needs that: reading counters, running plugins' hooks and printing. */
#ifndef INSTR_SESSION_BACKGROUND_H
#define INSTR_SESSION_BACKGROUND_H

/* Both end when `work` returns. Returns 0 or an errno. */
int instr_background_start(void (*work)(void), void (*on_alarm)(void));

/* For the worker, without the session's lock: has the deputy run `errand`, and waits for it. */
void instr_background_delegate(void (*errand)(void));

/* Has the deputy run `on_alarm`, whatever the worker is doing. Safe in a signal handler. */
void instr_background_alarm(void);

#endif
