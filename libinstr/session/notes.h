/* What a rank file says about the run itself: its facts, its plugins and its warnings. */
#ifndef INSTR_SESSION_NOTES_H
#define INSTR_SESSION_NOTES_H

#include <instr/plugin.h>
#include <stdbool.h>

/* Declares the tables and records the command line. */
bool instr_notes_start(const char *mpi_library);

void instr_note_fact(const char *key, const char *value);
void instr_note_plugin(const char *name, const char *state, const char *reason);

/* Logs, and keeps a warning for the report. While the measurement starts, only rank 0 prints a
 * warning: every rank would say the same. Later the first eight do, so that 100,000 cannot. */
void instr_note_message(enum instr_log_level level, const char *message);
void instr_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For trouble that a node's ranks tend to share, such as a full disk: its first rank prints it. */
void instr_warn_per_node(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
