#include "counters/caller.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

__thread pid_t instr_caller_known_tid __attribute__((tls_model("initial-exec")));
static unsigned generation;

pid_t instr_caller_tid(void)
{
    if (!instr_caller_known_tid)
        instr_caller_known_tid = (pid_t)syscall(SYS_gettid);
    return instr_caller_known_tid;
}

unsigned instr_caller_generation(void)
{
    return generation;
}

static void enter_child(void)
{
    instr_caller_known_tid = 0;
    generation++;
}

static void register_hook(void)
{
    pthread_atfork(NULL, NULL, enter_child);
}

void instr_caller_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_hook);
}
