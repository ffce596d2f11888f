/* The diagnosis of simulated runs, whose answers are known exactly. */
#include "simulator.h"

#include "present/units.h"
#include "report/wording.h"
#include "store/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* What the script in hand is to do. */
static int ranks, steps;
static int64_t unit;
static int (*is_late)(int rank, int step);

static struct outcome outcome;

static const struct diagnosis *diagnose(struct scenario scenario)
{
    ranks = scenario.ranks;
    outcome = simulate(scenario);
    return outcome.diagnosis;
}

static int clean_up(void **state)
{
    (void)state;
    outcome_clear(&outcome);
    return 0;
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance * expected))
        fail_msg("%g is not within %g of %g", value, tolerance, expected);
}

static void assert_findings(size_t count)
{
    const struct diagnosis *diagnosis = outcome.diagnosis;
    for (size_t i = 0; diagnosis->finding_count != count && i < diagnosis->finding_count; i++)
        print_error("%s\n", wording_of_finding(outcome.profile, &diagnosis->findings[i]));
    assert_int_equal(diagnosis->finding_count, count);
}

/* `late` and `function` may be NULL, for any ranks and for no function. */
static const struct finding *assert_finding(size_t place, const char *kind, const char *late,
                                            const char *function)
{
    const struct finding *finding = &outcome.diagnosis->findings[place];
    assert_string_equal(finding->kind, kind);
    if (late)
        assert_string_equal(rank_list_ranges(&finding->ranks), late);
    assert_string_equal(finding->function ?: "none", function ?: "none");
    return finding;
}

static const struct finding *only_finding(const char *kind, const char *late, const char *function)
{
    assert_findings(1);
    return assert_finding(0, kind, late, function);
}

static void assert_says(const struct finding *finding, const char *words)
{
    const char *text = wording_of_finding(outcome.profile, finding);
    if (!strstr(text, words))
        fail_msg("%s", text);
}

static void barrier(void)
{
    collective(BARRIER, 0, ranks, 0);
}

static void late_then_barrier(int rank)
{
    for (int step = 0; step < steps; step++) {
        compute(REFINE, is_late(rank, step) ? unit : 0);
        compute(SOLVE, unit);
        barrier();
    }
}

static int in_turn(int rank, int step)
{
    return rank == step % ranks;
}

static int odd_ones(int rank, int step)
{
    (void)step;
    return rank % 2;
}

static void very_many_short_steps_stay_bounded(void **state)
{
    (void)state;
    steps = 1 << 18, unit = 20 * US, is_late = in_turn;
    const struct diagnosis *diagnosis = diagnose((struct scenario){4, .script = late_then_barrier});
    const struct finding *finding = assert_finding(0, "late_arrival", "0-3", "simulated_refine");
    assert_near((double)finding->cost_ns, 3.0 * steps * (double)unit, 0.01);
    assert_near((double)finding->saving_ns, 0.75 * steps * (double)unit, 0.05);
    assert_says(finding, "take turns");
    assert_near(diagnosis->efficiency.load_balance, 1, 0.001);
    assert_near(diagnosis->efficiency.communication, 25.0 / 43, 0.001);
    assert_in_range(diagnosis->waiting.instances, 4 * 2000, 4 * 8192);
    assert_in_range(outcome.most_rows, 1, 16384);
}

static int64_t extra;

/* The ranks take turns to do `extra`, and whichever is sampled comes later for it. */
static void disturbed_script(int rank)
{
    for (int step = 0; step < steps; step++) {
        compute(REFINE, in_turn(rank, step) ? extra : 0);
        compute(SOLVE, unit);
        barrier();
    }
}

static void samples_that_lengthen_segments_do_not_hide_the_cause(void **state)
{
    steps = 20000, unit = 30 * US, extra = 60 * US;
    diagnose((struct scenario){2, .script = disturbed_script, .sample_cost = 15 * US});
    only_finding("late_arrival", "0-1", "simulated_refine");
    clean_up(state);

    unit = 400 * US, extra = 100 * US;
    diagnose((struct scenario){2, .script = disturbed_script, .sample_cost = 15 * US});
    only_finding("late_arrival", "0-1", "simulated_refine");
}

static void two_long_steps(void **state)
{
    (void)state;
    steps = 2, unit = 600000 * MS, is_late = odd_ones;
    const struct diagnosis *diagnosis = diagnose((struct scenario){2, .script = late_then_barrier});
    assert_near((double)only_finding("late_arrival", "1", "simulated_refine")->cost_ns,
                2.0 * (double)unit, 1e-6);
    assert_int_equal(diagnosis->rank_waits[0].ns, 2 * unit);
    assert_int_equal(diagnosis->rank_waits[1].ns, 0);
    assert_int_equal(diagnosis->rank_waits[1].instances, 2);
}

