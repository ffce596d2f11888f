#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "session/sync_schedule.h"

#include <cmocka.h>

static const int64_t SECOND = 1000000000;

static void a_job_of_any_size_syncs_under_a_thousand_times_a_second(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 100000; ranks *= 10) {
        int last_rank_syncs = 0;
        for (int64_t second = 0; second < 130; second++) {
            int syncs = 0;
            for (int rank = 0; rank < ranks; rank++)
                syncs += instr_sync_is_due(rank, ranks, second * SECOND, (second + 1) * SECOND);
            assert_int_equal(syncs, ranks < INSTR_SYNCS_A_SECOND ? ranks : INSTR_SYNCS_A_SECOND);
            last_rank_syncs +=
                instr_sync_is_due(ranks - 1, ranks, second * SECOND, (second + 1) * SECOND);
        }
        assert_true(last_rank_syncs > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_of_any_size_syncs_under_a_thousand_times_a_second)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
