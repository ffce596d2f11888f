/* Arithmetic over event counts, as metric groups define it and counters/metrics records it:
 * numbers, + - * / and parentheses, `{EVENT}` for an event's total, and `time` for elapsed seconds.
 * For example: 1e-9 * {PAPI_DP_OPS} / time */
#ifndef INSTR_EVENTS_FORMULA_H
#define INSTR_EVENTS_FORMULA_H

#include <stdbool.h>

/* The total of the event so named in counters/events, or NAN if it was not measured. */
typedef double (*instr_formula_lookup)(const char *event, void *user);

/* Sets `result`, which is NAN if an event or `seconds` is NAN where it is needed, or on division by
 * 0. Looks up every event, in the order written. INSTR_EINVAL, and NAN, for a malformed formula;
 * any text is safe to pass. Thread-safe. */
int instr_formula_evaluate(const char *formula, instr_formula_lookup lookup, void *user,
                           double seconds, double *result);

bool instr_formula_uses(const char *formula, const char *event);

#endif