static void rotation_among_many_ranks(void **state)
{
    (void)state;
    steps = 170, unit = 10 * MS, is_late = in_turn;
    diagnose((struct scenario){170, 10, .script = late_then_barrier, .clock_skew = 3000 * MS});
    const struct finding *finding = only_finding("late_arrival", "0-169", "simulated_refine");
    assert_near((double)finding->cost_ns, outcome.waited, 0.01);
}

static void all_late_ranks_of_a_large_run_are_named(void **state)
{
    (void)state;
    steps = 20, unit = 10 * MS, is_late = odd_ones;
    diagnose((struct scenario){170, 10, .script = late_then_barrier});
    const struct finding *finding = only_finding("late_arrival", NULL, "simulated_refine");
    assert_near((double)finding->saving_ns, steps * (double)unit / 2, 0.02);
    assert_int_equal(finding->ranks.count, 85);
    for (size_t i = 0; i < finding->ranks.count; i++)
        assert_int_equal(finding->ranks.ranks[i], 2 * i + 1);
}

static void one_long_wait_script(int rank)
{
    for (int step = 0; step < 200000; step++) {
        compute(ASSEMBLE, rank == 2 && step == 123456 ? 1000 * MS : 0);
        compute(SOLVE, 20 * US);
        compute(SOLVE, 20 * US);
        barrier();
    }
}

static void one_long_wait_among_many_calls(void **state)
{
    (void)state;
    diagnose((struct scenario){3, .script = one_long_wait_script});
    const struct finding *finding = assert_finding(0, "late_arrival", "2", "simulated_assemble");
    assert_near((double)finding->cost_ns, 2e9, 0.01);
    assert_near((double)finding->saving_ns, 2e9 / 3, 0.01);
}

/* Rank 3 holds up the root in a reduction, and the root then holds up all in a broadcast. */
static void passed_on_script(int rank)
{
    for (int step = 0; step < 100; step++) {
        compute(REFINE, rank == 3 ? 10 * MS : 0);
        compute(SOLVE, 10 * MS);
        collective(REDUCE, 0, ranks, 8);
        collective(BCAST, 0, ranks, 8);
    }
}

static void waiting_that_is_passed_on_has_one_cause(void **state)
{
    (void)state;
    diagnose((struct scenario){4, .script = passed_on_script});
    assert_near((double)only_finding("late_arrival", "3", "simulated_refine")->cost_ns, 3e9, 0.01);
}

static void slow_gather_script(int rank)
{
    (void)rank;
    for (int step = 0; step < 50; step++) {
        compute(SOLVE, 10 * MS);
        collective(REDUCE, 0, ranks, 5 * MS);
        barrier();
    }
}

static void a_root_that_is_busy_receiving_does_not_wait(void **state)
{
    (void)state;
    const struct diagnosis *diagnosis =
        diagnose((struct scenario){4, .script = slow_gather_script});
    assert_int_equal(diagnosis->rank_waits[0].ns, 0);
    const struct finding *finding = only_finding("transfer", "0", "simulated_main");
    assert_string_equal(finding->site.mpi_function, "MPI_Reduce");
    assert_near((double)finding->saving_ns, 250.0 * MS, 0.05);
}

/* Two groups, each with a late rank and a cause of its own. Both take 20 ms for a step. */
static void two_groups_script(int rank)
{
    int group = rank / 3;
    int64_t delay = group ? 12 * MS : 6 * MS;
    for (int step = 0; step < 100; step++) {
        if (rank % 3 == 1)
            compute(group ? REFINE : ASSEMBLE, delay);
        compute(SOLVE, 20 * MS - delay);
        collective(BARRIER, 3 * group, 3, 8);
    }
}

static void two_causes_are_ranked_by_cost(void **state)
{
    (void)state;
    diagnose((struct scenario){6, .script = two_groups_script});
    assert_findings(2);
    const struct finding *first = assert_finding(0, "late_arrival", "4", "simulated_refine");
    assert_near((double)first->cost_ns, 2400.0 * MS, 0.05);
    assert_near((double)assert_finding(1, "late_arrival", "1", "simulated_assemble")->cost_ns,
                1200.0 * MS, 0.05);
    /* The other group takes as long. */
    assert_int_equal(first->saving_ns, 0);
}

