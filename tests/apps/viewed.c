/* A little of everything that the HTML report and the exports show. Rank 1 is late at every
 * reduction. An argument names one more region. */
#include "sampled.h"

#include <instr/instr.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STEPS = 20, PAGES = 4000, MESSAGE_BYTES = 3000 };

BURNER(heavy)
BURNER(light)
BURNER(surplus)
/* The tests write another name over this one in the program file. */
BURNER(a_placeholder_with_room_for_any_name_that_a_test_may_want_to_give_to_this_function)

__attribute__((noinline)) void descend(int levels)
{
    if (levels > 0)
        descend(levels - 1);
    else
        light(0.01);
    __asm__ volatile("");
}

__attribute__((noinline)) void touch_pages(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        ((volatile char *)memory)[at] = 1;
}

/* Rank 0 sends twice what it gets, so that a transposed matrix would show. */
__attribute__((noinline)) void exchange(int rank)
{
    static char sent[2 * MESSAGE_BYTES], received[2 * MESSAGE_BYTES];
    MPI_Sendrecv(sent, (2 - rank) * MESSAGE_BYTES, MPI_CHAR, 1 - rank, 0, received, sizeof received,
                 MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    touch_pages();
    for (int step = 0; step < STEPS; step++) {
        instr_region_begin("step");
        exchange(rank);
        instr_region_begin(argc > 1 ? argv[1] : "solve");
        heavy(0.02);
        descend(3);
        a_placeholder_with_room_for_any_name_that_a_test_may_want_to_give_to_this_function(0.005);
        instr_region_end(argc > 1 ? argv[1] : "solve");
        if (rank == 1)
            surplus(0.03);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        instr_region_end("step");
    }
    MPI_Finalize();
    return 0;
}
