/* Reads the whole set inside the handler, at each multiple of a threshold.
 * cc values_at_overflow.c $(pkg-config --cflags --libs instr) */
#include <instr/instr.h>
#include <inttypes.h>
#include <stdio.h>

#define ROWS 5

static volatile double data[1 << 20];
static int64_t rows[ROWS][2];
static int row_count;

static void on_overflow(const instr_overflow *overflow, void *user)
{
    (void)user;
    if (row_count < ROWS)
        instr_set_read(overflow->set, rows[row_count++]);
}

int main(void)
{
    instr_capabilities can = {.size = sizeof can};
    instr_get_capabilities(&can);
    const char *event = can.hardware_interrupts ? "cycles" : "page-faults";
    instr_overflow_options options = {.size = sizeof options,
                                      .threshold = can.hardware_interrupts ? 5000000 : 20,
                                      .handler = on_overflow};
    instr_set *set;
    if (instr_set_create(&set, NULL) < 0 || instr_set_add(set, event) < 0 ||
        instr_set_add(set, "task-clock") < 0 || instr_set_overflow(set, 0, &options) < 0) {
        fprintf(stderr, "%s\n", instr_last_error());
        return 1;
    }

    instr_set_start(set);
    for (int i = 0; i < 20 << 20; i++)
        data[i % (1 << 20)] = i;
    instr_set_stop(set);
    instr_set_destroy(set);

    for (int i = 0; i < row_count; i++)
        printf("%s %" PRId64 " after %" PRId64 " ns\n", event, rows[i][0], rows[i][1]);
    return 0;
}
