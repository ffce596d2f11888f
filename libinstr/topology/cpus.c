#include "topology/cpus.h"

#include <sched.h>
#include <string.h>

enum { WORD_BITS = 8 * sizeof(unsigned long) };

void instr_cpus_add(struct instr_cpus *cpus, int number)
{
    if (number >= 0 && number < INSTR_MOST_CPUS)
        cpus->words[number / WORD_BITS] |= 1ul << number % WORD_BITS;
}

bool instr_cpus_has(const struct instr_cpus *cpus, int number)
{
    return number >= 0 && number < INSTR_MOST_CPUS &&
           cpus->words[number / WORD_BITS] >> number % WORD_BITS & 1;
}

int instr_cpus_count(const struct instr_cpus *cpus)
{
    return CPU_COUNT_S(sizeof *cpus, (const cpu_set_t *)cpus);
}

bool instr_cpus_equal(const struct instr_cpus *a, const struct instr_cpus *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

void instr_cpus_print(const struct instr_cpus *cpus, FILE *output)
{
    const char *separator = "";
    for (int number = 0, left = instr_cpus_count(cpus); left > 0; number++) {
        if (!instr_cpus_has(cpus, number))
            continue;
        left--;
        if (!instr_cpus_has(cpus, number - 1))
            fprintf(output, "%s%d", separator, number);
        else if (!instr_cpus_has(cpus, number + 1))
            fprintf(output, "-%d", number);
        separator = ",";
    }
}

bool instr_cpus_of_thread(pid_t thread, struct instr_cpus *cpus)
{
    memset(cpus, 0, sizeof *cpus);
    return sched_getaffinity(thread, sizeof *cpus, (cpu_set_t *)cpus) == 0;
}

bool instr_cpus_bind_thread(pid_t thread, const struct instr_cpus *cpus)
{
    return sched_setaffinity(thread, sizeof *cpus, (const cpu_set_t *)cpus) == 0;
}
