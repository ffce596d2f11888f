/* What only a PMU can show. `make check-pmu` runs it in an emulator, which counts exactly. */
#include "events/resolve.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THRESHOLD 5000000
#define OVERFLOWS 10
#define WIDE_TERMS 14

int __real_instr_event_resolve(const char *name, struct instr_event *event);

/* WIDE adds up instructions in all its terms but the last, which subtracts them. */
int __wrap_instr_event_resolve(const char *name, struct instr_event *event)
{
    if (strcmp(name, "WIDE") != 0)
        return __real_instr_event_resolve(name, event);
    __real_instr_event_resolve("instructions", event);
    if (event->term_count > 1)
        skip_because("on a hybrid CPU an event's terms stay together");
    while (event->term_count < WIDE_TERMS)
        event->terms[event->term_count++] = event->terms[0];
    event->terms[WIDE_TERMS - 1].coefficient = -1;
    return 0;
}

/* Returns how much work it measured. */
static int64_t work_for(instr_set *set, const struct subject *subject, int64_t us)
{
    int64_t done = 0;
    assert_ok(instr_set_start(set));
    for (int64_t end = instr_virtual_us() + us; instr_virtual_us() < end; done += subject->unit)
        subject->work(subject->unit);
    assert_ok(instr_set_stop(set));
    return done;
}

/* A real processor's speed varies between turns. */
static void assert_close(int64_t estimate, int64_t truth)
{
    int64_t margin = truth / (getenv("TEST_HAS_PMU") ? 100 : 4);
    assert_between(estimate, truth - margin, truth + margin);
}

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

    assert_ok(instr_set_reset(set));
    int64_t done = work_for(set, subject, 15000 * count);
    assert_ok(instr_set_read_details(set, readings));
    assert_false(readings[0].estimated);
    for (int i = 1; i <= count; i++) {
        assert_true(readings[i].estimated && readings[i].raw < readings[i].value);
        assert_close(readings[i].value, done);
    }
    instr_set_destroy(set);
}

struct crossings {
    instr_set *read_set;
    int count;
    int64_t cycles[OVERFLOWS], values[OVERFLOWS][2];
};

static void keep_values(const instr_overflow *overflow, void *user)
{
    struct crossings *crossings = user;
    int64_t own[2];
    if (crossings->count == OVERFLOWS)
        return;
    instr_set_read(overflow->set, own);
    crossings->cycles[crossings->count] = own[0];
    instr_set_read(crossings->read_set, crossings->values[crossings->count++]);
}

/* The thread does little but read, so that many overflows interrupt a read. */
static void check_against_neighbours(volatile struct crossings *crossings)
{
    const struct subject *subject = need(INSTRUCTIONS);
    int64_t before[2] = {0}, middle[2], after[2];
    for (int seen = 0; seen < OVERFLOWS && before[0] < 2 * OVERFLOWS * THRESHOLD;) {
        instr_set_read(crossings->read_set, middle);
        subject->work(1000);
        bool overflowed = crossings->count > seen;
        instr_set_read(crossings->read_set, after);
        for (int i = 0; i < 2; i++) {
            assert_between(middle[i], before[i], after[i]);
            if (overflowed)
                assert_between(crossings->values[seen][i], before[i], after[i]);
            before[i] = middle[i];
        }
        seen += overflowed;
    }
}

/* A set that interrupts is read by system call. One beside it may be read in user space. */
static void values_at_overflow_are_accurate(void **state)
{
    (void)state;
    need_event("cycles");
    instr_set *set = SET((), "cycles", "instructions"), *beside = SET((), "instructions", "cycles");
    volatile struct crossings crossings;
    assert_true(capabilities().hardware_interrupts && info_of(set, 0).can_interrupt);
    assert_ok(instr_set_overflow(
        set, 0,
        OVERFLOW(.threshold = THRESHOLD, .handler = keep_values, .user = (void *)&crossings)));
    for (int round = 0; round < 2; round++) {
        crossings = (struct crossings){.read_set = round ? beside : set};
        if (round)
            assert_ok(instr_set_start(beside));
        assert_ok(instr_set_reset(set));
        assert_ok(instr_set_start(set));
        check_against_neighbours(&crossings);
        assert_ok(instr_set_stop(set));
        for (int64_t i = 0; i < OVERFLOWS; i++)
            assert_between(crossings.cycles[i] - (i + 1) * THRESHOLD, 0, 10000);
    }
    instr_set_destroy(set);
    instr_set_destroy(beside);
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

/* Some processors' floating-point presets have more terms than counters. */
static void a_wide_derived_event_takes_turns_term_by_term(void **state)
{
    (void)state;
    const struct subject *subject = need(INSTRUCTIONS);
    instr_reading reading;
    instr_set *set = SET((), NULL);
    assert_error(instr_set_add(set, "WIDE"), INSTR_ETOOMANY, "INSTR_SET_MULTIPLEX");
    instr_set_destroy(set);
    set = SET((.flags = INSTR_SET_MULTIPLEX), "WIDE");
    measure(set, subject, 1000);
    assert_true(value_of(set, 0) == INSTR_NOT_MEASURED);
    int64_t done = 1000 + work_for(set, subject, 200000);
    assert_ok(instr_set_read_details(set, &reading));
    assert_true(reading.estimated);
    assert_close(reading.value, (WIDE_TERMS - 2) * done);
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
    if (!getenv("TEST_HAS_PMU"))
        skip_because("outside the emulator, this could make the kernel lower its sample rate");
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
        cmocka_unit_test(a_wide_derived_event_takes_turns_term_by_term),
        cmocka_unit_test(values_at_overflow_are_accurate),
        cmocka_unit_test(reads_in_user_space_are_cheap_and_right),
        cmocka_unit_test(sampling_too_fast_is_counted_as_throttled),
    };
    return RUN_AS_EACH_USER(tests);
}
