/* Spends its time where a measurement is apt to miss it. Usage: elsewhere SCENARIO */
#include "sampled.h"

#include <fcntl.h>
#include <instr/instr.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

BURNER(read_mesh)
BURNER(solve)
BURNER(write_out)

static int close_files(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    write_out(0.3);
    return MPI_Barrier(MPI_COMM_WORLD);
}

static void before_init(void)
{
    read_mesh(0.2);
    usleep(200000);
}

static void leave_work_to_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_files, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    solve(0.1);
}

/* One is waited for. The other has not ended when the measurement does. */
static void start_children(void)
{
    int ready[2];
    char byte = 0;
    REQUIRE(pipe(ready) == 0);
    for (int lingers = 0; lingers < 2; lingers++) {
        pid_t child = fork();
        if (child == 0) {
            solve(0.2);
            _exit(lingers && write(ready[1], &byte, 1) != 1);
        }
        REQUIRE(lingers ? read(ready[0], &byte, 1) == 1 : waitpid(child, NULL, 0) == child);
    }
}

static int run_c11_thread(void *seconds)
{
    solve(*(double *)seconds);
    return -7;
}

static void start_c11_thread(void)
{
    thrd_t thread;
    int result;
    REQUIRE(thrd_create(&thread, run_c11_thread, &(double){0.3}) == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void on_timer(union sigval done)
{
    solve(0.3);
    REQUIRE(write(done.sival_int, "", 1) == 1);
}

static void work_in_a_timer(void)
{
    int done[2];
    char byte;
    timer_t timer;
    REQUIRE(pipe(done) == 0);
    struct sigevent notice = {.sigev_value.sival_int = done[1], .sigev_notify = SIGEV_THREAD};
    notice.sigev_notify_function = on_timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &notice, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    REQUIRE(read(done[0], &byte, 1) == 1);
}

/* By the clock, since a run of under 0.1 s gets no findings. */
static void bypass(void)
{
    for (double began = MPI_Wtime(), elapsed = 0; elapsed < 0.4;) {
        elapsed = MPI_Wtime() - began;
        for (int i = 0; i < 1000; i++)
            PMPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
}

static void bypass_and_wait(void)
{
    int rank;
    MPI_Comm copy;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solve(rank * 0.4);
    PMPI_Comm_dup(MPI_COMM_WORLD, &copy);
}

static void ask_a_local_question(void)
{
    for (int i = 0, flag; i < 50000000; i++)
        MPI_Comm_test_inter(MPI_COMM_WORLD, &flag);
}

static void probe(void)
{
    for (int i = 0, flag; i < 3000000; i++)
        MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static void come_late_to_the_end(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    usleep(rank * 1000000);
}

/* Every thread must take part in a change of user. */
static void finalize_past_instr(void)
{
    PMPI_Finalize();
    alarm(10);
    REQUIRE(seteuid(geteuid()) == 0);
    exit(0);
}

static pthread_mutex_t timed_mutex = PTHREAD_MUTEX_INITIALIZER, robust_mutex;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

static void *wait_in_a_way(void *way)
{
    char byte;
    solve(0.02);
    if (strcmp(way, "timed") == 0)
        pthread_mutex_timedlock(&timed_mutex, &(struct timespec){time(NULL) + 60});
    else if (strcmp(way, "robust") == 0)
        pthread_mutex_lock(&robust_mutex);
    else if (strcmp(way, "rwlock") == 0)
        pthread_rwlock_rdlock(&rwlock);
    else
        REQUIRE(mkfifo(way, 0600) == 0 && read(open(way, O_RDWR), &byte, 1) == 1);
    return NULL;
}

static void leave_threads_waiting(void)
{
    static char *const ways[] = {"timed", "robust", "rwlock", "fifo"};
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust_mutex, &attributes);
    pthread_mutex_lock(&robust_mutex);
    pthread_mutex_lock(&timed_mutex);
    pthread_rwlock_wrlock(&rwlock);
    for (int i = 0; i < 4; i++) {
        pthread_create(&(pthread_t){0}, NULL, wait_in_a_way, ways[i]);
        usleep(150000);
    }
    usleep(300000);
}

static void watch_the_clock(void)
{
    for (double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;)
        ;
}

static void mark_tiny_regions(void)
{
    for (int i = 0; i < 400000; i++) {
        instr_region_begin("tiny");
        instr_region_end("tiny");
    }
}

static void write_tiny_pieces(void)
{
    FILE *file = fopen("bytes", "w");
    for (int i = 0; i < 4000000; i++)
        fwrite("xy", 1, 2, file);
    fclose(file);
}

/* The ranks take turns, so a stop finds one at work and the other in MPI. */
static void take_steps(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("%d %d\n", rank, (int)getpid());
    fflush(stdout);
    for (int step = 0; step < 50; step++) {
        for (int turn = 0; turn < 2; turn++) {
            solve(rank == turn ? 0.01 : 0);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
}

static void deadlock(void)
{
    instr_region_begin("stuck");
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void die_in_a_deadlock(void)
{
    alarm(2);
    deadlock();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"window", leave_work_to_finalize, before_init},
        {"children", start_children},
        {"c11", start_c11_thread},
        {"timer-thread", work_in_a_timer},
        {"bypass", bypass},
        {"bypass-wait", bypass_and_wait},
        {"question", ask_a_local_question},
        {"probe", probe},
        {"late", come_late_to_the_end},
        {"past-finalize", finalize_past_instr},
        {"waiters", leave_threads_waiting},
        {"clock", watch_the_clock},
        {"regions", mark_tiny_regions},
        {"bytes", write_tiny_pieces},
        {"steps", take_steps},
        {"deadlock", die_in_a_deadlock},
        {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}
