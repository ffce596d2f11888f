/* Log tables: each thread appends to a small ring, which the flusher drains. */
#ifndef INSTR_SESSION_LOGS_H
#define INSTR_SESSION_LOGS_H

#include "session/rows.h"

/* `wake` is called, perhaps in a signal handler, when a ring is half full. */
void instr_logs_start(void (*wake)(void));

/* Lowers the logs' max_rows until together they fit in about `size` bytes of journal. */
void instr_logs_fit(int64_t size);

/* instr_host.append and instr_host.kept_level. */
void instr_log_append(instr_table *log, const instr_thread *thread, int level,
                      const int64_t *cells);
int instr_log_kept_level(const instr_table *log);

/* Gives `visit` each waiting row with its level as a last cell, and raises the kept level as far as
 * max_rows demands. For one thread at a time. */
void instr_log_drain(instr_table *log, instr_row_visitor visit, void *user);

/* Counts as lost the kept rows that have been drained so far. On the thread that drains. */
void instr_log_lose_journalled(instr_table *log);

#endif
