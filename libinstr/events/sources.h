/* The kinds of event name, and what they share. */
#ifndef INSTR_EVENTS_SOURCES_H
#define INSTR_EVENTS_SOURCES_H

#include "events/names.h"
#include "events/pmus.h"
#include "events/resolve.h"

#define INSTR_LONGEST_EVENT_NAME 255

/* A resolver's result for a name that is not of its kind. It then leaves the event as it was. */
#define INSTR_NOT_MINE 1

int instr_generic_resolve(const char *name, struct instr_event *event);
int instr_raw_resolve(const char *name, struct instr_event *event);
int instr_breakpoint_resolve(const char *name, struct instr_event *event);
int instr_sysfs_resolve(const char *name, struct instr_event *event);
int instr_tracepoint_resolve(const char *name, struct instr_event *event);
int instr_derived_resolve(const char *name, struct instr_event *event);
int instr_native_resolve(const char *name, struct instr_event *event);

void instr_generic_each(instr_event_visitor visit, void *user);
void instr_sysfs_each(instr_event_visitor visit, void *user);
void instr_derived_each(instr_event_visitor visit, void *user);
void instr_native_each(instr_event_visitor visit, void *user);

/* Appends a term that `pmu` counts. With NULL the type says which PMU, and an event of the cores
 * gets a term for each kind of core. */
int instr_event_add(struct instr_event *event, struct perf_event_attr attr,
                    const struct instr_pmu *pmu);

/* Appends a copy of a term that is complete. */
int instr_event_append(struct instr_event *event, const struct instr_event_term *term);

/* Applies perf's modifiers, such as "u" or ":k:pp", to every term. */
int instr_event_modify(struct instr_event *event, const char *modifiers);

#endif
