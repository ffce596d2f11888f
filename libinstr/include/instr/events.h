/* Lists of events and metric groups, as users type them. Include <instr/instr.h> instead.
 *
 * All of it is thread-safe, and none is for signal handlers. A failure leaves its cause in
 * instr_last_error. errno is kept, except with INSTR_ESYSTEM. */
#ifndef INSTR_EVENTS_H
#define INSTR_EVENTS_H

#include <instr/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct instr_event_list instr_event_list;

/* The library owns these, and adds members only at the end. */
typedef struct instr_metric {
    const char *name;
    const char *group;
    const char *unit;    /* "" for a plain ratio */
    const char *formula; /* such as "{instructions} / {cycles}" */
    const char *description;
} instr_metric;

/* Reads a comma list such as "cycles, flops, cpu/event=0x3c,umask=1/". A metric group stands for
 * the events that it needs on this CPU, and an event is listed once. Fails with INSTR_EUNKNOWN,
 * naming the nearest spelling, INSTR_EINVAL or INSTR_ETOOMANY, and then stores NULL. An event that
 * this machine lacks is not a failure until it is added to a set. The caller destroys the list. */
INSTR_API int instr_event_list_create(instr_event_list **list, const char *text);

/* Accepts NULL. */
INSTR_API void instr_event_list_destroy(instr_event_list *list);

/* An event's name as it was typed, or NULL past the last. It lives as long as the list. */
INSTR_API const char *instr_event_list_name(const instr_event_list *list, int index);

/* The metrics of the listed groups, and other ratios of the listed events; NULL past the last.
 * Formulas spell events as the list does. A metric lives as long as the list. */
INSTR_API const instr_metric *instr_event_list_metric(const instr_event_list *list, int index);

/* A metric's value, from a count for each of the list's events and the seconds that they cover.
 * NaN if a count that it needs is INSTR_NOT_MEASURED, on division by 0, and past the last. */
INSTR_API double instr_event_list_evaluate(const instr_event_list *list, int index,
                                           const int64_t *counts, double seconds);

/* Checks the syntax of a file for INSTR_METRICS. Fails with INSTR_EINVAL, naming the line, or with
 * INSTR_ESYSTEM if it cannot be read. */
INSTR_API int instr_metrics_check(const char *path);

#ifdef __cplusplus
}
#endif

#endif
