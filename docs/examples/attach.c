/* Counts a command, with its threads and children, from its exec to its exit.
 * cc attach.c $(pkg-config --cflags --libs instr) && ./a.out [COMMAND...] */
#include <instr/instr.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char **command = argc > 1 ? argv + 1 : (char *[]){"true", NULL};
    pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        execvp(command[0], command);
        perror(command[0]);
        _exit(127);
    }
    if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0)
        return 1;

    instr_set_options options = {.size = sizeof options,
                                 .target = INSTR_TARGET_PROCESS,
                                 .id = child,
                                 .flags = INSTR_SET_START_ON_EXEC};
    const char *event = "instructions";
    instr_set *set;
    int result = instr_set_create(&set, &options);
    if (result == 0 && (result = instr_set_add(set, event)) == INSTR_EUNSUPPORTED)
        result = instr_set_add(set, event = "page-faults");
    if (result < 0 || instr_set_start(set) < 0) {
        fprintf(stderr, "%s\n", instr_last_error());
        kill(child, SIGKILL);
        return 1;
    }
    kill(child, SIGCONT);
    waitpid(child, NULL, 0);

    int64_t count;
    if (instr_set_read(set, &count) == 0 && count != INSTR_NOT_MEASURED)
        printf("%s %" PRId64 "\n", event, count);
    instr_set_destroy(set);
    return 0;
}
