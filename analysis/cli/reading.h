/* What the commands that present a run have in common. */
#ifndef INSTR_CLI_READING_H
#define INSTR_CLI_READING_H

#include "cli/usage.h"
#include "report/report.h"

/* Returns the exit status. */
int cli_print_help(const char *help);

/* 0 for text, 1 for json; or -1, having said so. */
int cli_choose_text_or_json(const char *command, const char *value);

/* Whether -o names the very file that is to be read, having said so if it does. */
bool cli_would_overwrite(const char *command, const char *output, const char *input);

/* Each returns false for a bad value, having said so. */
bool cli_read_count(const char *command, const char *option, const char *value, int least,
                    int *count);
bool cli_read_percent(const char *command, const char *option, const char *value, double *share);

/* Says what instr_last_error says, which may quote names from a run; returns CLI_FAILED. */
int cli_fail_as_noted(void);

/* Opens a run and starts a report on it. NULL on failure, having said so. */
struct report *cli_open_report(const char *path, const struct profile_options *options);

/* Closes both. Returns `status`, or CLI_FAILED, having said why, if any reading failed. */
int cli_close_report(struct report *report, int status);

#endif
