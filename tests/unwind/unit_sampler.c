/* The sampler's setting, and its sharing out of CPU time. */
#include "sampler/clocks.h"
#include "sampler/request.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MS INT64_C(1000000)

static struct sample_request request;
static char why[256];

static int parse(const char *text)
{
    return instr_sample_request_parse(&request, text, why, sizeof why);
}

static void assert_event(int i, const char *name, int64_t period, bool is_time)
{
    assert_string_equal(request.events[i].name, name);
    assert_int_equal(request.events[i].period, period);
    assert_int_equal(request.events[i].is_time, is_time);
}

static void good_requests(void **state)
{
    (void)state;
    assert_int_equal(parse(" OFF ,"), 0);
    assert_int_equal(request.count, 0);
    assert_int_equal(parse(",1 khz, Page-Faults @ 100,,cpu/event=1,umask=2/@2.5M,mem:0x10/8:w@7,"
                           "mem:0x20/4@1"),
                     0);
    assert_int_equal(request.count, 5);
    assert_event(0, "cpu-time", MS, true);
    assert_event(1, "Page-Faults", 100, false);
    assert_event(2, "cpu/event=1,umask=2/", 2500000, false);
    assert_event(3, "mem:0x10/8:w", 7, false);
    assert_int_equal(parse("0.5Hz"), 0);
    assert_event(0, "cpu-time", 2000 * MS, true);
    assert_int_equal(parse("task-clock@1000000"), 0);
    assert_event(0, "task-clock", MS, true);
}

static void bad_requests_name_the_cure(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"250", "1000Hz"},
        {"cycles", "EVENT@PERIOD"},
        {"0Hz", "above 0"},
        {"-5Hz", "1000Hz"},
        {"1MHz", "20000Hz"},
        {"cpu-clock@10", "20000Hz"},
        {"@5", "name an event"},
        {"cycles@0", "from 1"},
        {"cycles@5x", "from 1"},
        {"cycles@99999999999999999999", "from 1"},
        {"10Hz,task-clock@1M", "only once"},
        {"a@1,A@2", "only once"},
        {"10Hz,off", "combined"},
        {" , ", "empty"},
        {"a@1,b@1,c@1,d@1,e@1,f@1,g@1,h@1,i@1", "at most 8"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_true(parse(cases[i][0]) < 0);
        assert_non_null(strstr(why, cases[i][1]));
    }
}

static void assert_unsampled(struct time_split split, int64_t sampled, int64_t user, int64_t kernel)
{
    struct time_split unsampled = instr_clocks_unsampled(split, sampled, 4 * MS);
    assert_int_equal(unsampled.user, user);
    assert_int_equal(unsampled.kernel, kernel);
}

static void only_a_gap_beyond_chance_counts_as_missed(void **state)
{
    (void)state;
    assert_unsampled((struct time_split){1000 * MS, 0}, 996 * MS, 0, 0);
    assert_unsampled((struct time_split){1000 * MS, 0}, 1004 * MS, 0, 0);
    assert_unsampled((struct time_split){1000 * MS, 1000 * MS}, 900 * MS, 0, 1000 * MS);
    assert_unsampled((struct time_split){1000 * MS, 1000 * MS}, 1100 * MS, 0, 900 * MS);
    assert_unsampled((struct time_split){1000 * MS, 20 * MS}, 400 * MS, 600 * MS, 20 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_requests),
        cmocka_unit_test(bad_requests_name_the_cure),
        cmocka_unit_test(only_a_gap_beyond_chance_counts_as_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
