#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "session/flush_schedule.h"

#include <cmocka.h>

static const int64_t SECOND = 1000000000;

/* Ranks start up to 0.1 s apart. */
static int64_t start_of(int rank)
{
    return INT64_C(1800000000) * SECOND + SECOND / 7 + rank * INT64_C(7919003) % (SECOND / 10);
}

static void a_job_of_any_size_syncs_under_a_thousand_times_a_second(void **state)
{
    (void)state;
    enum { SECONDS = 3500, LONGEST_DELAY = 126, TENTHS = 10 * (SECONDS + 2 * LONGEST_DELAY) };
    for (int ranks = 1; ranks <= 100000; ranks *= 10) {
        static int syncs[TENTHS];
        memset(syncs, 0, sizeof syncs);
        for (int rank = 0; rank < ranks; rank++) {
            int64_t start = start_of(rank), synced = -SECOND;
            for (int64_t now = 0; (now = instr_next_flush(rank, start, 0, now)) < SECONDS * SECOND;)
                if (now > synced) {
                    synced = instr_next_sync(rank, ranks, start, now);
                    assert_in_range(synced - now, 0, ranks * SECOND / 800);
                    syncs[(synced + start - start_of(0)) / (SECOND / 10)]++;
                }
        }
        for (int tenth = 0, in_a_second = 0; tenth < TENTHS; tenth++) {
            in_a_second += syncs[tenth] - (tenth < 10 ? 0 : syncs[tenth - 10]);
            assert_in_range(in_a_second, 0, 999);
        }
    }
}

static void a_kill_costs_a_second_or_a_fiftieth_up_to_a_minute(void **state)
{
    (void)state;
    for (int rank = 0; rank < 100000; rank += 997)
        for (int64_t last = 0, now; last < 5000 * SECOND; last = now) {
            now = instr_next_flush(rank, start_of(rank), 0, last);
            int64_t most = last / 50 < SECOND ? SECOND : last / 50;
            assert_in_range(now - last, 1, most < 60 * SECOND ? most : 60 * SECOND);
        }
}

static void the_ranks_of_a_group_flush_together_and_groups_apart(void **state)
{
    (void)state;
    const int64_t intervals[] = {0, 7 * SECOND};
    for (int i = 0; i < 2; i++)
        for (int64_t now = start_of(0) + SECOND; now < start_of(0) + 4000 * SECOND; now += SECOND) {
            int64_t due[INSTR_RANKS_A_GROUP + 1];
            for (int rank = 0; rank <= INSTR_RANKS_A_GROUP; rank++) {
                int64_t start = start_of(rank);
                due[rank] = start + instr_next_flush(rank, start, intervals[i], now - start);
                assert_int_equal(due[rank] == due[0], rank < INSTR_RANKS_A_GROUP);
            }
        }
}

static void ranks_that_start_seconds_apart_flush_together(void **state)
{
    (void)state;
    const int64_t early = start_of(0), late = early + 5 * SECOND / 2;
    for (int64_t fixed = 0; fixed <= 7 * SECOND; fixed += 7 * SECOND)
        for (int64_t now = early + 25 * SECOND; now < early + 4000 * SECOND; now += 50 * SECOND)
            assert_int_equal(early + instr_next_flush(0, early, fixed, now - early),
                             late + instr_next_flush(1, late, fixed, now - late));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_of_any_size_syncs_under_a_thousand_times_a_second),
        cmocka_unit_test(a_kill_costs_a_second_or_a_fiftieth_up_to_a_minute),
        cmocka_unit_test(the_ranks_of_a_group_flush_together_and_groups_apart),
        cmocka_unit_test(ranks_that_start_seconds_apart_flush_together)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
