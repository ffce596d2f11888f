/* The core's own variables, and how their values are read. */
#ifndef INSTR_SESSION_CORE_OPTIONS_H
#define INSTR_SESSION_CORE_OPTIONS_H

#include "session/settings.h"

/* INSTR_LOG comes first, so that it governs the complaints about the rest. */
extern const instr_option instr_core_options[];

/* Stores a value that has passed its option's check. */
void instr_core_option_apply(struct instr_settings *settings, const char *name, const char *value);

#endif
