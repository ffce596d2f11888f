/* One budget for the rows of all of a rank's tables. Safe in a signal handler. */
#ifndef INSTR_SESSION_MEMORY_H
#define INSTR_SESSION_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the rank's rows their first budget, and one more share for each further thread, up to
 * `ceiling` in all. */
void instr_budget_start(int64_t ceiling);
void instr_budget_add_thread(void);

bool instr_budget_take(size_t size);
void instr_budget_return(size_t size);

#endif
