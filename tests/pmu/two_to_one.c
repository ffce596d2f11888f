/* On each rank, `larger` runs 200 million instructions and `smaller` 100 million. */
#include <mpi.h>
#include <stdio.h>

#define ROUNDS 10
#define SEPARATE __attribute__((noipa, optimize("no-optimize-sibling-calls", "omit-frame-pointer")))

SEPARATE static void spin(long instructions)
{
    for (long left = instructions / 2; left > 0; left--)
        __asm__ volatile("");
}

SEPARATE static void larger(void)
{
    spin(200000000 / ROUNDS);
}

SEPARATE static void smaller(void)
{
    spin(100000000 / ROUNDS);
}

SEPARATE static int step(void)
{
    int one = 1, ranks;
    larger();
    smaller();
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return ranks;
}

int main(int argc, char **argv)
{
    int total = 0;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < ROUNDS; i++)
        total += step();
    printf("total %d\n", total);
    return MPI_Finalize();
}
