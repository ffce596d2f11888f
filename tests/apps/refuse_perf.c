/* Runs a command with perf_event_open refused by a seccomp filter, as a container's may be.
 * Usage: refuse_perf EACCES|EPERM|ENOSYS|ENOENT|KILL|TRAP COMMAND...
 * -DREFUSED=SYS_name refuses that call instead. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef REFUSED
#define REFUSED SYS_perf_event_open
#endif

static unsigned answer_named(const char *name)
{
    static const struct {
        const char *name;
        unsigned answer;
    } answers[] = {{"EACCES", SECCOMP_RET_ERRNO | EACCES}, {"EPERM", SECCOMP_RET_ERRNO | EPERM},
                   {"ENOSYS", SECCOMP_RET_ERRNO | ENOSYS}, {"ENOENT", SECCOMP_RET_ERRNO | ENOENT},
                   {"KILL", SECCOMP_RET_KILL_PROCESS},     {"TRAP", SECCOMP_RET_TRAP}};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        if (strcmp(name, answers[i].name) == 0)
            return answers[i].answer;
    return 0;
}

int main(int argc, char **argv)
{
    unsigned answer = argc > 2 ? answer_named(argv[1]) : 0;
    if (!answer) {
        fputs("Usage: refuse_perf EACCES|EPERM|ENOSYS|ENOENT|KILL|TRAP COMMAND...\n", stderr);
        return 2;
    }
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REFUSED, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {.len = sizeof filter / sizeof *filter, .filter = filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
        perror("refuse_perf: seccomp");
        return 1;
    }
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 127;
}
