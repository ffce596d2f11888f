/* INSTR_PIN's rules, on machines that are not at hand. */
#include "unit.h"

#include "topology/pinning.h"

#include <stdlib.h>

/* 2 packages, each one NUMA node with 2 L3 caches of 2 cores. As on many servers, the operating
 * system numbers the packages' CPUs in turn, and a core's second thread is 8 higher:
 *   package 0: (0,8) (2,10) | (4,12) (6,14)     package 1: (1,9) (3,11) | (5,13) (7,15) */
enum { CORES = 8, CPUS = 16 };
#define ALL "0-15"
#define PACKAGE_0 "0,2,4,6,8,10,12,14"
#define PACKAGE_1 "1,3,5,7,9,11,13,15"

static struct instr_node_cpu cpus[CPUS];
static struct instr_node node;

static struct instr_cpus set_of(const char *list)
{
    struct instr_cpus set = {0};
    for (char *end; *list; list = end + (*end == ',')) {
        long first = strtol(list, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        while (first <= last)
            instr_cpus_add(&set, (int)first++);
    }
    return set;
}

static int build_node(void **state)
{
    (void)state;
    node = (struct instr_node){cpus, CPUS, {CORES, 4, 2, 2}, set_of(ALL)};
    for (int i = 0; i < CPUS; i++) {
        int core = i / 2, package = core / 4;
        cpus[i] = (struct instr_node_cpu){.number = core % 4 * 2 + package + i % 2 * CORES,
                                          .index = {core, core / 2, package, package}};
    }
    return 0;
}

static struct instr_launch launched(const char *on, const char *job, int rank, int ranks)
{
    return (struct instr_launch){set_of(on), set_of(job), false, rank, ranks};
}

static struct instr_cpus choose(enum instr_pin pin, struct instr_launch launch)
{
    struct instr_cpus chosen;
    assert_int_equal(instr_pinning_choose(&node, &launch, pin, &chosen), 0);
    return chosen;
}

static const char *pinned(enum instr_pin pin, struct instr_launch launch)
{
    static char text[256];
    struct instr_cpus chosen = choose(pin, launch);
    FILE *output = fmemopen(text, sizeof text, "w");
    instr_cpus_print(&chosen, output);
    fclose(output);
    return text;
}

TEST(auto_shares_whole_cores_among_unbound_ranks)
{
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 0, 1)), ALL);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 1, 2)), PACKAGE_1);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, "", 1, 4)), "4,6,12,14");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 7, 8)), "7,15");
}

TEST(auto_leaves_alone)
{
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 3, 9)), ALL);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, -1, -1)), ALL);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(PACKAGE_0, ALL, 0, 4)), PACKAGE_0);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(PACKAGE_0, "", 0, 4)), PACKAGE_0);
    struct instr_launch bound_to_all = launched(ALL, ALL, 0, 2);
    bound_to_all.bound = true;
    assert_string_equal(pinned(INSTR_PIN_AUTO, bound_to_all), ALL);
    assert_string_equal(pinned(INSTR_PIN_OFF, launched(ALL, ALL, 0, 2)), ALL);
}

TEST(a_level_spreads_unbound_ranks)
{
    assert_string_equal(pinned(INSTR_PIN_CORE, launched(ALL, ALL, 1, 2)), "1,9");
    assert_string_equal(pinned(INSTR_PIN_L3, launched(ALL, ALL, 3, 4)), "5,7,13,15");
    assert_string_equal(pinned(INSTR_PIN_NUMA, launched(ALL, ALL, 2, 6)), PACKAGE_0);
    assert_string_equal(pinned(INSTR_PIN_PACKAGE, launched(ALL, ALL, 3, 6)), PACKAGE_1);
}

TEST(a_binding_widens_only_within_a_known_job)
{
    assert_string_equal(pinned(INSTR_PIN_PACKAGE, launched("3,11", ALL, 0, 2)), PACKAGE_1);
    assert_string_equal(pinned(INSTR_PIN_PACKAGE, launched("3", "0-3", 0, 2)), "1,3");
    assert_string_equal(pinned(INSTR_PIN_PACKAGE, launched("3,11", "", 0, 2)), "3,11");
}

TEST(a_package_with_no_allowed_cpu_gets_no_rank)
{
    node.allowed = set_of("3,5,7,11");
    assert_string_equal(pinned(INSTR_PIN_PACKAGE, launched("3,5,7,11", ALL, 0, 2)), "3,5,7,11");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched("3,5,7,11", "", 0, 3)), "3,11");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched("3,5,7,11", "", 2, 3)), "7");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched("3,5,7,11", "", 3, 4)), "3,5,7,11");
}

