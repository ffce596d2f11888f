/* What only a PMU can show. `make check-pmu` runs it in an emulator, which counts exactly. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

#define THRESHOLD 5000000
#define OVERFLOWS 10

static void too_many_events_are_refused(void **state)
{
    (void)state;
    const struct subject *subject = need(INSTRUCTIONS);
    instr_set *set = SET((), "task-clock");
    int result, counters = (int)capabilities().hardware_counters;
    while ((result = instr_set_add(set, "instructions")) >= 0)
        ;
    assert_error(result, INSTR_ETOOMANY, "INSTR_SET_MULTIPLEX");
    assert_between(instr_set_size(set) - 1, counters, 32);
    measure(set, subject, subject->unit);
    for (int i = 1; i < instr_set_size(set); i++)
        assert_counted(subject, value_of(set, i), subject->unit);
    instr_set_destroy(set);
}

static void too_many_events_take_turns(void **state)
{
    (void)state;
    const struct subject *subject = need(INSTRUCTIONS);
    instr_reading readings[INSTR_SET_MAX_EVENTS];
    instr_set *set = SET((.flags = INSTR_SET_MULTIPLEX), "task-clock");
    int count = 2 * (int)capabilities().hardware_counters + 1, unmeasured = 0;
    while (instr_set_size(set) <= count)
        assert_ok(instr_set_add(set, "instructions"));

    measure(set, subject, 1000); /* too short for all to have a turn */
    for (int i = 1; i <= count; i++)
        unmeasured += value_of(set, i) == INSTR_NOT_MEASURED;
    assert_true(unmeasured > 0);

    int64_t done = 0, percent = getenv("TEST_HAS_PMU") ? 1 : 25;
    assert_ok(instr_set_reset(set));
    assert_ok(instr_set_start(set));
    for (int64_t end = instr_virtual_us() + 15000 * count; instr_virtual_us() < end;) {
        subject->work(subject->unit);
        done += subject->unit;
    }
    assert_ok(instr_set_stop(set));
    assert_ok(instr_set_read_details(set, readings));
    assert_false(readings[0].estimated);
    for (int i = 1; i <= count; i++) {
        assert_true(readings[i].estimated && readings[i].raw < readings[i].value);
        assert_between(readings[i].value, done / 100 * (100 - percent),
                       done / 100 * (100 + percent));
    }
    instr_set_destroy(set);
}

struct crossings {
    int count;
    int64_t values[OVERFLOWS + 1][2];
};

static void keep_values(const instr_overflow *overflow, void *user)
{
    struct crossings *crossings = user;
    if (crossings->count <= OVERFLOWS)
        instr_set_read(overflow->set, crossings->values[crossings->count++]);
}

/* The thread does little but read, so that most overflows interrupt a read. */
static void values_at_overflow_are_accurate(void **state)
{
    (void)state;
    need_event("cycles");
    const struct subject *subject = need(INSTRUCTIONS);
    volatile struct crossings crossings = {0};
    instr_set *set = SET((), "cycles", "instructions");
    assert_true(capabilities().hardware_interrupts && info_of(set, 0).can_interrupt);
    assert_ok(instr_set_overflow(
        set, 0,
        OVERFLOW(.threshold = THRESHOLD, .handler = keep_values, .user = (void *)&crossings)));
    int64_t before[2] = {0}, middle[2], after[2], pause = capabilities().user_reads ? 2 : 2000;
    assert_ok(instr_set_start(set));
    for (int seen = 0; seen < OVERFLOWS && before[0] < (OVERFLOWS + 5) * THRESHOLD;) {
        instr_set_read(set, middle);
        subject->work(pause);
        bool overflowed = crossings.count > seen;
        instr_set_read(set, after);
        for (int i = 0; i < 2; i++) {
            assert_between(middle[i], before[i], after[i]);
            if (overflowed)
                assert_between(crossings.values[seen][i], before[i], after[i]);
            before[i] = overflowed || crossings.count == seen ? middle[i] : before[i];
        }
        seen += overflowed;
    }
    assert_ok(instr_set_stop(set));
    for (int64_t i = 0; i < OVERFLOWS; i++)
        assert_between(crossings.values[i][0] - (i + 1) * THRESHOLD, 0, 10000);
    instr_set_destroy(set);
}

static void reads_in_user_space_are_cheap_and_right(void **state)
{
    (void)state;
    const struct subject *subject = need(INSTRUCTIONS);
    if (getenv("TEST_USER_READS"))
        assert_int_equal(capabilities().user_reads, atoi(getenv("TEST_USER_READS")));
    instr_set *set = SET((), "instructions", "cycles");
    int64_t first[2], second[2], cheapest = INT64_MAX;
    instr_reading by_kernel[2];
    assert_ok(instr_set_start(set));
    for (int i = 0; i < 10; i++) {
        instr_set_read(set, first);
        instr_set_read(set, second);
        cheapest = second[0] - first[0] < cheapest ? second[0] - first[0] : cheapest;
    }
    subject->work(subject->unit);
    usleep(1000);
    assert_ok(instr_set_read(set, first));
    assert_ok(instr_set_read_details(set, by_kernel));
    assert_ok(instr_set_read(set, second));
    assert_counted(subject, first[0], subject->unit);
    for (int i = 0; i < 2; i++)
        assert_between(by_kernel[i].value, first[i], second[i]);
    print_message("a read of two counters takes %lld instructions in user mode\n",
                  (long long)cheapest);
    if (getenv("TEST_USER_READS") && capabilities().user_reads)
        assert_between(cheapest, 1, 120);
    instr_set_destroy(set);
}

static void ignore_sample(const instr_buffered_sample *sample, void *user)
{
    (void)sample;
    (void)user;
}

static void sampling_too_fast_is_counted_as_throttled(void **state)
{
    (void)state;
    need_event("cycles");
    instr_buffer_losses losses = {.size = sizeof losses};
    instr_set *set = SET((), "cycles");
    assert_ok(
        instr_set_overflow(set, 0, OVERFLOW(.delivery = INSTR_DELIVER_BUFFER, .threshold = 100)));
    assert_ok(instr_set_start(set));
    for (int round = 0; round < 200 && !losses.throttled; round++) {
        spin_us(1000);
        assert_ok(instr_set_drain(set, ignore_sample, NULL, &losses));
    }
    assert_true(losses.throttled > 0);
    instr_set_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(too_many_events_are_refused),
        cmocka_unit_test(too_many_events_take_turns),
        cmocka_unit_test(values_at_overflow_are_accurate),
        cmocka_unit_test(reads_in_user_space_are_cheap_and_right),
        cmocka_unit_test(sampling_too_fast_is_counted_as_throttled),
    };
    return RUN_AS_EACH_USER(tests);
}
