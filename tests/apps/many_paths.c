/* Touches one fresh page on each of 8,192 call paths. */
#include "sampled.h"

#include <sys/mman.h>
#include <unistd.h>

enum { LEVELS = 13, PATHS = 1 << LEVELS };

typedef void step(volatile char *page, int path);
static step left, right;

/* `path` holds the turns still to take, below a leading 1. */
#define STEP(name)                                                                                 \
    __attribute__((noinline)) static void name(volatile char *page, int path)                      \
    {                                                                                              \
        if (path == 1)                                                                             \
            *page = 1;                                                                             \
        else                                                                                       \
            (path & 1 ? left : right)(page, path >> 1);                                            \
        __asm__ volatile("" : : "r"(__LINE__));                                                    \
    }

STEP(left)
STEP(right)

int main(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, PATHS * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, PATHS * page, MADV_NOHUGEPAGE);
    BEGIN_MEASUREMENT();
    for (int path = 0; path < PATHS; path++)
        left(memory + path * page, PATHS | path);
    END_MEASUREMENT();
    return 0;
}
