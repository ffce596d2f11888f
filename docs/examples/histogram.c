/* Finds the hottest address in a function, as profil(3) does, with a timer for an interrupt.
 * cc histogram.c $(pkg-config --cflags --libs instr) */
#include <instr/instr.h>
#include <stdio.h>

#define BUCKETS 128

__attribute__((noinline)) static void work(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        ;
}

int main(void)
{
    uint32_t buckets[BUCKETS] = {0}, elsewhere = 0;
    const instr_histogram_range ranges[] = {
        {buckets, BUCKETS, .offset = (uintptr_t)work, .scale = 65536}, /* two bytes a bucket */
        {&elsewhere, 1, .offset = 0, .scale = 2},                      /* the catch-all */
    };
    instr_histogram_options options = {.size = sizeof options,
                                       .delivery = INSTR_DELIVER_TIMER,
                                       .threshold = 1000000,
                                       .ranges = ranges,
                                       .range_count = 2,
                                       .bucket_bits = 32};
    const char *event = "cycles";
    instr_set *set;
    int result = instr_set_create(&set, NULL);
    if (result == 0 && (result = instr_set_add(set, event)) == INSTR_EUNSUPPORTED)
        result = instr_set_add(set, event = "task-clock");
    if (result < 0 || instr_set_histogram(set, 0, &options) < 0) {
        fprintf(stderr, "%s\n", instr_last_error());
        return 1;
    }

    instr_set_start(set);
    for (int64_t end = instr_virtual_us() + 200000; instr_virtual_us() < end;)
        work();
    instr_set_stop(set);
    instr_set_destroy(set);

    unsigned total = 0, hottest = 0;
    for (unsigned i = 0; i < BUCKETS; i++) {
        total += buckets[i];
        hottest = buckets[i] > buckets[hottest] ? i : hottest;
    }
    printf("%s: %u samples in work, most at work+%u; %u elsewhere\n", event, total, 2 * hottest,
           elsewhere);
    return 0;
}
