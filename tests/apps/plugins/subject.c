/* Does known amounts of what the plugins measure. */
#include "sampled.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int own_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/* Rank 0 sends three messages of 1,000 bytes, each after 50 ms. One more goes in a pause. */
static void messages(void)
{
    static char data[1000];
    for (int i = 0; i < 4; i++) {
        if (i == 3)
            MPI_Pcontrol(0);
        if (own_rank() == 0) {
            burn(0.05);
            MPI_Send(data, sizeof data, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    MPI_Pcontrol(1);
}

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static void memory_and_sleep(void)
{
    size_t size = 200 << 20;
    char *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, size, MADV_NOHUGEPAGE);
    memset(block, 1, size);
    munmap(block, size);
    for (int i = 0; i < 100; i++)
        usleep(1000);
    int moves = 0;
    for (int i = 0; i < 20; i++) {
        int before = sched_getcpu();
        move_to(i % 2);
        moves += sched_getcpu() != before;
    }
    /* A rival on the same CPU keeps this thread waiting in the run queue. */
    if (fork() == 0) {
        burn(0.3);
        _exit(0);
    }
    burn(0.3);
    MPI_Pcontrol(0);
    burn(0.5);
    MPI_Pcontrol(1);
    printf("%d\n", moves);
}

static void files(void)
{
    static char block[1000];
    char name[32];
    snprintf(name, sizeof name, "posix-%d", own_rank());
    int fd = open(name, O_RDWR | O_CREAT, 0640);
    for (int i = 0; i < 7; i++)
        REQUIRE(write(fd, block, sizeof block) == sizeof block); /* the writing line */
    REQUIRE(pread(fd, block, sizeof block, 6500) == 500);
    close(fd);

    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], block, 9) == 9 && read(ends[0], block, 9) == 9);
    REQUIRE(open("missing", O_RDONLY) < 0);

    snprintf(name, sizeof name, "stdio-%d", own_rank());
    FILE *stream = fopen(name, "w+");
    fprintf(stream, "%05d %.1f\n", 42, 1.5);
    fwrite(block, 10, 20, stream);
    rewind(stream);
    REQUIRE(fgets(block, sizeof block, stream) && strcmp(block, "00042 1.5\n") == 0);
    REQUIRE(fread(block, 1, sizeof block, stream) == 200);
    fclose(stream);

    /* The descriptor of a pipe, and then one that was not open, pass to a file unseen. */
    stream = popen("echo pipe", "r");
    fd = fileno(stream);
    REQUIRE(fgets(block, sizeof block, stream) && pclose(stream) == 0 && read(fd, block, 1) < 0);
    char temporary[] = "temporary-XXXXXX";
    int reused = mkstemp(temporary);
    snprintf(name, sizeof name, "temporary-%d", own_rank());
    REQUIRE(rename(temporary, name) == 0 && write(reused, block, 30) == 30);
    volatile size_t unknown_size = 20;
    REQUIRE(pread(reused, block, unknown_size, 0) == 20);

    /* And that of a folder passes to a pipe. */
    snprintf(name, sizeof name, "folder-%d", own_rank());
    REQUIRE(mkdir(name, 0700) == 0 && closedir(fdopendir(open(name, O_RDONLY))) == 0);
    REQUIRE(pipe(ends) == 0 && write(ends[1], block, 9) == 9 && read(ends[0], block, 9) == 9);

    MPI_File shared;
    MPI_File_open(MPI_COMM_WORLD, "by-mpi", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &shared);
    MPI_File_write_at(shared, 1000 * own_rank(), block, 1000, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
}

/* Rank 1 receives 50 messages only after all have arrived. */
static void backlog(void)
{
    int level, value = 0;
    MPI_Query_thread(&level);
    REQUIRE(level == MPI_THREAD_SINGLE);
    for (int i = 0; i < 50 && own_rank() == 0; i++)
        MPI_Send(&value, 1, MPI_INT, 1, i, MPI_COMM_WORLD);
    for (int i = 0; i < 5; i++) {
        usleep(20000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < 50 && own_rank() == 1; i++)
        MPI_Recv(&value, 1, MPI_INT, 0, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Five of them are measured. */
static void barriers(void)
{
    for (int i = 0; i < 12; i++) {
        if (i == 3 || i == 10)
            MPI_Pcontrol(i == 10);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Pcontrol(0);
}

static void bulk(void)
{
    static char data[20 << 20];
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(data, sizeof data, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 runs the scripts step-1, step-2 and so on, with a flush after each. */
static void steps(void)
{
    for (int step = 1;; step++) {
        char script[32], command[40];
        snprintf(script, sizeof script, "step-%d", step);
        if (access(script, F_OK) != 0)
            return;
        snprintf(command, sizeof command, "sh %s", script);
        MPI_Barrier(MPI_COMM_WORLD);
        REQUIRE(own_rank() != 0 || system(command) == 0);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Pcontrol(2);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"messages", messages}, {"os", memory_and_sleep},
        {"files", files},       {"backlog", backlog},
        {"bulk", bulk},         {"steps", steps},
        {"barriers", barriers}, {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}
