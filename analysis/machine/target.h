/* What `instr stat` counts: a command that it starts, or a process that is running. */
#ifndef INSTR_MACHINE_TARGET_H
#define INSTR_MACHINE_TARGET_H

#include <sys/types.h>

struct target {
    pid_t pid;
    char **command; /* NULL for a running process */
    int channel;    /* to the held child */
    int signals;
    int status;          /* to exit with */
    double real_seconds; /* these two are set by target_run */
    double cpu_seconds;  /* NAN for a running process */
};

/* Forks a child that waits before it executes the command. */
int target_hold_command(struct target *target, char **command);

int target_find_process(struct target *target, pid_t pid);

/* Lets a held command go, and waits until the target ends. Ctrl-C and TERM end the wait for a
 * running process, and reach a command. Fails if the command could not be executed. */
int target_run(struct target *target);

#endif
