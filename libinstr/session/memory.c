#include "session/memory.h"

enum { FIRST_BUDGET = 4 << 20, THREAD_BUDGET = 384 << 10 };

static int64_t budget_left, budget_ungranted;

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
