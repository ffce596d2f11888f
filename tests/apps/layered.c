/* Two callers of one routine. Usage: layered PRESSURE_MS LATE_MS MEGABYTES
 * `pressure` has no time of its own, so only its total shows that it asks more of `interpolate`.
 * Rank 0 alone spends LATE_MS in `boundary`. */
#include "burn.h"

#include <instr/instr.h>
#include <mpi.h>
#include <stdlib.h>

enum { STEPS = 10 };

static volatile int calls; /* keeps the calls from becoming jumps */

__attribute__((noinline)) void interpolate(double ms)
{
    burn(ms / 1e3 / STEPS);
}

__attribute__((noinline)) void transport(void)
{
    interpolate(100);
    calls++;
}

__attribute__((noinline)) void pressure(double ms)
{
    interpolate(ms);
    calls += 2;
}

__attribute__((noinline)) void boundary(double ms)
{
    burn(ms / 1e3 / STEPS);
    calls += 3;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t bytes = (size_t)strtol(argv[3], NULL, 10) << 20;
    char *memory = malloc(bytes + 1);
    for (size_t i = 0; i < bytes; i += 4096)
        ((volatile char *)memory)[i] = 1;
    instr_region_begin("steps");
    for (int step = 0; step < STEPS; step++) {
        transport();
        instr_region_begin("state");
        pressure(strtod(argv[1], NULL));
        instr_region_end("state");
        boundary(rank == 0 ? strtod(argv[2], NULL) : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    instr_region_end("steps");
    free(memory);
    return MPI_Finalize();
}
