/* The subcommands of `instr`. Each gets its own name as argv[0], parses the rest with getopt_long,
 * answers --help with examples, and returns the exit status. */
#ifndef INSTR_CLI_COMMANDS_H
#define INSTR_CLI_COMMANDS_H

enum cli_status { CLI_DONE = 0, CLI_FAILED = 1, CLI_BAD_USAGE = 2, CLI_LIMIT_EXCEEDED = 3 };

int cli_diff(int argc, char **argv);
int cli_doctor(int argc, char **argv);
int cli_events(int argc, char **argv);
int cli_export(int argc, char **argv);
int cli_merge(int argc, char **argv);
int cli_plugins(int argc, char **argv);
int cli_report(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_scaling(int argc, char **argv);
int cli_seal(int argc, char **argv);
int cli_stat(int argc, char **argv);
int cli_status(int argc, char **argv);
int cli_trend(int argc, char **argv);

#endif
