/* Address histograms: the arithmetic of their buckets, and then real overflows. */
#include "counters/histogram.h"
#include "support.h"

#define OPTIONS(list, ...)                                                                         \
    (&(instr_histogram_options){.size = sizeof(instr_histogram_options),                           \
                                .ranges = list,                                                    \
                                .range_count = sizeof list / sizeof *list,                         \
                                __VA_ARGS__})

static void count(const instr_histogram_options *options, uintptr_t pc, int64_t excess, int times)
{
    struct instr_histogram *histogram;
    assert_ok(instr_histogram_create(&histogram, options));
    while (times-- > 0)
        instr_histogram_count(histogram, pc, excess);
    instr_histogram_destroy(histogram);
}

static void addresses_find_their_buckets(void **state)
{
    (void)state;
    uint32_t pairs[2] = {0}, bytes[3] = {0}, rest[1] = {0};
    const instr_histogram_range ranges[] = {
        {rest, 1, 0, 2}, {pairs, 2, 0x1000, 65536}, {bytes, 3, 0x1004, 131072}};
    for (uintptr_t pc = 0xfff; pc <= 0x1007; pc++)
        count(OPTIONS(ranges, .bucket_bits = 32), pc, 0, (int)pc - 0xffe);
    /* Times the scale, this distance is a multiple of 2^64. */
    count(OPTIONS(ranges, .bucket_bits = 32), 0x1000 + (UINT64_C(1) << 48), 0, 100);
    assert_memory_equal(pairs, ((uint32_t[]){2 + 3, 4 + 5}), sizeof pairs);
    assert_memory_equal(bytes, ((uint32_t[]){6, 7, 8}), sizeof bytes);
    assert_int_equal(rest[0], 1 + 9 + 100);
}

static void buckets_saturate(void **state)
{
    (void)state;
    for (uint32_t modes = 0; modes < 8; modes++) {
        uint16_t small[2] = {UINT16_MAX - 1};
        uint32_t medium[2] = {UINT32_MAX - 1};
        uint64_t large[2] = {UINT64_MAX - 1};
        void *buckets[] = {small, medium, large};
        for (int i = 0; i < 3; i++) {
            const instr_histogram_range ranges[] = {{buckets[i], 2, 64, 65536}};
            count(OPTIONS(ranges, .bucket_bits = 16 << i, .modes = modes, .threshold = 10), 64, 10,
                  50);
        }
        unsigned room = modes & INSTR_HISTOGRAM_COMPRESS ? 1 : 0;
        assert_true(UINT16_MAX - small[0] <= (int)room && UINT32_MAX - medium[0] <= room &&
                    UINT64_MAX - large[0] <= room);
        assert_false(small[1] || medium[1] || large[1]);
    }
}

static int added(uint32_t modes, uint16_t from, int64_t threshold, int64_t excess, int times)
{
    uint16_t bucket = from;
    const instr_histogram_range ranges[] = {{&bucket, 1, 0, 2}};
    count(OPTIONS(ranges, .bucket_bits = 16, .modes = modes, .threshold = threshold), 1, excess,
          times);
    return bucket - from;
}

