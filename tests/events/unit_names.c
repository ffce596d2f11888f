/* Event names and lists, on a recorded hybrid machine and with a user's own definitions. */
#include "unit.h"

#include "events/resolve.h"

#include <linux/hw_breakpoint.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifndef TEST_DATA
#define TEST_DATA "tests/events"
#endif

enum { BIG = 4, LITTLE = 8 };

static struct instr_event event;

static const struct perf_event_attr *resolve(const char *name, int terms)
{
    if (instr_event_resolve(name, &event) != 0)
        fail_msg("%s", instr_last_error());
    assert_int_equal(event.term_count, terms);
    return &event.terms[0].attr;
}

static void assert_term(int index, int coefficient, uint32_t type, uint64_t config, uint32_t core)
{
    assert_int_equal(event.terms[index].coefficient, coefficient);
    assert_int_equal(event.terms[index].attr.type, type);
    assert_int_equal(event.terms[index].attr.config, config);
    assert_int_equal(event.terms[index].core_pmu, core);
}

#define assert_refused(name, error, words)                                                         \
    assert_fails(instr_event_resolve(name, &event), error, words)

TEST(software_events_have_one_term)
{
    resolve(" Task-Clock ", 1);
    assert_string_equal(event.unit, "ns");
    assert_int_equal(event.flags, 0);
    resolve("cs", 1);
    assert_term(0, 1, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0);
    assert_int_equal(event.flags, INSTR_EVENT_IN_KERNEL);
}

TEST(hardware_events_count_on_both_kinds_of_core)
{
    resolve("instructions", 2);
    assert_term(0, 1, PERF_TYPE_HARDWARE, 0x800000001, LITTLE);
    assert_term(1, 1, PERF_TYPE_HARDWARE, 0x400000001, BIG);
    resolve("dTLB-store-misses", 2);
    assert_term(1, 1, PERF_TYPE_HW_CACHE, 0x400010103, BIG);
    resolve("r01C7", 2);
    assert_term(0, 1, LITTLE, 0x1c7, LITTLE);
    assert_term(1, 1, BIG, 0x1c7, BIG);
    resolve("cpu/event=0x3c/", 2);
    assert_int_equal(event.flags, INSTR_EVENT_HARDWARE);
}

TEST(modifiers_choose_the_modes)
{
    const struct perf_event_attr *attr = resolve("page-faults:k", 1);
    assert_true(attr->exclude_user && !attr->exclude_kernel);
    assert_int_equal(event.flags, INSTR_EVENT_HAS_DOMAIN);
    attr = resolve("cycles:u:pp", 2);
    assert_true(!attr->exclude_user && attr->exclude_kernel && attr->precise_ip == 2);
    assert_refused("cycles:z", INSTR_EINVAL, "not a modifier");
    assert_refused("cycles:h", INSTR_EINVAL, "not a modifier");
}

TEST(sysfs_fields_are_spread_over_their_bits)
{
    const struct perf_event_attr *attr = resolve("cpu_core/event=0x1c7, umask=2,edge/u", 1);
    assert_term(0, 1, BIG, 0x1000402c7, BIG);
    assert_true(attr->exclude_kernel);
    assert_int_equal(resolve("CPU_CORE/Mem-Loads,ldlat=30/", 1)->config1, 30);
    assert_term(0, 1, BIG, 0x1cd, BIG);
    assert_refused("cpu_atom/event=0x100/", INSTR_EINVAL, "too large");
    assert_refused("cpu_atom/event=-1/", INSTR_EINVAL, "needs a number");
    assert_refused("cpu_core/mem-lods/", INSTR_EUNKNOWN, "did you mean 'mem-loads'");
    assert_refused("power/energy-pkg/", INSTR_EUNSUPPORTED, "no PMU 'power'");
    assert_refused("cpu_core/event=1", INSTR_EINVAL, "both slashes");
}

TEST(uncore_units_add_up_for_the_node)
{
    resolve("uncore_imc/cas_count_read/", 1);
    assert_term(0, 1, 20, 0x304, 0);
    assert_int_equal(event.terms[0].unit_count, 2);
    assert_int_equal(event.terms[0].units[1].type, 21);
    assert_int_equal(event.flags, INSTR_EVENT_OTHER_PMU | INSTR_EVENT_NODE_WIDE);
    assert_string_equal(instr_pmu_cpumask(event.terms[0].units), "0");
    assert_string_equal(event.unit, "MiB");
    assert_true(event.scale == 64.0 / (1 << 20));
}

TEST(a_long_list_of_cpus_is_kept_whole)
{
    resolve("per_core/config=1/", 1);
    assert_string_equal(strrchr(instr_pmu_cpumask(event.terms[0].units), ','), ",190");
}

TEST(tracepoints)
{
    resolve("sched:sched_switch", 1);
    assert_term(0, 1, PERF_TYPE_TRACEPOINT, 316, 0);
    assert_int_equal(event.flags, INSTR_EVENT_IN_KERNEL);
}

TEST(breakpoints)
{
    const struct perf_event_attr *attr = resolve("mem:0x4040/8:w:u", 1);
    assert_true(attr->bp_addr == 0x4040 && attr->bp_len == 8 && attr->exclude_kernel);
    assert_int_equal(attr->bp_type, HW_BREAKPOINT_W);
    attr = resolve("mem:4096", 1);
    assert_true(attr->bp_addr == 4096 && attr->bp_len == 4 && attr->bp_type == HW_BREAKPOINT_RW);
    assert_int_equal(resolve("mem:0x10:x", 1)->bp_type, HW_BREAKPOINT_X);
    assert_refused("mem:main", INSTR_EINVAL, "not a number");
    assert_refused("mem:0x10/3", INSTR_EINVAL, "1, 2, 4 or 8");
    assert_refused("mem:0x10:wx", INSTR_EINVAL, "does not combine");
}