/* Each rank waits for the one before it, and only rank 0 is slow. */
static void chain_script(int rank)
{
    for (int step = 1; step <= 100; step++) {
        compute(REFINE, rank == 0 ? 10 * MS : 0);
        compute(SOLVE, 10 * MS);
        receive_from(&(int){rank - 1}, rank > 0);
        if (rank < ranks - 1)
            send_to(rank + 1, 64);
    }
}

static void a_chain_of_receives_blames_its_head(void **state)
{
    (void)state;
    const struct diagnosis *diagnosis = diagnose((struct scenario){5, .script = chain_script});
    const struct finding *finding = only_finding("late_sender", "0", "simulated_refine");
    assert_near((double)finding->cost_ns, 4e9, 0.01);
    assert_near((double)finding->saving_ns, 8e8, 0.02);
    assert_near((double)diagnosis->rank_waits[4].ns, 1e9, 0.01);
}

static void slow_host_script(int rank)
{
    int64_t pace = is_late(rank, 0) ? 13 : 10;
    for (int step = 0; step < 100; step++) {
        compute(ASSEMBLE, pace * MS);
        compute(SOLVE, pace * MS);
        barrier();
    }
}

static int on_third_host(int rank, int step)
{
    (void)step;
    return rank / 4 == 2;
}

static void a_slow_host_is_one_finding(void **state)
{
    (void)state;
    is_late = on_third_host;
    diagnose((struct scenario){16, 4, .script = slow_host_script});
    const struct finding *finding = only_finding("slow_host", "8-11", NULL);
    assert_says(finding, "node2");
    assert_near((double)finding->cost_ns, 12.0 * 600 * MS, 0.01);
}

static double same_speed(int rank)
{
    (void)rank;
    return 2;
}

static double slower_if_late(int rank)
{
    return is_late(rank, 0) ? 2 / 1.3 : 2;
}

static void instructions_tell_a_slow_host_from_more_data(void **state)
{
    is_late = on_third_host;
    diagnose((struct scenario){16, 4, slow_host_script, .instructions_per_ns = slower_if_late});
    only_finding("slow_host", "8-11", NULL);
    clean_up(state);

    diagnose((struct scenario){16, 4, slow_host_script, .instructions_per_ns = same_speed});
    assert_in_range(outcome.diagnosis->finding_count, 1, 2);
    assert_string_not_equal(outcome.diagnosis->findings->kind, "slow_host");
    assert_string_equal(rank_list_ranges(&outcome.diagnosis->findings->ranks), "8-11");
}

static void extra_work_on_one_host_is_not_a_slow_host(void **state)
{
    (void)state;
    steps = 50, unit = 10 * MS, is_late = on_third_host;
    diagnose((struct scenario){16, 4, .script = late_then_barrier});
    only_finding("late_arrival", "8-11", "simulated_refine");
}

/* Other processes take the CPU now and then, and one rank has 4% more of some other work. */
static void noisy_script(int rank)
{
    for (int step = 0; step < 300; step++) {
        compute(SOLVE, 10 * MS);
        compute(REFINE, rank == 3 ? 400 * US : 0);
        lose_cpu(step % 3 == 0 && rank == step % 2 ? 8 * MS : 0);
        barrier();
    }
}

static void preemption_is_not_charged_to_a_function(void **state)
{
    (void)state;
    const struct diagnosis *diagnosis = diagnose((struct scenario){4, .script = noisy_script});
    const struct finding *finding = only_finding("placement", "0-1", NULL);
    assert_near((double)finding->cost_ns, 4 * 780.0 * MS, 0.05);
    assert_near((double)finding->saving_ns, 760.0 * MS, 0.03);
    for (size_t i = 0; i < diagnosis->loss_count; i++)
        assert_true(!diagnosis->losses[i].function ||
                    diagnosis->losses[i].cost_ns <= 3 * 300 * (400 * US));
}

static void even_script(int rank)
{
    (void)rank;
    compute(SOLVE, 500 * MS);
    barrier();
}

static void missing_ranks_are_named_and_the_rest_diagnosed(void **state)
{
    (void)state;
    steps = 50, unit = 10 * MS, is_late = odd_ones;
    const struct diagnosis *diagnosis =
        diagnose((struct scenario){5, .script = late_then_barrier, .missing_from = 3});
    assert_findings(2);
    assert_finding(0, "late_arrival", "1", "simulated_refine");
    assert_int_equal(assert_finding(1, "incomplete", "3-4", NULL)->cost_ns, INSTR_NOT_MEASURED);
    assert_int_equal(diagnosis->rank_waits[4].ns, INSTR_NOT_MEASURED);
}