static void weights_go_from_1_to_255(void **state)
{
    (void)state;
    const int64_t cases[][3] = {{1000, 0, 1}, {1000, 500, 127}, {1000, 1000, 255},
                                {10, 2, 51},  {1, 0, 1},        {1, INT64_MAX, 255}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(added(INSTR_HISTOGRAM_WEIGHTED, 0, cases[i][0], cases[i][1], 1),
                         cases[i][2]);
    assert_int_equal(added(INSTR_HISTOGRAM_PLAIN, 0, 1000, 500, 1), 1);
}

static void modes_drop_their_share_and_combine(void **state)
{
    (void)state;
    enum { RANDOM = INSTR_HISTOGRAM_RANDOM, COMPRESS = INSTR_HISTOGRAM_COMPRESS };
    assert_between(added(RANDOM, 0, 1, 0, 10000), 7300, 7700);
    assert_between(added(COMPRESS, 0, 1, 0, 1000), 980, 1000);
    assert_between(added(COMPRESS, 49152, 1, 0, 4000), 870, 1070);
    assert_between(added(RANDOM | COMPRESS, 32768, 1, 0, 4000), 1350, 1580);
    assert_between(added(RANDOM | INSTR_HISTOGRAM_WEIGHTED, 0, 255, 10, 4000), 29000, 31000);
}

static uint64_t sum(const uint64_t *buckets, int length)
{
    uint64_t total = 0;
    while (length-- > 0)
        total += buckets[length];
    return total;
}

static void overflows_land_in_the_working_function(void **state)
{
    const struct subject *subject = subject_of(state), *other = need(OTHER_BREAKPOINT);
    uint64_t own[CODE_SIZE] = {0}, others[CODE_SIZE / 2] = {0}, rest[1] = {0}, second[1] = {0};
    const instr_histogram_range ranges[] = {{own, CODE_SIZE, (uintptr_t)subject->work, 131072},
                                            {others, CODE_SIZE / 2, (uintptr_t)other->work, 65536},
                                            {rest, 1, 0, 2}};
    const instr_histogram_range second_ranges[] = {{second, 1, (uintptr_t)other->work, 1}};
    instr_set *set = SET((), subject->event, other->event);
    assert_ok(instr_set_histogram(set, 0,
                                  OPTIONS(ranges, .bucket_bits = 64, .threshold = subject->unit)));
    assert_ok(
        instr_set_histogram(set, 1, OPTIONS(second_ranges, .bucket_bits = 64, .threshold = 10)));
    measure(set, subject, 6 * subject->unit + subject->unit * 3 / 4);
    measure(set, other, 40);
    assert_int_equal(sum(own, CODE_SIZE) + rest[0], 6);
    assert_between(rest[0], 0, subject->slack ? 1 : 0);
    assert_int_equal(sum(others, CODE_SIZE / 2), 0);
    assert_int_equal(second[0], 4);
    instr_set_destroy(set);
}

static void a_timer_fills_a_weighted_histogram(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    volatile uint16_t bucket = 0;
    const instr_histogram_range ranges[] = {{(void *)&bucket, 1, 0, 2}};
    instr_set *set = SET((), subject->event);
    assert_ok(instr_set_histogram(set, 0,
                                  OPTIONS(ranges, .delivery = INSTR_DELIVER_TIMER,
                                          .bucket_bits = 16, .threshold = 5,
                                          .modes = INSTR_HISTOGRAM_WEIGHTED, .timer_us = 50000)));
    assert_ok(instr_set_start(set));
    subject->work(7);
    for (int patience = 100; !bucket && patience > 0; patience--)
        spin_us(10000);
    assert_int_equal(bucket, 255 * 2 / 5);
    instr_set_destroy(set);
}

static void bad_histograms_are_refused(void **state)
{
    (void)state;
    need_event("page-faults");
    uint16_t bucket;
    instr_histogram_range ranges[] = {{&bucket, 1, 0, 2}};
    instr_set *set = SET((), "page-faults");
    assert_error(instr_set_histogram(set, 0, OPTIONS(ranges, .bucket_bits = 8, .threshold = 1)),
                 INSTR_EINVAL, "16, 32 or 64");
    assert_error(instr_set_histogram(set, 0, OPTIONS(ranges, .bucket_bits = 16)), INSTR_EINVAL,
                 "threshold");
    assert_ok(instr_set_histogram(set, 0, OPTIONS(ranges, .bucket_bits = 16, .threshold = 1)));
    assert_error(instr_set_attach(set, INSTR_TARGET_PROCESS, 0), INSTR_EUNSUPPORTED, "histogram");
    ranges[0].scale = 131073;
    assert_error(instr_set_histogram(set, 0, OPTIONS(ranges, .bucket_bits = 16, .threshold = 1)),
                 INSTR_EINVAL, "scale");
    instr_set_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_find_their_buckets),
        cmocka_unit_test(buckets_saturate),
        cmocka_unit_test(weights_go_from_1_to_255),
        cmocka_unit_test(modes_drop_their_share_and_combine),
        ON_ALL(overflows_land_in_the_working_function),
        cmocka_unit_test(a_timer_fills_a_weighted_histogram),
        cmocka_unit_test(bad_histograms_are_refused),
    };
    return RUN_AS_EACH_USER(tests);
}