TEST(auto_does_not_divide_a_cgroup_that_the_launcher_made)
{
    node.allowed = set_of(PACKAGE_1);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(PACKAGE_1, ALL, 1, 2)), PACKAGE_1);
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(PACKAGE_1, PACKAGE_1, 1, 2)), "5,7,13,15");
}

TEST(what_cannot_be_done_is_said)
{
    struct instr_cpus chosen;
    struct instr_launch launch = launched(ALL, ALL, -1, -1);
    assert_fails(instr_pinning_choose(&node, &launch, INSTR_PIN_CORE, &chosen), INSTR_EUNSUPPORTED,
                 "launcher");
    for (int i = 0; i < CPUS; i++)
        cpus[i].index[INSTR_L3] = -1;
    assert_fails(instr_pinning_choose(&node, &launch, INSTR_PIN_L3, &chosen), INSTR_EUNSUPPORTED,
                 "no level 3 cache");
    assert_true(instr_cpus_equal(&chosen, &launch.cpus));
}

/* Adds a rank's CPUs to those taken, which they must not touch. */
static void take(struct instr_cpus *taken, const struct instr_cpus *own,
                 const struct instr_cpus *inside)
{
    assert_true(instr_cpus_count(own) > 0);
    for (int cpu = 0; cpu < CPUS; cpu++) {
        if (!instr_cpus_has(own, cpu))
            continue;
        assert_true(instr_cpus_has(inside, cpu) && !instr_cpus_has(taken, cpu));
        instr_cpus_add(taken, cpu);
    }
}

TEST(ranks_bound_to_packages_get_different_cores_however_they_were_dealt)
{
    for (int ranks = 1; ranks <= CORES; ranks++)
        for (int deal = 0; deal < 3; deal++) {
            struct instr_cpus taken = {0};
            for (int rank = 0; rank < ranks; rank++) {
                int package[] = {rank % 2, rank / 4, rank / ((ranks + 1) / 2)};
                struct instr_launch launch =
                    launched(package[deal] ? PACKAGE_1 : PACKAGE_0, ALL, rank, ranks);
                struct instr_cpus own = choose(INSTR_PIN_CORE, launch);
                take(&taken, &own, &launch.cpus);
            }
        }
}

TEST(shares_of_any_confinement_are_disjoint_and_use_all_of_it)
{
    unsigned seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        for (int i = 0; i < CPUS; i += 2)
            cpus[i].kind = cpus[i + 1].kind = rand_r(&seed) % (1 + trial % 3);
        struct instr_cpus job = {{1 + rand_r(&seed) % 0xffff}}, shared = {0}, cores = {0};
        int ranks = 1 + rand_r(&seed) % instr_pinning_count(&node, INSTR_CORE, &job);
        for (int rank = 0; rank < ranks; rank++) {
            struct instr_launch launch = {job, job, false, rank, ranks};
            struct instr_cpus share = choose(INSTR_PIN_AUTO, launch);
            struct instr_cpus core = choose(INSTR_PIN_CORE, launch);
            take(&shared, &share, &job);
            take(&cores, &core, &job);
            assert_int_equal(instr_pinning_count(&node, INSTR_CORE, &core), 1);
        }
        assert_true(instr_cpus_equal(&shared, &job));
    }
}

TEST(fast_cores_are_dealt_out_first)
{
    for (int i = 0; i < CPUS; i++)
        cpus[i].kind = cpus[i].number % CORES == 5 || cpus[i].number % CORES == 7;
    assert_string_equal(pinned(INSTR_PIN_CORE, launched(ALL, ALL, 0, 2)), "5,13");
    assert_string_equal(pinned(INSTR_PIN_CORE, launched(ALL, ALL, 1, 2)), "7,15");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 0, 2)), "0,2,4-5,8,10,12-13");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 1, 4)), "7,15");
    assert_string_equal(pinned(INSTR_PIN_AUTO, launched(ALL, ALL, 2, 4)), "0,2,4,8,10,12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(auto_shares_whole_cores_among_unbound_ranks, build_node),
        cmocka_unit_test_setup(auto_leaves_alone, build_node),
        cmocka_unit_test_setup(a_level_spreads_unbound_ranks, build_node),
        cmocka_unit_test_setup(a_binding_widens_only_within_a_known_job, build_node),
        cmocka_unit_test_setup(a_package_with_no_allowed_cpu_gets_no_rank, build_node),
        cmocka_unit_test_setup(auto_does_not_divide_a_cgroup_that_the_launcher_made, build_node),
        cmocka_unit_test_setup(fast_cores_are_dealt_out_first, build_node),
        cmocka_unit_test_setup(what_cannot_be_done_is_said, build_node),
        cmocka_unit_test_setup(ranks_bound_to_packages_get_different_cores_however_they_were_dealt,
                               build_node),
        cmocka_unit_test_setup(shares_of_any_confinement_are_disjoint_and_use_all_of_it,
                               build_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