TEST(derived_events_are_weighted_sums)
{
    resolve("papi_br_prc:u", 4);
    assert_term(3, -1, PERF_TYPE_HARDWARE, 0x400000005, BIG);
    assert_true(event.terms[3].attr.exclude_kernel);
    resolve("WEIGHTED", 4);
    assert_term(0, 3, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0);
    assert_term(1, -3, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 0);
    assert_term(2, 3, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0);
    assert_term(3, -2, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0);
    assert_string_equal(event.unit, "points");
    assert_refused("RATIO", INSTR_EINVAL, "whole multiples");
    assert_refused("PRODUCT", INSTR_EINVAL, "whole multiples");
    assert_refused("LOOP", INSTR_EINVAL, "loop");
    assert_refused("MIXED", INSTR_EINVAL, "differ in unit");
    assert_refused("TWO_MODES", INSTR_EINVAL, "modifiers");
}

TEST(unknown_is_not_unsupported)
{
    assert_refused("instrutcions", INSTR_EUNKNOWN, "did you mean 'instructions'");
    assert_refused("PAPI_TOT_CYK", INSTR_EUNKNOWN, "did you mean 'PAPI_TOT_CYC'");
    assert_refused("flosp", INSTR_EUNKNOWN, "did you mean 'flops'");
    assert_refused("nothing-like-any-name", INSTR_EUNKNOWN, "instr events");
    assert_refused("cache", INSTR_EUNKNOWN, "metric group");
    assert_refused("PAPI_CA_SNP", INSTR_EUNSUPPORTED, "not defined for this CPU");
    assert_refused("elsewhere", INSTR_EUNSUPPORTED, "not defined for this CPU");
    assert_refused(" ", INSTR_EINVAL, "empty");
}

TEST(commas_inside_slashes_do_not_split)
{
    char text[] = " a , ,cpu/x=1,y=2/u,mem:0x10/8:w, msr/tsc/ ,b/c,d,", *cursor = text;
    const char *expected[] = {"a", "cpu/x=1,y=2/u", "mem:0x10/8:w", "msr/tsc/", "b/c", "d"};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_string_equal(instr_event_next_name(&cursor), expected[i]);
    assert_null(instr_event_next_name(&cursor));
    assert_null(instr_event_next_name(&cursor));
}

TEST(a_group_adds_its_events_once)
{
    instr_event_list *list;
    assert_int_equal(instr_event_list_create(&list, "Page-Faults, FAULTS, elsewhere, page-faults"),
                     0);
    assert_string_equal(instr_event_list_name(list, 0), "Page-Faults");
    assert_string_equal(instr_event_list_name(list, 1), "minor-faults");
    assert_string_equal(instr_event_list_name(list, 2), "elsewhere");
    assert_null(instr_event_list_name(list, 3));
    const instr_metric *metric = instr_event_list_metric(list, 0);
    assert_string_equal(metric->formula, "{Page-Faults} / time");
    assert_string_equal(metric->unit, "per second");
    assert_string_equal(metric->description, "page faults over elapsed time");
    assert_null(instr_event_list_metric(list, 2));

    const int64_t counts[] = {200, INSTR_NOT_MEASURED, INSTR_NOT_MEASURED};
    assert_true(instr_event_list_evaluate(list, 0, counts, 4) == 50);
    assert_true(isnan(instr_event_list_evaluate(list, 1, counts, 4)));
    instr_event_list_destroy(list);
    assert_fails(instr_event_list_create(&list, "cs,cycels"), INSTR_EUNKNOWN, "'cycles'");
    assert_null(list);
}

TEST(listed_events_bring_their_metrics_and_the_user_has_the_last_word)
{
    instr_event_list *list;
    assert_int_equal(instr_event_list_create(&list, "cycles,instructions"), 0);
    assert_string_equal(instr_event_list_metric(list, 0)->name, "ipc");
    assert_true(instr_event_list_evaluate(list, 0, (int64_t[]){10, 30}, 1) == 6);
    assert_null(instr_event_list_metric(list, 1));
    instr_event_list_destroy(list);
}

int main(void)
{
    setenv("SYSFS_PATH", TEST_DATA "/hybrid-sys", 1);
    setenv("INSTR_METRICS", TEST_DATA "/own.metrics", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(software_events_have_one_term),
        cmocka_unit_test(hardware_events_count_on_both_kinds_of_core),
        cmocka_unit_test(modifiers_choose_the_modes),
        cmocka_unit_test(sysfs_fields_are_spread_over_their_bits),
        cmocka_unit_test(uncore_units_add_up_for_the_node),
        cmocka_unit_test(a_long_list_of_cpus_is_kept_whole),
        cmocka_unit_test(tracepoints),
        cmocka_unit_test(breakpoints),
        cmocka_unit_test(derived_events_are_weighted_sums),
        cmocka_unit_test(unknown_is_not_unsupported),
        cmocka_unit_test(commas_inside_slashes_do_not_split),
        cmocka_unit_test(a_group_adds_its_events_once),
        cmocka_unit_test(listed_events_bring_their_metrics_and_the_user_has_the_last_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
