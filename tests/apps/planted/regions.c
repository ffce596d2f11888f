/* Two regions with known efficiencies. Each rank prints, for each, its time outside MPI and in all.
 */
#include "planted.h"

#include <instr/instr.h>

static void phase(const char *name, double ms)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    instr_region_begin(name);
    common_work(ms);
    double worked = seconds_on(CLOCK_MONOTONIC);
    MPI_Barrier(MPI_COMM_WORLD);
    instr_region_end(name);
    printf("%s %d %f %f\n", name, rank, worked - start, seconds_on(CLOCK_MONOTONIC) - start);
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    phase("first", rank == 0 ? 300 : 100);
    phase("second", rank == 0 ? 100 : 200);
    return MPI_Finalize();
}
