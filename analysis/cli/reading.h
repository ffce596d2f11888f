/* What the commands that present a run have in common. */
#ifndef INSTR_CLI_READING_H
#define INSTR_CLI_READING_H

#include "cli/usage.h"
#include "report/report.h"

/* Opens a run and starts a report on it. NULL on failure, having said so. */
struct report *cli_open_report(const char *path, const struct profile_options *options);

/* Closes both. Returns `status`, or CLI_FAILED, having said why, if any reading failed. */
int cli_close_report(struct report *report, int status);

#endif
