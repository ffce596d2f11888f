/* Heat flow through a plate, cut into one strip of rows for each rank.
 *
 * It has a planted fault. A chemical reaction goes on in the plate's lowest rows, and it is costly
 * to compute. Those rows all belong to the last rank, so the others wait for it in every step.
 *
 *     mpicc -g -O2 solver.c -o solver -lm
 *     mpirun -np 2 instr run ./solver && instr report
 *
 * `./solver balanced` spreads the reaction over all strips, and the finding goes away. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 256, COLUMNS = 512, REACTING_ROWS = 48, STEPS = 4000 };

/* Rows 0 and ROWS + 1 are copies of the neighbours' edges. */
typedef double strip[ROWS + 2][COLUMNS];

/* Keeps each phase a function of its own, as it would be in a program of many files. */
#define PHASE __attribute__((noinline))

PHASE void exchange_edges(strip heat, int rank, int ranks)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(heat[1], COLUMNS, MPI_DOUBLE, above, 0, heat[ROWS + 1], COLUMNS, MPI_DOUBLE, below,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(heat[ROWS], COLUMNS, MPI_DOUBLE, below, 1, heat[0], COLUMNS, MPI_DOUBLE, above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

PHASE void react(strip heat, int rows)
{
    for (int i = ROWS + 1 - rows; i <= ROWS; i++)
        for (int j = 1; j < COLUMNS - 1; j++)
            heat[i][j] += 1e-3 * exp(-1 / heat[i][j]) * pow(heat[i][j], 0.3);
}

/* Returns the sum of the squared changes. */
PHASE double diffuse(strip heat, strip next)
{
    double change = 0;
    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j < COLUMNS - 1; j++) {
            next[i][j] = (heat[i - 1][j] + heat[i + 1][j] + heat[i][j - 1] + heat[i][j + 1]) / 4;
            change += (next[i][j] - heat[i][j]) * (next[i][j] - heat[i][j]);
        }
    return change;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int reacting_rows = rank == ranks - 1 ? REACTING_ROWS : 0;
    if (argc > 1 && strcmp(argv[1], "balanced") == 0)
        reacting_rows = REACTING_ROWS / ranks;

    static strip heat[2];
    for (int i = 0; i < ROWS + 2; i++)
        for (int j = 0; j < COLUMNS; j++)
            heat[0][i][j] = heat[1][i][j] = j == 0 ? 2 : 1;

    double total_change = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_edges(heat[step % 2], rank, ranks);
        react(heat[step % 2], reacting_rows);
        double change = diffuse(heat[step % 2], heat[(step + 1) % 2]);
        MPI_Allreduce(&change, &total_change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }

    if (rank == 0)
        printf("%d steps, residual %.3g\n", STEPS, sqrt(total_change));
    MPI_Finalize();
    return 0;
}
