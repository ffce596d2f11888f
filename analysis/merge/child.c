#include "merge/child.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The parent's clean-up is not the child's to do. What nohup or a shell has ignored stays so. */
static void drop_handlers(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof ending / sizeof *ending; i++)
        if (signal(ending[i], SIG_IGN) != SIG_IGN)
            signal(ending[i], SIG_DFL);
}

int child_start(struct child *child)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return instr_fail(INSTR_ESYSTEM, "cannot start a worker: %s; try a smaller -j",
                          strerror(errno));
    child->pid = fork();
    int error = errno;
    child->socket = ends[child->pid == 0];
    close(ends[child->pid != 0]);
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        drop_handlers();
    }
    if (child->pid >= 0)
        return 0;
    close(child->socket);
    return instr_fail(INSTR_ESYSTEM, "cannot start a worker: %s; try a smaller -j",
                      strerror(error));
}

int child_finish(struct child *child, bool at_once)
{
    if (at_once)
        kill(child->pid, SIGKILL);
    close(child->socket);
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
