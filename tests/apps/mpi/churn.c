/* Makes and frees communicators and requests, and prints its resident kilobytes early and late. */
#include "expect.h"

#include <sys/resource.h>

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void churn(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        MPI_Comm comm;
        MPI_Request r[2];
        MPI_Status statuses[2];
        int out = 0, in;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &r[0]);
        MPI_Issend(&out, 1, MPI_INT, 0, 0, comm, &r[1]);
        MPI_Waitall(2, r, statuses);
        MPI_Comm_free(&comm);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    long rounds = strtol(argv[1], NULL, 10);
    begin(MPI_THREAD_SINGLE);
    churn(rounds / 10);
    long early = peak_kilobytes();
    churn(rounds - rounds / 10);
    printf("%ld %ld\n", early, peak_kilobytes());
    return end();
}
