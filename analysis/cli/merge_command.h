#ifndef INSTR_CLI_MERGE_COMMAND_H
#define INSTR_CLI_MERGE_COMMAND_H

struct crew;

/* `instr merge` and instr-merge-mpi alike. With a NULL crew it forks its own workers. */
int merge_command(int argc, char **argv, struct crew *crew);

#endif
