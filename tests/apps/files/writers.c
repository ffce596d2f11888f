/* Known file traffic. Each rank prints "FUNCTION CALLS BYTES SECONDS" by its own count and clock.
 *   small   many small writes and a sync, through a helper that a second function shares
 *   large   the same bytes in a few large writes
 *   mpi     MPI-IO, blocking and not
 *   many    more files than instr keeps names for */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline, noclone))

enum { BYTES = 16 << 20, MANY = 3000 };

static char data[BYTES];
static int rank;
static double spent;

static void require(int holds)
{
    if (!holds)
        abort();
}

static void tell(const char *function, long calls, long bytes)
{
    printf("%s %ld %ld %.6f\n", function, calls, bytes, spent);
    spent = 0;
}

FUNCTION void put(int fd, long size)
{
    require(write(fd, data, size) == size);
}

FUNCTION void save_fields(int fd, long size)
{
    double start = MPI_Wtime();
    for (long done = 0; done < 3L * BYTES; done += size)
        put(fd, size); /* fields */
    spent = MPI_Wtime() - start;
    tell(__func__, 3L * BYTES / size, 3L * BYTES);
}

FUNCTION void save_particles(int fd, long size)
{
    double start = MPI_Wtime();
    for (long done = 0; done < BYTES; done += size)
        put(fd, size);
    spent = MPI_Wtime() - start;
    tell(__func__, BYTES / size, BYTES);
}

FUNCTION void write_log(void)
{
    char name[32];
    snprintf(name, sizeof name, "log-%d", rank);
    FILE *log = fopen(name, "w");
    require(log != NULL);
    for (int i = 0; i < 100; i++)
        fprintf(log, "%9d\n", i);
    require(fclose(log) == 0);
}

static void checkpoint(long size)
{
    char name[32];
    snprintf(name, sizeof name, "state-%d", rank);
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    save_fields(fd, size);
    save_particles(fd, size);
    require(ftruncate(fd, 0) == 0 && fsync(fd) == 0 && close(fd) == 0);
    write_log();
}

FUNCTION void save_together(const char *name)
{
    enum { STEPS = 32, SIZE = BYTES / 4 };
    MPI_File file;
    require(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                          &file) == MPI_SUCCESS);
    double start = MPI_Wtime();
    for (int i = 0; i < STEPS; i++)
        MPI_File_write_at_all(file, (MPI_Offset)rank * SIZE, data, SIZE, MPI_BYTE,
                              MPI_STATUS_IGNORE);
    spent = MPI_Wtime() - start;
    tell(__func__, STEPS, (long)STEPS * SIZE);
    MPI_File_read_at(file, 0, data, 250, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

FUNCTION void read_ahead(const char *name)
{
    MPI_File file;
    MPI_Request request;
    MPI_Pcontrol(0);
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 0, data, 4000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Pcontrol(1);
    MPI_File_iread_at(file, 0, data, 500, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_File_close(&file);
    require(MPI_File_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) !=
            MPI_SUCCESS);
}

FUNCTION void scatter_files(void)
{
    for (int i = 0; i < MANY; i++) {
        char name[32];
        snprintf(name, sizeof name, "piece-%d-%d", rank, i);
        int fd = open(name, O_WRONLY | O_CREAT, 0644);
        put(fd, 100);
        require(close(fd) == 0 && unlink(name) == 0);
    }
    tell(__func__, MANY, 100L * MANY);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "mpi") == 0) {
        save_together(argc > 2 ? argv[2] : "./shared");
        read_ahead("ahead");
    } else if (strcmp(argv[1], "many") == 0) {
        scatter_files();
    } else {
        checkpoint(strcmp(argv[1], "small") == 0 ? 1024 : BYTES / 2);
    }
    MPI_Finalize();
    return 0;
}
