/* Counts several events over a loop, and leaves out those that this machine lacks.
 * cc groups.c $(pkg-config --cflags --libs instr) */
#include <instr/instr.h>
#include <inttypes.h>
#include <stdio.h>

static volatile double data[1 << 20];

int main(void)
{
    const char *wanted[] = {"instructions",  "cache-references", "cache-misses",
                            "branch-misses", "page-faults",      "task-clock"};
    const char *names[6];
    instr_set *set;
    if (instr_set_create(&set, NULL) < 0)
        return 1;
    for (int i = 0; i < 6; i++) {
        int event = instr_set_add(set, wanted[i]);
        if (event >= 0)
            names[event] = wanted[i];
        else
            fprintf(stderr, "%s\n", instr_last_error());
        if (event == INSTR_EUNKNOWN || event == INSTR_EDENIED)
            return 1;
    }

    instr_set_start(set);
    for (int i = 0; i < 1 << 20; i++)
        data[i] = i;
    instr_set_stop(set);

    int64_t values[6];
    instr_set_read(set, values);
    for (int i = 0; i < instr_set_size(set); i++)
        if (values[i] == INSTR_NOT_MEASURED)
            printf("%-18s not measured\n", names[i]);
        else
            printf("%-18s %" PRId64 "\n", names[i], values[i]);
    instr_set_destroy(set);
    return 0;
}
