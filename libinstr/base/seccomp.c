#include "base/seccomp.h"

#include "base/heap.h"
#include "base/raw_file.h"
#include "base/vfork.h"
#include "util/kernel.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { STACK_SIZE = 64 << 10 };

#define CALL(feature, name, ...)                                                                   \
    {                                                                                              \
        feature, #name, SYS_##name,                                                                \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* With arguments that make each fail, or do nothing. */
static const struct call {
    enum instr_kernel_feature feature;
    const char *name;
    long number, arguments[2];
} calls[] = {
    CALL(INSTR_PERF_EVENT, perf_event_open, 0),
    CALL(INSTR_MEMORY_COPY, process_vm_readv, 0),
    CALL(INSTR_MINCORE, mincore, 0),
    CALL(INSTR_CLOSE_RANGE, close_range, 1, 0),
    CALL(INSTR_UNSHARE, unshare, CLONE_FILES),
    CALL(INSTR_CPU_TIMERS, timer_create, -1),
    CALL(INSTR_CPU_TIMERS, timer_settime, -1),
    CALL(INSTR_CPU_TIMERS, timer_gettime, -1),
    CALL(INSTR_CPU_TIMERS, timer_delete, -1),
    CALL(INSTR_SIGNAL_STACKS, sigaltstack, 0),
    CALL(INSTR_SIGNAL_QUEUEING, rt_tgsigqueueinfo, 0),
    CALL(INSTR_SIGNAL_QUEUEING, tgkill, 0),
    CALL(INSTR_RESOURCE_USAGE, getrusage, 0),
    CALL(INSTR_FILE_SYNC, fdatasync, -1),
    CALL(INSTR_FILE_SYNC, sync_file_range, -1),
    CALL(INSTR_AFFINITY, sched_setaffinity, -1),
    CALL(INSTR_THREAD_NAMES, prctl, PR_GET_NAME),
};
enum { CALLS = sizeof calls / sizeof *calls };

static bool fatal[INSTR_KERNEL_FEATURES];

/* Not by prctl, which a filter could kill too. The line follows the user's groups, however many. */
static bool is_filtered(void)
{
    static const char label[] = "\nSeccomp:\t";
    char text[2048];
    const char *found = NULL;
    int fd = instr_raw_open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    ssize_t size = sizeof text;
    for (off_t at = 0; !found && size == sizeof text; at += sizeof text - sizeof label) {
        size = instr_raw_pread(fd, text, sizeof text, at);
        found = size > 0 ? memmem(text, size - 1, label, strlen(label)) : NULL;
    }
    instr_raw_close(fd);
    return found && found[strlen(label)] != '0';
}

/* Leaves `next` at the call that it dies of. */
static int try_calls(void *pointer)
{
    /* Of all limits, only this one also keeps a core from being piped to a program. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    for (volatile int *next = pointer; *next < CALLS; ++*next)
        syscall(calls[*next].number, calls[*next].arguments[0], calls[*next].arguments[1], 0L, 0L,
                0L, 0L);
    return 0;
}

/* The child shares our memory, since a copy costs time and can break memory that is registered for
 * RDMA. Its end raises no SIGCHLD, and satisfies no wait() of the program's. */
static void run_children(char *stack)
{
    for (int next = 0; next < CALLS; next++) {
        pid_t child = instr_vfork(try_calls, stack + STACK_SIZE, 0, &next);
        int status = -1;
        if (child > 0 && waitpid(child, &status, __WCLONE) == child && status == 0)
            return;
        if (next < CALLS)
            __atomic_store_n(&fatal[calls[next].feature], true, __ATOMIC_RELAXED);
    }
}

static void probe_filter(void)
{
    char *stack = instr_pages_get(STACK_SIZE);
    if (!stack)
        return;
    /* The child must not run the program's handlers. Nor may it begin to dump core before Linux
     * 5.16, where that kills all that share its memory. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool dumpable = !instr_kernel_is_at_least("5.16") && prctl(PR_GET_DUMPABLE) == 1;
    if (dumpable)
        prctl(PR_SET_DUMPABLE, 0);
    run_children(stack);
    if (dumpable)
        prctl(PR_SET_DUMPABLE, 1);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    instr_pages_put(stack, STACK_SIZE);
}

static bool has_probed;

void instr_seccomp_probe(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    if (is_filtered())
        probe_filter();
    pthread_mutex_unlock(&lock);
    __atomic_store_n(&has_probed, true, __ATOMIC_RELEASE);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void instr_seccomp_probe_once(void)
{
    if (!__atomic_load_n(&has_probed, __ATOMIC_ACQUIRE))
        instr_seccomp_probe();
}

bool instr_seccomp_allows(enum instr_kernel_feature feature)
{
    return !__atomic_load_n(&fatal[feature], __ATOMIC_RELAXED);
}

int instr_seccomp_allows_call(const char *name)
{
    for (int i = 0; i < CALLS; i++)
        if (strcmp(calls[i].name, name) == 0)
            return instr_seccomp_allows(calls[i].feature);
    return true;
}
