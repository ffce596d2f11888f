/* Every event that has a name of its own on this machine, for listing and for spelling. */
#ifndef INSTR_EVENTS_NAMES_H
#define INSTR_EVENTS_NAMES_H

/* `source` is as in struct instr_event. The strings last for the call. */
typedef void (*instr_event_visitor)(const char *name, const char *source, const char *description,
                                    void *user);

/* Thread-safe; the visitor may resolve names. Loads libpfm4 and the plugins. */
void instr_event_each(instr_event_visitor visit, void *user);

#endif
