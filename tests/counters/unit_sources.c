/* Events that are more than one counter: derived, hybrid, and plugins'. The linker wraps name
 * resolution and the open, so that real counters bound to one CPU stand in for a kind of core. */
#include "counters/perf.h"
#include "events/resolve.h"
#include "support.h"

#include <sched.h>
#include <string.h>

#define CPU_TAG (UINT64_C(1) << 40) /* in config2, beside the CPU's number */

static int cpus[2];
static cpu_set_t allowed;
static int64_t plugin_total;
static int plugin_opens;

static int open_plugin(const char *name, int id, int is_process, void **state)
{
    assert_string_equal(name, "total");
    assert_int_equal(id, getpid());
    if (is_process)
        return INSTR_EUNSUPPORTED;
    *state = &plugin_total;
    plugin_opens++;
    return 0;
}

static int64_t read_plugin(void *state)
{
    return __atomic_load_n((int64_t *)state, __ATOMIC_RELAXED);
}

static void close_plugin(void *state)
{
    plugin_opens -= state == &plugin_total;
}

static void set_plugin_total(int64_t total)
{
    __atomic_store_n(&plugin_total, total, __ATOMIC_RELAXED);
}

int __real_instr_event_resolve(const char *name, struct instr_event *event);
int __real_instr_perf_open(struct instr_perf *perf, struct perf_event_attr *attr,
                           struct instr_place place, const struct instr_perf *leader);

int __wrap_instr_perf_open(struct instr_perf *perf, struct perf_event_attr *attr,
                           struct instr_place place, const struct instr_perf *leader)
{
    if (attr->config2 & CPU_TAG)
        place.cpu = (int)attr->config2;
    return __real_instr_perf_open(perf, attr, place, leader);
}

/* Page faults on each of these CPUs. Unless they are `kinds`, the set is not told of that. */
static int on_cpus(struct instr_event *event, int count, bool kinds)
{
    __real_instr_event_resolve("page-faults", event);
    event->term_count = count;
    for (int i = 0; i < count; i++) {
        event->terms[i] = event->terms[0];
        event->terms[i].attr.config2 = CPU_TAG | cpus[i];
        event->terms[i].core_pmu = kinds ? 100 + i : 0;
    }
    return 0;
}

static int thrice_first_minus_second(struct instr_event *event)
{
    struct instr_event second;
    __real_instr_event_resolve(need(BREAKPOINT)->event, event);
    __real_instr_event_resolve(need(OTHER_BREAKPOINT)->event, &second);
    event->terms[event->term_count++] = second.terms[0];
    event->terms[0].coefficient = 3;
    event->terms[1].coefficient = -1;
    return 0;
}

int __wrap_instr_event_resolve(const char *name, struct instr_event *event)
{
    static const instr_counter counter = {"total",     "apples",    "",
                                          open_plugin, read_plugin, close_plugin};
    if (strcmp(name, "plugin") == 0) {
        *event = (struct instr_event){.counter = &counter, .scale = 1};
        return 0;
    }
    return strcmp(name, "hybrid") == 0      ? on_cpus(event, 2, true)
           : strcmp(name, "one-kind") == 0  ? on_cpus(event, 1, true)
           : strcmp(name, "part-time") == 0 ? on_cpus(event, 1, false)
           : strcmp(name, "derived") == 0   ? thrice_first_minus_second(event)
                                            : __real_instr_event_resolve(name, event);
}

