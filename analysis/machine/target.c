#include "machine/target.h"

#include "base/error.h"

#include <errno.h>
#include <instr/instr.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128, POLL_MS = 50 };

static int catch_signals(struct target *target, sigset_t *before)
{
    static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        sigaddset(&set, caught[i]);
    sigprocmask(SIG_BLOCK, &set, before);
    target->signals = signalfd(-1, &set, SFD_CLOEXEC);
    if (target->signals < 0)
        return instr_fail(INSTR_ESYSTEM, "cannot catch signals: %s", strerror(errno));
    return 0;
}

static void execute_when_told(int channel, char **command)
{
    char go;
    if (read(channel, &go, 1) == 1) {
        execvp(command[0], command);
        send(channel, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(NOT_FOUND);
}

int target_hold_command(struct target *target, char **command)
{
    *target = (struct target){.command = command};
    sigset_t mask;
    int ends[2];
    if (catch_signals(target, &mask) < 0)
        return INSTR_ESYSTEM;
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL); /* if ignored, there is no status to get */
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (target->pid = fork()) < 0)
        return instr_fail(INSTR_ESYSTEM, "cannot start %s: %s", command[0], strerror(errno));
    close(ends[target->pid != 0]);
    if (target->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        execute_when_told(ends[1], command);
    }
    target->channel = ends[0];
    return 0;
}

/* A zombie has ended, unless it is only the first thread of a process that goes on. */
static bool is_running(pid_t pid)
{
    char path[64], line[256], state = 'X';
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    FILE *file = fopen(path, "re");
    bool alone = true;
    while (file && fgets(line, sizeof line, file)) {
        sscanf(line, "State: %c", &state);
        if (strncmp(line, "Threads:", strlen("Threads:")) == 0)
            alone = strcmp(line, "Threads:\t1\n") == 0;
    }
    if (file)
        fclose(file);
    return !alone || (state != 'Z' && state != 'X');
}

int target_find_process(struct target *target, pid_t pid)
{
    *target = (struct target){.pid = pid, .cpu_seconds = NAN};
    if (!is_running(pid))
        return instr_fail(INSTR_EINVAL, "no process %d is running; find its id with ps or pgrep",
                          (int)pid);
    return catch_signals(target, NULL);
}

static void wait_for_process(const struct target *target)
{
    struct pollfd waits[] = {{target->signals, POLLIN}, {-1, POLLIN}};
#ifdef SYS_pidfd_open
    waits[1].fd = (int)syscall(SYS_pidfd_open, target->pid, 0);
#endif
    while (poll(waits, 2, waits[1].fd < 0 ? POLL_MS : -1) <= 0 && is_running(target->pid))
        ;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void wait_for_command(struct target *target)
{
    int status = 0;
    struct rusage usage = {0};
    struct signalfd_siginfo caught;
    while (wait4(target->pid, &status, WNOHANG, &usage) == 0)
        /* The terminal sends its signals to the command too. */
        if (read(target->signals, &caught, sizeof caught) == sizeof caught &&
            caught.ssi_signo != SIGCHLD && caught.ssi_code != SI_KERNEL)
            kill(target->pid, (int)caught.ssi_signo);
    target->status = WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
    target->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
}

int target_run(struct target *target)
{
    int64_t start = instr_real_us();
    int error = 0;
    if (target->command) {
        send(target->channel, "", 1, MSG_NOSIGNAL);
        wait_for_command(target);
        recv(target->channel, &error, sizeof error, MSG_DONTWAIT);
    } else {
        wait_for_process(target);
    }
    target->real_seconds = (double)(instr_real_us() - start) / 1e6;
    if (!error)
        return 0;
    target->status = error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    return instr_fail(INSTR_ESYSTEM, "cannot run %s: %s", target->command[0], strerror(error));
}
