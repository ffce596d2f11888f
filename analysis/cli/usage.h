/* How every command reports failure and reads its common arguments. */
#ifndef INSTR_CLI_USAGE_H
#define INSTR_CLI_USAGE_H

#include "cli/commands.h"

#include <stdbool.h>
#include <stdio.h>

/* From a step that returns an exit status: the command is not over. */
enum { CLI_GO_ON = -1 };

/* Prints "instr: MESSAGE", escaped, to stderr and returns CLI_FAILED. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same with instr_last_error. */
int cli_fail_as_noted(void);

/* The same with a pointer to the command's --help; returns CLI_BAD_USAGE. */
int cli_bad_usage(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For getopt_long's '?' and ':' (start the short options with ':'); returns CLI_BAD_USAGE. */
struct option;
int cli_bad_option(int found, char **argv, const struct option *options);

/* The index of `value` in the NULL-ended `choices`, ignoring case; or -1, having said so. */
int cli_choose(const char *command, const char *option, const char *value,
               const char *const *choices);

/* Opens -o FILE, or gives stdout for NULL and "-". NULL on failure, having said so. */
FILE *cli_open_output(const char *path);

/* Closes it and returns the exit status, so that a full disk is not taken for success. */
int cli_close_output(FILE *output, const char *path);

/* Returns the exit status. */
int cli_print_help(const char *help);

/* 0 for text, 1 for json; or -1, having said so. */
int cli_choose_text_or_json(const char *command, const char *value);

/* Whether -o names a file that may hold a run's results, having said so if it does. */
bool cli_would_overwrite(const char *command, const char *output);

/* Each returns false for a bad value, having said so. */
bool cli_read_count(const char *command, const char *option, const char *value, int least,
                    int *count);
bool cli_read_percent(const char *command, const char *option, const char *value, double *share);

/* After getopt_long: the NULL-ended paths that follow the first. */
const char *const *cli_other_parts(int argc, char **argv);

/* Appends to a NULL-ended list that has room. */
bool cli_add_binaries(const char *command, const char *path, const char **binaries);

#endif