static void need_two_cpus(void)
{
    need(PAGE_FAULTS);
    if (CPU_COUNT(&allowed) < 2)
        skip_because("this needs two CPUs");
    for (int cpu = 0, found = 0; found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
}

static void measure_on(instr_set *set, int which, int64_t faults, int64_t spin)
{
    const struct subject *subject = need(PAGE_FAULTS);
    cpu_set_t one = {0};
    CPU_SET(cpus[which], &one);
    sched_setaffinity(0, sizeof one, &one);
    assert_ok(instr_set_start(set));
    subject->work(faults);
    spin_us(spin);
    assert_ok(instr_set_stop(set));
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void both_kinds_of_core_add_up_unscaled(void **state)
{
    (void)state;
    need_two_cpus();
    instr_reading readings[3];
    instr_set *set = SET((), "hybrid", "page-faults", "one-kind");
    measure_on(set, 1, 300, 5000);
    assert_ok(instr_set_read_details(set, readings));
    assert_counted(need(PAGE_FAULTS), readings[0].value, 300);
    assert_true(readings[2].value == INSTR_NOT_MEASURED);
    measure_on(set, 0, 500, 5000);
    assert_ok(instr_set_read_details(set, readings));
    for (int i = 0; i < 3; i++) {
        assert_counted(need(PAGE_FAULTS), readings[i].value, i < 2 ? 800 : 500);
        assert_false(readings[i].estimated);
    }
    assert_false(info_of(set, 0).derived);
    instr_set_destroy(set);
}

static void count_call(const instr_overflow *overflow, void *user)
{
    int64_t *log = user;
    log[0]++;
    log[1] = overflow->excess[0];
}

static void both_kinds_of_core_interrupt(void **state)
{
    (void)state;
    need_two_cpus();
    int64_t log[2] = {0};
    instr_set *set = SET((), "hybrid");
    assert_ok(instr_set_overflow(set, 0,
                                 OVERFLOW(.delivery = INSTR_DELIVER_INTERRUPT, .threshold = 100,
                                          .handler = count_call, .user = log)));
    measure_on(set, 0, 300, 0);
    measure_on(set, 1, 500, 0);
    assert_int_equal(log[0], 8);
    instr_set_destroy(set);
}

static void an_event_that_misses_turns_is_estimated(void **state)
{
    (void)state;
    need_two_cpus();
    instr_reading reading;
    int64_t total = 0;
    instr_set *set = SET((), "part-time");
    measure_on(set, 1, 100, 10000);
    assert_true(value_of(set, 0) == INSTR_NOT_MEASURED);
    assert_ok(instr_set_accumulate(set, &total));
    assert_true(total == INSTR_NOT_MEASURED);

    measure_on(set, 1, 1, 40000);
    measure_on(set, 0, 1, 0);
    assert_ok(instr_set_read_details(set, &reading));
    assert_true(reading.running_ns > 0 && reading.value == INSTR_NOT_MEASURED); /* under 5% */
    assert_ok(instr_set_reset(set));
    measure_on(set, 1, 100, 10000);

    measure_on(set, 0, 400, 10000);
    assert_ok(instr_set_read_details(set, &reading));
    assert_true(reading.estimated && reading.running_ns < reading.enabled_ns - 5000000);
    assert_counted(need(PAGE_FAULTS), reading.raw, 400);
    int64_t scaled = reading.raw * reading.enabled_ns / reading.running_ns;
    assert_between(reading.value, scaled - 1, scaled + 1);

    measure_on(set, 0, 1, 30000); /* the ratio falls, and the plain estimate with it */
    assert_true(value_of(set, 0) >= reading.value);

    assert_ok(instr_set_reset(set));
    measure_on(set, 0, 200, 0);
    assert_ok(instr_set_read_details(set, &reading));
    assert_false(reading.estimated);
    assert_counted(need(PAGE_FAULTS), reading.value, 200);
    instr_set_destroy(set);
}

static void a_derived_event_adds_and_subtracts(void **state)
{
    (void)state;
    const struct subject *first = need(BREAKPOINT), *second = need(OTHER_BREAKPOINT);
    instr_set *set = SET((), "task-clock", "derived", "page-faults");
    instr_event_info info = info_of(set, 1);
    assert_true(info.derived && !info.can_interrupt);
    measure(set, second, 7);
    assert_int_equal(value_of(set, 1), 0);
    measure(set, first, 10);
    assert_int_equal(value_of(set, 1), 3 * 10 - 7);
    assert_error(instr_set_overflow(set, 1,
                                    OVERFLOW(.delivery = INSTR_DELIVER_INTERRUPT, .threshold = 1,
                                             .handler = count_call)),
                 INSTR_EUNSUPPORTED, "INSTR_DELIVER_TIMER");
    instr_set_destroy(set);
}

static void a_plugins_counter_counts_only_while_started(void **state)
{
    (void)state;
    int64_t value;
    set_plugin_total(1000);
    instr_set *set = SET((), "plugin");
    assert_string_equal(info_of(set, 0).unit, "apples");
    assert_int_equal(info_of(set, 0).source, INSTR_SOURCE_PLUGIN);
    for (int round = 1; round <= 2; round++) {
        set_plugin_total(plugin_total + 500);
        assert_int_equal(value_of(set, 0), 7 * (round - 1));
        assert_ok(instr_set_start(set));
        set_plugin_total(plugin_total + 7);
        assert_int_equal(value_of(set, 0), 7 * round);
        assert_ok(instr_set_stop(set));
    }
    assert_ok(instr_set_read_perf(set, &value));
    assert_true(value == INSTR_NOT_MEASURED);

    set_plugin_total(INSTR_NOT_MEASURED);
    assert_ok(instr_set_start(set));
    set_plugin_total(5000);
    assert_true(value_of(set, 0) == INSTR_NOT_MEASURED);
    assert_ok(instr_set_reset(set));
    set_plugin_total(5003);
    assert_int_equal(value_of(set, 0), 3);
    instr_set_destroy(set);
    assert_int_equal(plugin_opens, 0);
}

static void a_plugins_counter_can_refuse_a_process(void **state)
{
    (void)state;
    instr_set *set = SET((), "plugin");
    assert_error(instr_set_attach(set, INSTR_TARGET_PROCESS, 0), INSTR_EUNSUPPORTED, "its plugin");
    instr_set_destroy(set);
    assert_int_equal(plugin_opens, 0);
}

static void a_plugins_counter_overflows_by_timer(void **state)
{
    (void)state;
    volatile int64_t log[2] = {0};
    set_plugin_total(0);
    instr_set *set = SET((), "plugin");
    assert_ok(instr_set_overflow(
        set, 0, OVERFLOW(.threshold = 1000, .handler = count_call, .user = (void *)log)));
    assert_ok(instr_set_start(set));
    set_plugin_total(1042);
    for (int patience = 100; !log[0] && patience > 0; patience--)
        spin_us(10000);
    spin_us(20000);
    assert_int_equal(log[0], 1);
    assert_int_equal(log[1], 42);
    instr_set_destroy(set);
}

int main(void)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_kinds_of_core_add_up_unscaled),
        cmocka_unit_test(both_kinds_of_core_interrupt),
        cmocka_unit_test(an_event_that_misses_turns_is_estimated),
        cmocka_unit_test(a_derived_event_adds_and_subtracts),
        cmocka_unit_test(a_plugins_counter_counts_only_while_started),
        cmocka_unit_test(a_plugins_counter_can_refuse_a_process),
        cmocka_unit_test(a_plugins_counter_overflows_by_timer),
    };
    return RUN_AS_EACH_USER(tests);
}
