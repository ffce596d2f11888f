/* Prints, or requires, each thing about its process that a tool could change.
 * Usage: state SCENARIO. With -DLIBRARY, what it loads. */
#include "sampled.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_thread(void *(*routine)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *call_new_function(void *unused)
{
    int number = 0;
    MPI_Scan(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    return unused;
}

#ifdef LIBRARY

/* The loader's lock is held meanwhile. */
static __attribute__((constructor)) void wait_for_a_thread_in_mpi(void)
{
    run_thread(call_new_function);
}

#else

static void *do_nothing(void *unused)
{
    return unused;
}

static void compute(void)
{
    for (volatile int i = 0; i < 30000000; i++)
        ;
}

/* First calls, repeated calls, requests, samples, threads and pauses, with no floating point. */
static void do_a_little_of_everything(void (*check)(void))
{
    static int in[100], out;
    MPI_Request requests[100];
    for (int round = 0; round < 300; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        check();
        for (int i = 0; i < 100; i++)
            MPI_Irecv(&in[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
        for (int i = 0; i < 100; i++)
            MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Waitall(100, requests, MPI_STATUSES_IGNORE);
        check();
    }
    compute();
    check();
    run_thread(do_nothing);
    for (int level = 0; level <= 2; level++)
        MPI_Pcontrol(level);
    check();
}

static void check_errno(void)
{
    REQUIRE(errno == ENOTTY);
}

static void keep_errno(void)
{
    errno = ENOTTY;
    do_a_little_of_everything(check_errno);
}

static void check_flags(void)
{
    REQUIRE(!fetestexcept(FE_ALL_EXCEPT) && fegetround() == FE_UPWARD);
}

static void *check_flags_on_thread(void *unused)
{
    check_flags();
    return unused;
}

static void keep_flags(void)
{
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    do_a_little_of_everything(check_flags);
    run_thread(check_flags_on_thread);
    feenableexcept(FE_ALL_EXCEPT);
    do_a_little_of_everything(check_flags);
    run_thread(check_flags_on_thread);
    fedisableexcept(FE_ALL_EXCEPT);
}

static const char *message;

static void check_message(void)
{
    REQUIRE(strncmp(message, "absent.so", strlen("absent.so")) == 0);
}

static void keep_dlerror(void)
{
    REQUIRE(!dlerror() && !dlopen("absent.so", RTLD_NOW));
    call_new_function(NULL);
    REQUIRE((message = dlerror()));
    do_a_little_of_everything(check_message);
}

static int wait_while_listing(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    run_thread(call_new_function);
    return 1;
}

static void hold_list_of_libraries(void)
{
    dl_iterate_phdr(wait_while_listing, NULL);
}

static void hold_loader(void)
{
    REQUIRE(dlopen(getenv("LIBRARY"), RTLD_NOW));
}

static void on_signal(int number)
{
    (void)number;
}

static void print_signals(void)
{
    for (int number = 1; number < SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        int kind = action.sa_handler == on_signal ? 2 : action.sa_handler == SIG_IGN;
        bool is_set = action.sa_handler != SIG_DFL;
        printf("%d:%d,%x,%lx ", number, is_set + kind, is_set ? action.sa_flags : 0,
               action.sa_mask.__val[0]);
    }
    sigset_t all, blocked, pending;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &blocked);
    compute();
    sigpending(&pending);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("\nblocked %lx, pending %lx, stack %d %zu\n", blocked.__val[0], pending.__val[0],
           stack.ss_flags, stack.ss_size);
}

static void set_handlers(void)
{
    REQUIRE(signal(SIGUSR1, on_signal) != SIG_ERR && signal(SIGUSR1, on_signal) == on_signal);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
}

static void print_process(void)
{
    print_signals();
    struct rlimit limit;
    for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
        printf("%lld ", (long long)limit.rlim_cur);
    struct itimerval timer;
    for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++)
        REQUIRE(getitimer(which, &timer) == 0 && !timerisset(&timer.it_value));
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int variables = 0;
    for (char **entry = environ; *entry; entry++)
        variables +=
            strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0 && !strstr(*entry, "_MCA_");
    printf("\numask %o, %d CPUs, priority %d, %d variables, children %d\n", umask(022),
           CPU_COUNT(&cpus), getpriority(PRIO_PROCESS, 0), variables,
           waitpid(-1, NULL, WNOHANG | __WALL));
}

static void show_process(void)
{
    set_handlers();
    print_process();
}

static void write_to_what_was_stderr(void)
{
    fclose(stderr);
    FILE *data = fopen("data", "w");
    REQUIRE(fileno(data) == STDERR_FILENO && fputs("data\n", data) >= 0);
}

static void redirect_stderr(void)
{
    REQUIRE(freopen("log", "w", stderr));
}

static void enter_scratch(void)
{
    REQUIRE(mkdir("scratch", 0700) == 0 && chdir("scratch") == 0);
}

static void remove_scratch(void)
{
    REQUIRE(chdir("..") == 0 && rmdir("scratch") == 0);
}

static pthread_barrier_t everyone;

static void *stay(void *unused)
{
    pthread_barrier_wait(&everyone);
    pause();
    return unused;
}

static void leave_threads(int count)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    pthread_barrier_init(&everyone, NULL, count + 1);
    for (pthread_t thread; count-- > 0;)
        REQUIRE(pthread_create(&thread, &small, stay, NULL) == 0);
    pthread_barrier_wait(&everyone);
}

