#ifndef INSTR_CLI_MERGE_COMMAND_H
#define INSTR_CLI_MERGE_COMMAND_H

struct worker_pool;

/* `instr merge` and instr-merge-mpi alike. With a NULL pool it forks its own workers. */
int merge_command(int argc, char **argv, struct worker_pool *pool);

#endif
