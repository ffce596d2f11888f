/* large_frame DOUBLES [varying]: blocks in a function that has a local array of that length, and is
 * therefore addressed by its frame pointer. No frame below it saves that register. */
#include "sampled.h"

#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

BURNER(compute)

__attribute__((noinline)) static void step(long count, bool fills)
{
    volatile double values[count];
    for (long i = 0; i < (fills ? count : 1); i++)
        values[i] = 1.0 / (double)(i + 3);
    compute(0.002);
    syscall(SYS_ppoll, NULL, 0, &(struct timespec){.tv_nsec = 3000000}, NULL, 0);
    values[0] = values[count - 1];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc >= 2);
    long count = strtol(argv[1], NULL, 10);
    for (long i = 0; i < 200; i++) {
        step(count - (argc > 2 ? 2 * i : 0), i == 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