static void one_rank_alone_measures_no_waiting_or_efficiency(void **state)
{
    (void)state;
    const struct diagnosis *diagnosis =
        diagnose((struct scenario){2, .script = even_script, .missing_from = 1});
    assert_int_equal(diagnosis->waiting.ns, INSTR_NOT_MEASURED);
    assert_int_equal(diagnosis->waiting.instances, 0);
    assert_true(isnan(diagnosis->efficiency.parallel));
}

static void first_rank_alone_script(int rank)
{
    compute(SOLVE, MS);
    if (rank == 0)
        compute(SOLVE, 500 * MS);
    else
        stay_paused(500 * MS);
}

static void paused_ranks_are_not_idle_ones(void **state)
{
    (void)state;
    const struct diagnosis *diagnosis =
        diagnose((struct scenario){4, .script = first_rank_alone_script});
    assert_findings(0);
    assert_true(isnan(diagnosis->efficiency.load_balance));
}

static void add_listener(struct table *table, int rank)
{
    if (rank == 0 && strcmp(table->name, "core/threads") == 0)
        table_append(table, (int64_t[]){1, 500 * MS, 499 * MS});
    if (rank == 0 && strcmp(table->name, "waits/totals") == 0)
        table_append(table,
                     (int64_t[]){1, string_id("MPI_Recv"), 0, 1 << 28, 0, 1, 499 * MS, 0, 0});
}

static void a_listening_thread_loses_no_time(void **state)
{
    (void)state;
    const struct diagnosis *diagnosis =
        diagnose((struct scenario){2, .script = even_script, .tamper = add_listener});
    assert_findings(0);
    assert_near(diagnosis->efficiency.parallel, 1, 0.001);
}

static void drop_windows(struct table *table, int rank)
{
    (void)rank;
    if (strcmp(table->name, "waits/windows") == 0)
        table->row_count = 0;
}

static void a_large_loss_always_has_a_finding(void **state)
{
    steps = 100, unit = 10 * MS, is_late = in_turn;
    diagnose((struct scenario){4, .script = late_then_barrier, .tamper = drop_windows});
    assert_near((double)only_finding("unmeasured", "", NULL)->cost_ns, outcome.lost, 0.01);
    assert_int_equal(outcome.diagnosis->findings->saving_ns, INSTR_NOT_MEASURED);
    clean_up(state);

    is_late = odd_ones;
    diagnose((struct scenario){4, .script = late_then_barrier, .tamper = drop_windows});
    assert_near((double)only_finding("load_imbalance", "1,3", "simulated_refine")->saving_ns, 5e8,
                0.01);
}

/* Every message takes 10 ms, and one in two is sent 10 ms late as well. */
static void slow_link_script(int rank)
{
    for (int step = 0; step < 100; step++) {
        compute(REFINE, rank == 1 && step % 2 == 0 ? 10 * MS : 0);
        compute(SOLVE, 10 * MS);
        if (rank == 1)
            send_to(0, 10 * MS);
        receive_from(&(int){1}, rank == 0);
        barrier();
    }
}

static void a_late_sender_is_not_charged_with_a_slow_link(void **state)
{
    (void)state;
    diagnose((struct scenario){2, .script = slow_link_script});
    assert_findings(2);
    assert_near((double)assert_finding(0, "transfer", "0", "simulated_main")->cost_ns, 2e9, 0.01);
    assert_near((double)assert_finding(1, "late_sender", "1", "simulated_refine")->cost_ns, 5e8,
                0.01);
}

static unsigned seed;

static void scramble(struct table *table, int rank)
{
    (void)rank;
    static const int64_t edges[] = {INSTR_NOT_MEASURED, INSTR_FOLDED, INT64_MAX, -1, 0, 1, 63, -7};
    if (strcmp(table->name, "core/modules") == 0 || strcmp(table->name, "core/stacks") == 0)
        return;
    for (size_t i = 0; i < table->row_count * table->column_count; i++) {
        int type = table->columns[i % table->column_count].type;
        if (rand_r(&seed) % 24 == 0 && (type <= INSTR_TIMESTAMP || type == INSTR_RANK))
            table->cells[i] = edges[rand_r(&seed) % 8];
    }
}

static void absurd_cells_give_figures_in_range(void **state)
{
    void (*const scripts[])(int) = {chain_script, passed_on_script, slow_host_script};
    is_late = on_third_host;
    for (unsigned round = 0; round < 12; round++) {
        if (round)
            clean_up(state);
        seed = round;
        const struct diagnosis *diagnosis =
            diagnose((struct scenario){4, 1, scripts[round % 3], .tamper = scramble});
        assert_true(diagnosis->waiting.ns >= 0 || diagnosis->waiting.ns == INSTR_NOT_MEASURED);
        assert_false(diagnosis->efficiency.parallel < 0 || diagnosis->efficiency.parallel > 1);
        for (size_t i = 0; i < diagnosis->finding_count; i++)
            assert_true(diagnosis->findings[i].cost_ns >= 0 ||
                        diagnosis->findings[i].cost_ns == INSTR_NOT_MEASURED);
    }
}

