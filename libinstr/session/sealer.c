#include "session/sealer.h"

#include "base/descriptors.h"
#include "base/heap.h"
#include "base/install.h"
#include "base/raw_file.h"
#include "base/vfork.h"
#include "journal/format.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 128 << 10, CANNOT_EXECUTE = 127 };
enum { HEAD_START_NS = 2500000, RELEASE_WAIT_NS = 250000000 };
enum outcome { SEALED, FAILED, NOT_STARTED, TOO_SLOW, POSTPONED };

static char command[PATH_MAX];
static char *search_path;
/* Nothing of the application's. Its LD_LIBRARY_PATH could hold another HDF5, and every rank would
 * search it for every library. Those outside the system's folders are named instead. */
static char *const environment[] = {INSTR_FINALIZE_ON_INPUT "=1", "LD_PRELOAD=" COMMAND_LIBRARIES,
                                    NULL};

/* A shared mapping, since valgrind and qemu-user give the supervisor a copy of other memory. */
static struct ending {
    unsigned is_released; /* a futex */
    int64_t finalize_ns;
} * ending;

void instr_sealer_prepare(void)
{
    struct ending *page =
        mmap(NULL, sizeof *ending, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED)
        ending = page;
    const char *programs = secure_getenv("PATH");
    search_path = programs ? strdup(programs) : NULL;
    snprintf(command, sizeof command, "%s/" LIB_TO_BIN "/instr", instr_install_libdir());
}

/* PATH serves a program linked with the static archives of an installation that has moved. */
static bool find_command(void)
{
    for (const char *folder = search_path; access(command, X_OK) != 0;) {
        if (!folder || !*folder)
            return false;
        int length = (int)strcspn(folder, ":");
        if (*folder == '/')
            snprintf(command, sizeof command, "%.*s/instr", length, folder);
        folder += length + (folder[length] == ':');
    }
    return true;
}

/* Holding the launcher's pipes or MPI's sockets would keep them open after the rank closes them.
 * Returns where to write the command's input. */
static int replace_descriptors(void)
{
    instr_descriptors_close_from(0);
    /* The command's input gets descriptor 0, and the other end 1 until it is moved. */
    int ends[2], writer = -1;
    if (syscall(SYS_pipe2, ends, 0) == 0) {
        writer = (int)syscall(SYS_fcntl, ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        instr_raw_close(ends[1]);
    }
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        instr_raw_open("/dev/null", O_RDWR);
    return writer;
}

void instr_sealer_release(int64_t finalize_ns)
{
    if (!ending || __atomic_load_n(&ending->is_released, __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    __atomic_store_n(&ending->finalize_ns, finalize_ns, __ATOMIC_RELAXED);
    __atomic_store_n(&ending->is_released, true, __ATOMIC_RELEASE);
    syscall(SYS_futex, &ending->is_released, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    errno = saved_errno;
}

static bool is_released_within(const struct timespec *limit)
{
    if (!ending)
        return true;
    syscall(SYS_futex, &ending->is_released, FUTEX_WAIT, 0, limit, NULL, 0);
    return __atomic_load_n(&ending->is_released, __ATOMIC_ACQUIRE);
}

int64_t instr_sealer_await_release(void)
{
    while (!is_released_within(NULL))
        continue;
    return ending ? __atomic_load_n(&ending->finalize_ns, __ATOMIC_RELAXED) : 0;
}

/* Not for long: until the supervisor ends, a debugger cannot stop our thread, nor can setuid
 * finish. The command gives up if it gets no number. */
static bool pass_on_finalize(int writer)
{
    char text[32];
    bool is_released = is_released_within(&(struct timespec){.tv_nsec = RELEASE_WAIT_NS});
    if (is_released)
        syscall(SYS_write, writer, text,
                snprintf(text, sizeof text, "%lld\n", (long long)instr_sealer_await_release()));
    instr_raw_close(writer);
    return is_released;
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
    int writer = replace_descriptors();
    signal(SIGCHLD, SIG_DFL);
    pid_t sealer = instr_vfork(execute, stack + sizeof stack, SIGCHLD, arguments);
    if (sealer < 0)
        return NOT_STARTED;
    bool is_released = pass_on_finalize(writer);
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
    return status == 0 ? SEALED : is_released ? FAILED : POSTPONED;
}

static enum outcome run_supervisor(const char *journal)
{
    char *stack = instr_pages_get(STACK_SIZE);
    if (!stack)
        return NOT_STARTED;
    const char *arguments[] = {"instr", "seal", "--quiet", journal, NULL};
    pid_t supervisor = instr_vfork(supervise, stack + STACK_SIZE, 0, arguments);
    int status;
    bool ran = supervisor > 0 && waitpid(supervisor, &status, __WCLONE) == supervisor;
    instr_pages_put(stack, STACK_SIZE);
    if (!ran)
        return NOT_STARTED;
    return WIFEXITED(status) && WEXITSTATUS(status) <= POSTPONED ? WEXITSTATUS(status) : FAILED;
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
    /* MPI's end begins with short exchanges, each of which would wait for the command's CPU. */
    is_released_within(&(struct timespec){.tv_nsec = HEAD_START_NS});
    enum outcome outcome;
    while ((outcome = run_supervisor(journal)) == POSTPONED)
        instr_sealer_await_release();
    return reasons[outcome];
}
