/* Takes a signal each million cycles (or nanoseconds, with no PMU), and each 64 page faults.
 * cc overflow.c $(pkg-config --cflags --libs instr) */
#include <instr/instr.h>
#include <stdio.h>

static volatile double data[1 << 20];

/* A signal handler: it may not print or allocate. */
static void on_overflow(const instr_overflow *overflow, void *user)
{
    int *counts = user;
    for (int event = 0; event < 2; event++)
        counts[event] += overflow->mask >> event & 1;
}

static int fail(void)
{
    fprintf(stderr, "%s\n", instr_last_error());
    return 1;
}

int main(void)
{
    instr_capabilities can = {.size = sizeof can};
    instr_get_capabilities(&can);
    const char *names[] = {can.hardware_interrupts ? "cycles" : "task-clock", "page-faults"};
    const int64_t thresholds[] = {1000000, 64};
    int counts[2] = {0};

    instr_set *set;
    if (instr_set_create(&set, NULL) < 0)
        return fail();
    for (int i = 0; i < 2; i++) {
        instr_overflow_options options = {.size = sizeof options,
                                          .threshold = thresholds[i],
                                          .handler = on_overflow,
                                          .user = counts};
        if (instr_set_add(set, names[i]) < 0 || instr_set_overflow(set, i, &options) < 0)
            return fail();
    }

    instr_set_start(set);
    for (int i = 0; i < 20 << 20; i++)
        data[i % (1 << 20)] += i;
    instr_set_stop(set);
    instr_set_destroy(set);

    for (int i = 0; i < 2; i++)
        printf("%s overflowed %d times\n", names[i], counts[i]);
    return 0;
}
