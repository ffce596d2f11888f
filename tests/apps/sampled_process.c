/* A program that forks, closes descriptors, moves and makes threads.
 * Usage: sampled_process SCENARIO */
#include "sampled.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(in_child)
BURNER(afterwards)

static void make_children(void)
{
    size_t size = 256 << 20;
    char *heap =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    REQUIRE(heap != MAP_FAILED);
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0) {
            in_child(0.1);
            exit(3); /* with exit handlers and destructors */
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
    }
    REQUIRE(WEXITSTATUS(system("exit 4")) == 4);
    char line[16];
    FILE *pipe = popen("echo hello", "r");
    REQUIRE(pipe && fgets(line, sizeof line, pipe) && strcmp(line, "hello\n") == 0);
    REQUIRE(pclose(pipe) == 0);
    afterwards(0.2);
    printf("%f\n", thread_seconds());
}

enum { DESCRIPTORS = 700 };
static const char content[] = "the program's own bytes";

static void reuse_descriptors(void)
{
    usleep(200000);
    for (int fd = 3; fd < DESCRIPTORS; fd++)
        close(fd);
    int own = open("own", O_RDWR | O_CREAT, 0600);
    REQUIRE(write(own, content, sizeof content) == sizeof content && !lseek(own, 0, SEEK_SET));
    for (int fd = 3; fd < DESCRIPTORS; fd++)
        REQUIRE(dup2(own, fd) == fd);
    usleep(300000);
    afterwards(0.3);
}

static void check_descriptors(void)
{
    char now[2 * sizeof content];
    for (int fd = 3; fd < DESCRIPTORS; fd++)
        REQUIRE(lseek(fd, 0, SEEK_CUR) == 0 && fcntl(fd, F_GETFD) == 0);
    REQUIRE(read(3, now, sizeof now) == sizeof content && strcmp(now, content) == 0);
}

/* Each is opened by a relative name, and first runs after the program has moved away. */
static void load_libraries_and_move(void)
{
    REQUIRE(mkdir("elsewhere", 0700) == 0);
    void *first_address = NULL;
    for (int i = 0; i < 4; i++) {
        void *library = dlopen(i % 2 ? "./libtwo.so" : "./libone.so", RTLD_NOW);
        REQUIRE(library && chdir("elsewhere") == 0);
        void (*enter)(long) = dlsym(library, "enter_library");
        enter(i % 2 ? 50000 : 100000);
        REQUIRE(dlclose(library) == 0 && chdir("..") == 0);
        first_address = i == 0 ? enter : first_address;
        if (i == 1 && enter == first_address)
            puts("same address");
    }
    REQUIRE(chdir("elsewhere") == 0);
    for (double end = thread_seconds() + 0.05; thread_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void *touch_two_pages(void *unused)
{
    long size = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = pages[size] = 1;
    munmap((void *)pages, 2 * size);
    return unused;
}

static void limit_descriptors(void)
{
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}) == 0);
}

static void make_short_threads(void)
{
    enum { THREADS = 5000, AT_ONCE = 10 };
    for (int made = AT_ONCE; made <= THREADS; made += AT_ONCE) {
        pthread_t threads[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++)
            REQUIRE(pthread_create(&threads[i], NULL, touch_two_pages, NULL) == 0);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], NULL);
        if (made == THREADS / 10 || made == THREADS)
            printf("%d %ld\n", count_descriptors(), peak_kilobytes());
    }
}

static pthread_barrier_t crowd;

static void *wait_in_crowd(void *unused)
{
    pthread_barrier_wait(&crowd);
    afterwards(0.005);
    pthread_barrier_wait(&crowd);
    return unused;
}

/* More threads at once than there are descriptors for. The program must still get its own. */
static void make_a_crowd(void)
{
    enum { THREADS = 150, FILES = 100 };
    pthread_t threads[THREADS];
    pthread_barrier_init(&crowd, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, wait_in_crowd, NULL) == 0);
    pthread_barrier_wait(&crowd);
    int files[FILES];
    for (int i = 0; i < FILES; i++)
        REQUIRE((files[i] = open("/dev/null", O_RDONLY)) >= 0);
    for (int i = 0; i < FILES; i++)
        close(files[i]);
    pthread_barrier_wait(&crowd);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *work_briefly(void *unused)
{
    afterwards(0.1);
    return unused;
}

static void run_on_smallest_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    REQUIRE(pthread_create(&thread, &attributes, work_briefly, NULL) == 0);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"children", make_children},
        {"descriptors", reuse_descriptors, NULL, check_descriptors},
        {"libraries", load_libraries_and_move},
        {"short-threads", make_short_threads, limit_descriptors},
        {"smallest-stack", run_on_smallest_stack},
        {"crowd", make_a_crowd, limit_descriptors},
        {NULL},
    };
    return play(scenarios, argc > 1 ? argv[1] : "");
}
