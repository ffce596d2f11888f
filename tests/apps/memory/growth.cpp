// Usage: growth SECONDS MODE...    with a mode for each rank, of which the last repeats.
// Every rank also churns a large block and many small ones. Then it prints its rank, the bytes that
// it kept, the bytes that it churned, and the seconds that it took.
//   blocks   keeps large blocks from malloc      nodes    keeps small ones from new
//   mapped   keeps pages from mmap               ramp     keeps blocks for half of the run
//   churn    keeps nothing                       killed   as blocks, and then dies of SIGKILL
#define OMPI_SKIP_MPICXX
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mpi.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline, noclone))

enum { STEPS_A_SECOND = 25, KEPT_IN_A_STEP = 2 << 20, SCRATCH = 34 << 20, NODES = 2048 };

struct Node {
    Node *next;
    char payload[1024 - sizeof(Node *)];
};

static Node *history;
static void *volatile sink;

FUNCTION void record_history()
{
    Node *block = static_cast<Node *>(malloc(KEPT_IN_A_STEP)); /* the keeping line */
    memset(block, 1, KEPT_IN_A_STEP);
    block->next = history;
    history = block;
}

FUNCTION void record_nodes()
{
    for (int i = 0; i < NODES; i++)
        history = new Node{history, {1}};
}

FUNCTION void record_pages()
{
    sink = mmap(nullptr, KEPT_IN_A_STEP, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

FUNCTION void scratch()
{
    sink = memset(malloc(SCRATCH), 1, SCRATCH / 8);
    free(sink);
    for (int i = 0; i < NODES; i++)
        delete static_cast<Node *>(sink = new Node);
}

static bool refuses_too_much()
{
    try {
        sink = operator new(static_cast<size_t>(1) << 60);
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::string mode = argv[std::min(2 + rank, argc - 1)];
    int steps = static_cast<int>(atof(argv[1]) * STEPS_A_SECOND);
    long kept = 0;
    double start = MPI_Wtime();
    for (int step = 1; step <= steps; step++) {
        scratch();
        if (mode != "churn" && (mode != "ramp" || step <= steps / 2)) {
            (mode == "nodes" ? record_nodes : mode == "mapped" ? record_pages : record_history)();
            kept += KEPT_IN_A_STEP;
        }
        usleep(static_cast<useconds_t>(
            1e6 * std::max(0.0, start + 1.0 * step / STEPS_A_SECOND - MPI_Wtime())));
    }
    printf("%d %ld %ld %.3f\n", rank, kept, steps * (SCRATCH + NODES * sizeof(Node)),
           MPI_Wtime() - start);
    fflush(stdout);
    if (mode == "killed")
        raise(SIGKILL);
    // As a tidy program does, which must not hide the growth.
    for (Node *next; mode == "blocks" && history; history = next) {
        next = history->next;
        free(history);
    }
    MPI_Finalize();
    return !refuses_too_much();
}
