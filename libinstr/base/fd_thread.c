#include "base/fd_thread.h"

#include "base/descriptors.h"
#include "base/error.h"
#include "base/futex.h"
#include "base/heap.h"
#include "base/own_thread.h"
#include "base/raw_file.h"

#include <errno.h>
#include <stdio.h>

enum { STACK_SIZE = 256 << 10 };

/* In short waits, so that a job that is suspended meanwhile uses up only one. */
enum { WAITS_FOR_A_TURN = 100, WAIT_NS = 10000000 };

struct instr_fd_thread {
    struct instr_fd_thread *next;
    pthread_t handle;
    bool has_own_table, has_ended;
    bool taken;
    unsigned releases, asked, done; /* futexes */
    void (*work)(void *);
    void *argument;
};

static struct instr_fd_thread *first;
static pid_t owner;
static __thread struct instr_fd_thread *self __attribute__((tls_model("initial-exec")));
static __thread bool is_asking __attribute__((tls_model("initial-exec")));

static void *serve(void *thread)
{
    self = thread;
    instr_own_thread_enter();
    bool is_first = !instr_fd_thread_first();
    self->has_own_table = instr_descriptors_detach(is_first ? STDERR_FILENO + 1 : 0);
    for (int fd = 0; self->has_own_table && fd < STDERR_FILENO; fd++)
        instr_raw_close(fd);
    instr_own_work_begin();
    for (unsigned served = 1;; served++) {
        instr_futex_raise_to(&self->done, served);
        if (self->has_ended)
            return NULL;
        instr_futex_await(&self->asked, served + 1, INSTR_NEVER);
        self->work(self->argument);
    }
}

static int add_thread(struct instr_fd_thread **link)
{
    struct instr_fd_thread *thread = instr_heap_get(sizeof *thread);
    if (!thread)
        return ENOMEM;
    thread->asked = 1;
    int error = instr_own_thread_create(&thread->handle, STACK_SIZE, serve, thread);
    if (error) {
        instr_heap_put(thread);
        return error;
    }
    instr_futex_await(&thread->done, 1, INSTR_NEVER);
    __atomic_store_n(link, thread, __ATOMIC_RELEASE);
    return 0;
}

int instr_fd_threads_start(void)
{
    owner = getpid();
    return add_thread(&first);
}

struct instr_fd_thread *instr_fd_thread_first(void)
{
    struct instr_fd_thread *thread = __atomic_load_n(&first, __ATOMIC_ACQUIRE);
    return thread && owner == getpid() ? thread : NULL;
}

struct instr_fd_thread *instr_fd_thread_self(void)
{
    return self && self->has_own_table ? self : NULL;
}

/* The thread may be waiting for a lock that a signal handler's caller holds. */
static bool take_turn(struct instr_fd_thread *thread)
{
    for (int waits = 0; waits < WAITS_FOR_A_TURN;) {
        unsigned releases = instr_futex_read(&thread->releases);
        if (!__atomic_exchange_n(&thread->taken, true, __ATOMIC_ACQUIRE))
            return true;
        waits += !instr_futex_await(&thread->releases, releases + 1, WAIT_NS);
    }
    return false;
}

static bool ask(struct instr_fd_thread *thread, void (*work)(void *), void *argument)
{
    if (!take_turn(thread))
        return false;
    bool lives = !thread->has_ended;
    if (lives) {
        thread->work = work;
        thread->argument = argument;
        instr_futex_raise(&thread->asked);
        instr_futex_await(&thread->done, thread->asked, INSTR_NEVER);
    }
    __atomic_store_n(&thread->taken, false, __ATOMIC_RELEASE);
    instr_futex_raise(&thread->releases);
    return lives;
}

bool instr_fd_thread_run(struct instr_fd_thread *thread, void (*work)(void *), void *argument)
{
    if (!thread || thread == self) {
        int saved_errno = errno;
        work(argument);
        errno = saved_errno;
        return true;
    }
    if (is_asking || owner != getpid())
        return false;
    is_asking = true;
    bool done = ask(thread, work, argument);
    is_asking = false;
    return done;
}

static void end(void *unused)
{
    (void)unused;
    self->has_ended = true;
}

void instr_fd_threads_stop(void)
{
    for (struct instr_fd_thread *thread = __atomic_exchange_n(&first, NULL, __ATOMIC_ACQ_REL);
         thread; thread = thread->next)
        if (instr_fd_thread_run(thread, end, NULL))
            pthread_join(thread->handle, NULL);
}

struct opening {
    int (*open)(void *);
    void *argument;
    int result;
    char cause[512];
};

static void open_here(void *pointer)
{
    struct opening *opening = pointer;
    opening->result = self->has_own_table
                          ? opening->open(opening->argument)
                          : instr_fail(INSTR_EDENIED, "it would take the program's descriptors, as "
                                                      "a filter refuses both close_range and "
                                                      "unshare; allow either system call");
    if (opening->result < 0)
        snprintf(opening->cause, sizeof opening->cause, "%s", instr_last_error());
}

int instr_fd_threads_open(int (*open)(void *), void *argument)
{
    static bool more_is_futile; /* even an empty table was not enough */
    bool is_new = false;
    struct opening opening = {open, argument, INSTR_ENOMEM, "instr's own thread does not answer"};
    for (struct instr_fd_thread *thread = first; thread; thread = thread->next) {
        if (!instr_fd_thread_run(thread, open_here, &opening) || opening.result != INSTR_ENOMEM)
            break;
        more_is_futile |= is_new;
        is_new = !thread->next && !more_is_futile && add_thread(&thread->next) == 0;
    }
    return opening.result < 0 ? instr_fail(opening.result, "%s", opening.cause) : opening.result;
}
