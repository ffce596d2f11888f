/* The sampler's setting, and its sharing out of CPU time. */
#include "sampler/clocks.h"
#include "sampler/request.h"
#include "sampler/wait_kind.h"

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

static void auto_slows_down_and_a_rate_stays(void **state)
{
    (void)state;
    assert_int_equal(parse("Auto,page-faults@10"), 0);
    assert_event(0, "cpu-time", 4 * MS, true);
    assert_true(request.events[0].slows_down);
    assert_int_equal(parse("250Hz"), 0);
    assert_false(request.events[0].slows_down);
    static const int64_t seconds_and_ms[][2] = {{0, 4},    {59, 4},   {60, 8},   {239, 8},
                                                {240, 16}, {600, 16}, {960, 32}, {1000000, 32}};
    for (size_t i = 0; i < sizeof seconds_and_ms / sizeof *seconds_and_ms; i++)
        assert_int_equal(
            instr_sample_auto_period(seconds_and_ms[i][0] * 1000 * MS, INT64_C(60000) * MS),
            seconds_and_ms[i][1] * MS);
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

static void assert_split(struct time_split split, struct time_split expected)
{
    assert_memory_equal(&split, &expected, sizeof split);
}

static void samples_and_the_rest_add_up(void **state)
{
    (void)state;
    const struct time_split clocks = {1000, 500, 300, 200};
    assert_split(instr_clocks_unsampled(clocks, (struct time_split){900, 500, 250, 180}, true),
                 (struct time_split){100, 0, 50, 20});
    assert_split(instr_clocks_unsampled(clocks, (struct time_split){900}, false),
                 (struct time_split){100, 500, 300, 200});
    assert_split(instr_clocks_unsampled(clocks, (struct time_split){1100, 0, 200, 300}, false),
                 (struct time_split){0, 400, 0, 0});
}

static void time_off_a_cpu_without_sleep_or_queue_was_stolen(void **state)
{
    (void)state;
    const struct time_split clocks = {1000, 500, 300, 200};
    assert_int_equal(instr_clocks_stolen(clocks, 150), 0);
    assert_int_equal(instr_clocks_stolen(clocks, 320), 120);
    assert_int_equal(instr_clocks_stolen(clocks, 900), 300);
}

static void weights_follow_the_clock_without_passing_it(void **state)
{
    (void)state;
    for (int64_t used = 2 * MS; used <= 7 * MS; used += MS) {
        int64_t unweighed = 0;
        for (int i = 0; i < 1000; i++) {
            unweighed += used;
            unweighed -= instr_clocks_weigh(4 * MS, unweighed, 4 * MS);
            assert_in_range(unweighed, 0, 40 * MS);
        }
    }
    assert_int_equal(instr_clocks_weigh(4 * MS, 11 * MS, 4 * MS), 4 * MS);
}

static void what_the_kernel_says_of_a_blocked_thread(void **state)
{
    (void)state;
    struct blocked_call call;
    assert_true(instr_blocked_call_parse("202 0x10 0x80 0x2 0x0 0x0 0x5 0x7ffc 0x7f01", &call));
    assert_true(call.number == 202 && call.arguments[5] == 5 && call.sp == 0x7ffc &&
                call.pc == 0x7f01);
    assert_true(instr_blocked_call_parse("-1 0x7ffc 0x7f01", &call));
    assert_int_equal(instr_wait_kind_of(&call, 0), WAIT_FAULT);
    static const char *const others[] = {"running", "", "-1 0x0 0x0", "7 0x1 0x2 0x7ffc 0x7f01"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(instr_blocked_call_parse(others[i], &call));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_requests),
        cmocka_unit_test(auto_slows_down_and_a_rate_stays),
        cmocka_unit_test(bad_requests_name_the_cure),
        cmocka_unit_test(samples_and_the_rest_add_up),
        cmocka_unit_test(time_off_a_cpu_without_sleep_or_queue_was_stolen),
        cmocka_unit_test(weights_follow_the_clock_without_passing_it),
        cmocka_unit_test(what_the_kernel_says_of_a_blocked_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
