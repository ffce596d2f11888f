/* Relies on what a process's threads share: the loader, descriptors, the environment and the C
 * library's functions. With -DLIBRARY, what the program loads. Usage: shared_state SCENARIO */
#include "sampled.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *return_at_once(void *unused)
{
    return unused;
}

static void run_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, return_at_once, NULL) == 0);
    pthread_join(thread, NULL);
}

#ifdef LIBRARY

/* The loader's lock is held meanwhile. */
static __attribute__((constructor)) void construct(void)
{
    if (getenv("EXIT"))
        exit(3);
    fclose(fopen("constructing", "w"));
    usleep(200000);
    run_thread();
}

#else

static void *load_library(void *unused)
{
    REQUIRE(dlopen(getenv("LIBRARY"), RTLD_NOW));
    return unused;
}

static pthread_t loader;

static void begin_to_load(void)
{
    REQUIRE(pthread_create(&loader, NULL, load_library, NULL) == 0);
    while (access("constructing", F_OK) != 0)
        usleep(1000);
}

static void finish_loading(void)
{
    pthread_join(loader, NULL);
}

static void load_here(void)
{
    load_library(NULL);
}

/* The lowest free number is the program's to count on, and any other is its to take. */
static void count_on_numbers(void)
{
    for (double end = wall_seconds() + 0.3; wall_seconds() < end;) {
        close(STDIN_FILENO);
        for (int fd = 3; fd < 8; fd++)
            close(fd);
        REQUIRE(open("/dev/null", O_RDONLY) == STDIN_FILENO);
        for (int fd = 3; fd < 8; fd++)
            REQUIRE(dup(STDIN_FILENO) == fd);
    }
}

static int pipe_ends[2];

static void make_pipe(void)
{
    REQUIRE(pipe(pipe_ends) == 0 && dup2(pipe_ends[1], 300) == 300 && close(pipe_ends[1]) == 0);
}

/* The read ends only if no copy of the other end is kept. */
static void close_pipe_and_count_on_numbers(void)
{
    char byte;
    REQUIRE(close(300) == 0 && read(pipe_ends[0], &byte, 1) == 0);
    if (!getenv("SHARED_TABLE"))
        count_on_numbers();
}

/* As if setenv had just freed the list. */
static void start_thread_without_environment(void)
{
    char **list = environ;
    environ = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run_thread();
    environ = list;
}

static void leave_output_to_last_thread(void)
{
    printf("buffered\n");
    pthread_exit(NULL);
}

static void work(void)
{
    burn(0.1);
}

/* These stand for a tool or file system that follows descriptors by their numbers. */
static long on_programs_descriptors(long result)
{
    if (syscall(SYS_fcntl, STDOUT_FILENO, F_GETFL) % 4 != O_WRONLY)
        abort();
    return result;
}

int close(int fd)
{
    return (int)on_programs_descriptors(syscall(SYS_close, fd));
}

ssize_t read(int fd, void *data, size_t size)
{
    return on_programs_descriptors(syscall(SYS_read, fd, data, size));
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t at)
{
    return on_programs_descriptors(syscall(SYS_pwrite64, fd, data, size, at));
}

/* This stands for the memory hooks of MPI libraries, which a signal handler must not enter. */
int madvise(void *pages, size_t size, int advice)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    REQUIRE(!sigismember(&mask, SIGURG) || syscall(SYS_gettid) != getpid());
    return (int)syscall(SYS_madvise, pages, size, advice);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"start-while-loading", finish_loading, begin_to_load},
        {"load", load_here},
        {"numbers", close_pipe_and_count_on_numbers, make_pipe},
        {"environment", start_thread_without_environment},
        {"last-thread", leave_output_to_last_thread},
        {"work", work},
        {NULL},
    };
    return play(scenarios, argc > 1 ? argv[1] : "");
}

#endif