static void limit_descriptors(void)
{
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}) == 0);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void open_files_beside_threads(void)
{
    int before = count_descriptors(), fd = 0;
    leave_threads(256);
    MPI_Pcontrol(2);
    REQUIRE(count_descriptors() == before);
    for (int i = 0; i < 900; i++)
        REQUIRE((fd = open("/dev/null", O_WRONLY)) >= 0);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    REQUIRE(select(fd + 1, NULL, &set, NULL, NULL) == 1);
}

static volatile bool is_calm;

static void *keep_making_threads(void *unused)
{
    while (!is_calm)
        run_thread(do_nothing);
    return unused;
}

static void *sleep_briefly(void *unused)
{
    usleep(1500);
    return unused;
}

static void *keep_making_sleepers(void *unused)
{
    while (!is_calm)
        run_thread(sleep_briefly);
    return unused;
}

static void count_on_lowest_number(void)
{
    pthread_t makers[2];
    int lowest = dup(0);
    close(lowest);
    run_thread(do_nothing);
    pthread_create(&makers[0], NULL, keep_making_threads, NULL);
    pthread_create(&makers[1], NULL, keep_making_sleepers, NULL);
    for (int i = 0; i < 300000; i++)
        REQUIRE(dup(0) == lowest && close(lowest) == 0);
    is_calm = true;
    pthread_join(makers[0], NULL);
    pthread_join(makers[1], NULL);
}

/* Stacks this large are unmapped when their threads end, and the handles with them. */
static void *keep_detaching_threads(void *unused)
{
    static pthread_t shared;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    for (double end = wall_seconds() + 0.5; wall_seconds() < end; usleep(20))
        pthread_create(&shared, &attributes, do_nothing, NULL);
    return unused;
}

static void share_a_handle(void)
{
    pthread_t makers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&makers[i], NULL, keep_detaching_threads, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(makers[i], NULL);
}

static void print_address_space(void)
{
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fscanf(file, "%ld", &pages) == 1);
    printf("%ld\n", pages * getpagesize() >> 20);
}

static void show_address_space(void)
{
    MPI_Pcontrol(2);
    print_address_space();
    leave_threads(64);
    MPI_Pcontrol(2);
    print_address_space();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"errno", keep_errno},
        {"floating-point", keep_flags},
        {"dlerror", keep_dlerror},
        {"loader", hold_loader},
        {"library-list", hold_list_of_libraries},
        {"process", show_process, set_handlers, print_process},
        {"closed-stderr", write_to_what_was_stderr},
        {"redirected-stderr", compute, redirect_stderr},
        {"scratch", compute, enter_scratch, remove_scratch},
        {"descriptors", open_files_beside_threads, limit_descriptors},
        {"lowest-descriptor", count_on_lowest_number},
        {"shared-handle", share_a_handle},
        {"address-space", show_address_space},
        {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}

#endif
