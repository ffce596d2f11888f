/* How every command reports failure and reads its common arguments. */
#ifndef INSTR_CLI_USAGE_H
#define INSTR_CLI_USAGE_H

#include "cli/commands.h"

#include <stdio.h>

/* Prints "instr: MESSAGE" to stderr and returns CLI_FAILED. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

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

#endif
