#include "session/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_BUDGET = 4 << 20, THREAD_BUDGET = 384 << 10 };

static int64_t budget_left, budget_ungranted;

/* Raw calls: Open MPI and UCX patch the C library's to watch memory, and take locks there that a
 * sample may have interrupted. */
void *instr_pages_get(size_t size)
{
    int saved_errno = errno;
    void *pages = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    /* Neighbouring mappings merge, and a huge page would make 2 MB resident for one row. */
    if (pages != MAP_FAILED)
        syscall(SYS_madvise, pages, size, MADV_NOHUGEPAGE);
    errno = saved_errno;
    return pages == MAP_FAILED ? NULL : pages;
}

void instr_pages_put(void *pages, size_t size)
{
    int saved_errno = errno;
    syscall(SYS_munmap, pages, size);
    errno = saved_errno;
}

static void grant(int64_t size)
{
    if (size > budget_ungranted)
        size = budget_ungranted;
    budget_ungranted -= size;
    instr_budget_return(size);
}

void instr_budget_start(int64_t ceiling)
{
    budget_ungranted = ceiling;
    grant(FIRST_BUDGET);
}

void instr_budget_add_thread(void)
{
    grant(THREAD_BUDGET);
}

bool instr_budget_take(size_t size)
{
    if (__atomic_sub_fetch(&budget_left, (int64_t)size, __ATOMIC_RELAXED) >= 0)
        return true;
    instr_budget_return(size);
    return false;
}

void instr_budget_return(size_t size)
{
    __atomic_add_fetch(&budget_left, (int64_t)size, __ATOMIC_RELAXED);
}
