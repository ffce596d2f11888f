#include "session/sealer.h"

#include "base/descriptors.h"
#include "base/heap.h"
#include "base/install.h"
#include "base/raw_file.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 128 << 10, CANNOT_EXECUTE = 127 };
enum outcome { SEALED, FAILED, NOT_STARTED, TOO_SLOW };

static char command[PATH_MAX];
static char *search_path;
static char *environment[2]; /* no LD_PRELOAD, and nothing else of the application's */

void instr_sealer_prepare(void)
{
    const char *libraries = secure_getenv("LD_LIBRARY_PATH"), *programs = secure_getenv("PATH");
    if (libraries && asprintf(&environment[0], "LD_LIBRARY_PATH=%s", libraries) < 0)
        environment[0] = NULL;
    search_path = programs ? strdup(programs) : NULL;
    snprintf(command, sizeof command, "%s/" LIB_TO_BIN "/instr", instr_install_libdir());
}

/* PATH serves a program linked with the static archives of an installation that has moved. */
static bool find_command(void)
{
    for (char *folder; access(command, X_OK) != 0;) {
        if (!(folder = strsep(&search_path, ":")))
            return false;
        if (*folder == '/')
            snprintf(command, sizeof command, "%s/instr", folder);
    }
    return true;
}

/* Holding the launcher's pipes or MPI's sockets would keep them open after the rank closes them. */
static void close_descriptors(void)
{
    instr_descriptors_close_from(0);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        instr_raw_open("/dev/null", O_RDWR);
}

static int execute(void *arguments)
{
    execve(command, arguments, environment);
    return CANNOT_EXECUTE;
}

/* The sealer's parent. It shares our memory, and its end raises no SIGCHLD and satisfies no wait()
 * of the application's. A direct child could not do that, since exec restores the signal. */
static int supervise(void *arguments)
{
    static char stack[STACK_SIZE / 4] __attribute__((aligned(16)));
    close_descriptors();
    signal(SIGCHLD, SIG_DFL);
    pid_t sealer =
        clone(execute, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, arguments);
    if (sealer < 0)
        return NOT_STARTED;
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int status;
    while (waitpid(sealer, &status, WNOHANG) != sealer) {
        if (sigtimedwait(&child_ended, NULL, &(struct timespec){INSTR_SEAL_SECONDS}) < 0 &&
            errno == EAGAIN) {
            kill(sealer, SIGKILL);
            return TOO_SLOW;
        }
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_EXECUTE)
        return NOT_STARTED;
    return status == 0 ? SEALED : FAILED;
}

const char *instr_sealer_run(const char *journal)
{
    static const char *const reasons[] = {
        [SEALED] = NULL,
        [FAILED] = "'instr seal' failed; the disk may be full",
        [NOT_STARTED] = "'instr seal' could not be started",
        [TOO_SLOW] = "'instr seal' took too long",
    };
    if (!find_command())
        return "the 'instr' command is neither beside the library nor in PATH";
    char *stack = instr_pages_get(STACK_SIZE);
    if (!stack)
        return reasons[NOT_STARTED];
    const char *arguments[] = {"instr", "seal", "--quiet", journal, NULL};
    pid_t supervisor = clone(supervise, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, arguments);
    int status;
    bool ran = supervisor > 0 && waitpid(supervisor, &status, __WCLONE) == supervisor;
    instr_pages_put(stack, STACK_SIZE);
    if (!ran)
        return reasons[NOT_STARTED];
    return reasons[WIFEXITED(status) && WEXITSTATUS(status) <= TOO_SLOW ? WEXITSTATUS(status)
                                                                        : FAILED];
}
