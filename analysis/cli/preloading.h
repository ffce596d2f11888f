/* Programs that ignore LD_PRELOAD. instr never runs in them, so it has to say so beforehand. */
#ifndef INSTR_CLI_PRELOADING_H
#define INSTR_CLI_PRELOADING_H

/* The cause and its cure for the program that execvp would run; NULL if none is known. */
const char *cli_obstacle_to_preloading(const char *command);

#endif
