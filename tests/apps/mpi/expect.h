/* Programs state beside each MPI call what it must count, in expected-RANK.txt. */
#ifndef EXPECT_H
#define EXPECT_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;
static FILE *expected;

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: not true: %s\n", __LINE__, #condition);                      \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static inline int expect_call(int line, const char *call, long sent, long received, int result)
{
    fprintf(expected, "call %d %ld %ld %s\n", line, sent, received, call);
    return result;
}

/* Makes the call, and has its result. */
#define EXPECT(sent, received, call) expect_call(__LINE__, #call, sent, received, call)

/* All the point-to-point traffic between this rank and one other. */
static inline void expect_traffic(int peer, long messages_sent, long bytes_sent,
                                  long messages_received, long bytes_received)
{
    fprintf(expected, "traffic %d %ld %ld %ld %ld\n", peer, messages_sent, bytes_sent,
            messages_received, bytes_received);
}

static inline void begin(int level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    REQUIRE(provided >= level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char path[32];
    snprintf(path, sizeof path, "expected-%d.txt", rank);
    expected = fopen(path, "w");
    REQUIRE(expected);
}

static inline int end(void)
{
    fclose(expected);
    return MPI_Finalize();
}

#endif