static struct binding two_on_one_cpu(int rank)
{
    const char *cpu = memory_format("%d", rank == 2 ? 1 : rank);
    return (struct binding){cpu, cpu, "0"};
}

static struct binding on_sibling_threads(int rank)
{
    return (struct binding){memory_format("%d", rank), memory_format("%d", rank / 2), "0"};
}

static struct binding across_numa_nodes(int rank)
{
    const char *cpus = memory_format("%d,%d", rank, rank + 4);
    return (struct binding){cpus, cpus, rank == 3 ? "0-1" : "0"};
}

static void assert_placement(struct scenario scenario, const char *late, const char *words)
{
    scenario.script = even_script;
    diagnose(scenario);
    assert_says(only_finding("placement", late, NULL), words);
}

static void ranks_share_a_cpu(void **state)
{
    (void)state;
    assert_placement((struct scenario){4, .bind = two_on_one_cpu}, "1-2",
                     "2 busy ranks share 1 CPU while 1 more is idle");
}

static struct binding pinned_together(int rank)
{
    (void)rank;
    return (struct binding){"0", "0", "0", "instr"};
}

static void pinning_is_named_in_what_it_causes(void **state)
{
    (void)state;
    assert_placement((struct scenario){2, .bind = pinned_together}, "0-1", "INSTR_PIN=core");
}

static struct binding unbound(int rank)
{
    return (struct binding){"0,1", "0,1", "0", "none", rank == 1 ? 5000 : 3};
}

static void an_unbound_rank_that_migrates_is_offered_pinning(void **state)
{
    (void)state;
    assert_placement((struct scenario){2, .bind = unbound}, "1", "--pin auto");
}

static void ranks_share_cores(void **state)
{
    (void)state;
    assert_placement((struct scenario){4, .bind = on_sibling_threads, .host_cpus = 8}, "0-3",
                     "4 busy threads have 2 of the 4 cores");
}

static void a_rank_spans_numa_nodes(void **state)
{
    (void)state;
    assert_placement((struct scenario){4, .bind = across_numa_nodes, .host_cores = 8}, "3", "NUMA");
}

static void hosts_are_half_empty(void **state)
{
    (void)state;
    assert_placement((struct scenario){4, 2, .host_cores = 16}, "0-3", "2 of 16 cores");
}

static void drop_clocks(struct table *table, int rank)
{
    (void)rank;
    if (strcmp(table->name, "sampler/clocks") == 0)
        table->row_count = 0;
}

static void without_clocks_no_core_is_known_to_be_idle(void **state)
{
    (void)state;
    diagnose((struct scenario){4, 2, even_script, .host_cores = 16, .tamper = drop_clocks});
    assert_findings(0);
}

#define TEST(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(very_many_short_steps_stay_bounded),
        TEST(samples_that_lengthen_segments_do_not_hide_the_cause),
        TEST(two_long_steps),
        TEST(rotation_among_many_ranks),
        TEST(all_late_ranks_of_a_large_run_are_named),
        TEST(one_long_wait_among_many_calls),
        TEST(waiting_that_is_passed_on_has_one_cause),
        TEST(a_root_that_is_busy_receiving_does_not_wait),
        TEST(two_causes_are_ranked_by_cost),
        TEST(a_chain_of_receives_blames_its_head),
        TEST(a_slow_host_is_one_finding),
        TEST(extra_work_on_one_host_is_not_a_slow_host),
        TEST(instructions_tell_a_slow_host_from_more_data),
        TEST(preemption_is_not_charged_to_a_function),
        TEST(missing_ranks_are_named_and_the_rest_diagnosed),
        TEST(one_rank_alone_measures_no_waiting_or_efficiency),
        TEST(paused_ranks_are_not_idle_ones),
        TEST(a_listening_thread_loses_no_time),
        TEST(a_late_sender_is_not_charged_with_a_slow_link),
        TEST(a_large_loss_always_has_a_finding),
        TEST(absurd_cells_give_figures_in_range),
        TEST(ranks_share_a_cpu),
        TEST(pinning_is_named_in_what_it_causes),
        TEST(an_unbound_rank_that_migrates_is_offered_pinning),
        TEST(ranks_share_cores),
        TEST(a_rank_spans_numa_nodes),
        TEST(hosts_are_half_empty),
        TEST(without_clocks_no_core_is_known_to_be_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
