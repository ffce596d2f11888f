/* Counting with a set: its states, errors, domains and targets. */
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void counts_only_while_started(void **state)
{
    const struct subject *subject = subject_of(state);
    instr_set *set = SET((), subject->event);
    subject->work(subject->unit);
    assert_int_equal(value_of(set, 0), 0);
    measure(set, subject, 3 * subject->unit);
    int64_t first = value_of(set, 0);
    assert_counted(subject, first, 3 * subject->unit);
    subject->work(subject->unit);
    assert_int_equal(value_of(set, 0), first);
    measure(set, subject, 2 * subject->unit);
    assert_counted(subject, value_of(set, 0) - first, 2 * subject->unit);
    instr_set_destroy(set);
}

static void four_events_start_stop_and_reset_together(void **state)
{
    const struct subject *subject = subject_of(state);
    instr_set *set = SET((), subject->event, "task-clock", subject->event, "cpu-clock");
    instr_reading first[4], later[4];
    measure(set, subject, subject->unit);
    assert_ok(instr_set_read_details(set, first));
    subject->work(subject->unit);
    assert_ok(instr_set_read_details(set, later));
    assert_memory_equal(first, later, sizeof first);
    assert_int_equal(first[0].value, first[2].value);
    for (int i = 0; i < 4; i++) {
        assert_true(first[i].value > 0 && !first[i].estimated);
        assert_int_equal(first[i].running_ns, first[0].enabled_ns);
    }
    assert_ok(instr_set_reset(set));
    assert_ok(instr_set_read_details(set, later));
    assert_memory_equal(later, (instr_reading[4]){0}, sizeof later);
    instr_set_destroy(set);
}

static void accumulates_and_resets_while_started(void **state)
{
    const struct subject *subject = subject_of(state);
    instr_set *set = SET((), subject->event);
    int64_t total = 7;
    assert_ok(instr_set_start(set));
    subject->work(subject->unit);
    assert_ok(instr_set_reset(set));
    for (int i = 0; i < 3; i++) {
        subject->work(subject->unit);
        assert_ok(instr_set_accumulate(set, &total));
    }
    assert_counted(subject, value_of(set, 0), 0);
    assert_counted(subject, total, 7 + 3 * subject->unit);
    instr_set_destroy(set);
}

static void page_faults_are_exact_once_warm(void **state)
{
    (void)state;
    const struct subject *faults = need(PAGE_FAULTS);
    instr_set *set = SET((), "page-faults");
    for (int round = 0; round < 20; round++) {
        assert_ok(instr_set_reset(set));
        measure(set, faults, 321);
        if (value_of(set, 0) == 321)
            break;
    }
    assert_int_equal(value_of(set, 0), 321);
    instr_set_destroy(set);
}

static void removing_moves_later_events_down(void **state)
{
    (void)state;
    const struct subject *first = need(BREAKPOINT), *second = need(OTHER_BREAKPOINT);
    instr_set *set = SET((), first->event, second->event);
    measure(set, second, 5);
    assert_ok(instr_set_remove(set, first->event));
    assert_error(instr_set_remove(set, first->event), INSTR_EUNKNOWN, first->event);
    assert_int_equal(instr_set_size(set), 1);
    assert_string_equal(info_of(set, 0).name, second->event);
    measure(set, second, 9);
    assert_int_equal(value_of(set, 0), 9);
    assert_int_equal(instr_set_add(set, first->event), 1);
    assert_int_equal(value_of(set, 0), 0);
    instr_set_destroy(set);
}

static void a_failed_add_leaves_the_rest(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    instr_set *set = SET((), subject->event);
    int descriptors = count_descriptors();
    errno = EDOM;
    assert_error(instr_set_add(set, "page-falts"), INSTR_EUNKNOWN, "page-faults");
    assert_error(instr_set_add(set, "software/config=9999/"), INSTR_EUNSUPPORTED, "software/");
    assert_int_equal(errno, EDOM);
    assert_int_equal(count_descriptors(), descriptors);
    int result;
    while ((result = instr_set_add(set, subject->event)) >= 0)
        ;
    assert_error(result, INSTR_ETOOMANY, "debug register");
    measure(set, subject, 11);
    assert_int_equal(value_of(set, instr_set_size(set) - 1), 11);
    instr_set_destroy(set);
}

static void holds_its_greatest_number_of_events(void **state)
{
    (void)state;
    const struct subject *faults = need(PAGE_FAULTS);
    instr_set *set = SET((), "page-faults");
    while (instr_set_size(set) < INSTR_SET_MAX_EVENTS)
        assert_ok(instr_set_add(set, "page-faults"));
    assert_error(instr_set_add(set, "page-faults"), INSTR_ETOOMANY, "64");
    measure(set, faults, 100);
    assert_counted(faults, value_of(set, INSTR_SET_MAX_EVENTS - 1), 100);
    instr_set_destroy(set);
}

static void misuse_is_refused(void **state)
{
    (void)state;
    instr_set *set;
    instr_set_options options = {0};
    assert_error(instr_set_create(&set, &options), INSTR_EINVAL, "size");
    assert_null(set);
    options = (instr_set_options){.size = sizeof options, .domain = 9};
    assert_error(instr_set_create(&set, &options), INSTR_EINVAL, "instr_domain");
    assert_error(instr_set_start(NULL), INSTR_EINVAL, "NULL");
    assert_ok(instr_set_create(&set, NULL));
    assert_error(instr_set_stop(set), INSTR_ESTATE, "stopped");
    assert_error(instr_set_overflow(set, 0, NULL), INSTR_EINVAL, "no event 0");
    assert_error(instr_set_attach(set, INSTR_TARGET_CPU, 1 << 20), INSTR_EINVAL, "no CPU");
    assert_ok(instr_set_start(set));
    assert_error(instr_set_start(set), INSTR_ESTATE, "instr_set_stop");
    assert_error(instr_set_add(set, "task-clock"), INSTR_ESTATE, "instr_set_stop");
    instr_set_destroy(set);
    instr_set_destroy(NULL);
}

static void structs_of_other_releases_work(void **state)
{
    (void)state;
    struct {
        instr_set_options known;
        uint32_t future;
    } newer = {.known.size = sizeof newer};
    instr_set *set;
    assert_ok(instr_set_create(&set, &newer.known));
    instr_set_destroy(set);
    newer.future = 1;
    assert_error(instr_set_create(&set, &newer.known), INSTR_EUNSUPPORTED, "newer");

    instr_capabilities older = {.size = offsetof(instr_capabilities, attach), .attach = 77};
    assert_ok(instr_get_capabilities(&older));
    assert_int_equal(older.attach, 77);

    struct {
        instr_capabilities known;
        uint32_t future;
    } result = {.known.size = sizeof result};
    assert_ok(instr_get_capabilities(&result.known));
    assert_int_equal(result.known.size, sizeof result.known);
}

/* 100 faults are the kernel's, as it fills fresh pages; 300 are the program's. */
static int64_t faults_in(int domain)
{
    size_t size = 100 * getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    const struct subject *faults = need(PAGE_FAULTS);
    instr_set *set = SET((.domain = domain), "page-faults");
    assert_ok(instr_set_start(set));
    for (size_t at = 0; at < size; at += getpagesize())
        assert_int_equal(getcwd(memory + at, getpagesize()), memory + at);
    faults->work(300);
    assert_ok(instr_set_stop(set));
    int64_t count = value_of(set, 0);
    instr_set_destroy(set);
    munmap(memory, size);
    return count;
}

static void domains_split_user_from_kernel(void **state)
{
    (void)state;
    const struct subject *faults = need(PAGE_FAULTS);
    assert_counted(faults, faults_in(INSTR_DOMAIN_USER), 300);
    if (capabilities().kernel_domain) {
        assert_counted(faults, faults_in(INSTR_DOMAIN_KERNEL), 100);
        assert_counted(faults, faults_in(INSTR_DOMAIN_BOTH), 400);
        assert_counted(faults, faults_in(INSTR_DOMAIN_ALLOWED), 400);
        return;
    }
    assert_counted(faults, faults_in(INSTR_DOMAIN_ALLOWED), 300);
    instr_set *set = SET((.domain = INSTR_DOMAIN_BOTH), "page-faults:u");
    assert_int_equal(info_of(set, 0).domain, INSTR_DOMAIN_USER);
    assert_error(instr_set_add(set, "page-faults"), INSTR_EDENIED, "perf_event_paranoid=1");
    assert_error(instr_set_add(set, "cpu-migrations:u"), INSTR_EDENIED, "perf_event_paranoid=1");
    instr_set_destroy(set);
}

static void counts_a_cpu_or_says_why_not(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    cpu_set_t before, one = {0};
    int cpu = sched_getcpu();
    instr_set *set = SET((), subject->event);
    if (capabilities().cpu_target) {
        CPU_SET(cpu, &one);
        sched_getaffinity(0, sizeof before, &before);
        sched_setaffinity(0, sizeof one, &one);
        assert_ok(instr_set_attach(set, INSTR_TARGET_CPU, cpu));
        measure(set, subject, 123);
        sched_setaffinity(0, sizeof before, &before);
    } else {
        assert_error(instr_set_attach(set, INSTR_TARGET_CPU, cpu), INSTR_EDENIED, "paranoid=0");
        measure(set, subject, 123);
    }
    assert_int_equal(value_of(set, 0), 123);
    instr_set_destroy(set);
}

static int64_t switches_by_rusage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void context_switches_agree_with_getrusage(void **state)
{
    (void)state;
    need_event("task-clock");
    instr_set *set = SET((), "task-clock", "context-switches");
    assert_int_equal(info_of(set, 1).source,
                     capabilities().kernel_domain ? INSTR_SOURCE_PERF : INSTR_SOURCE_RECORD);
    usleep(100);
    int64_t at_most = -switches_by_rusage();
    assert_ok(instr_set_start(set));
    int64_t first = switches_by_rusage(), at_least;
    while ((at_least = switches_by_rusage() - first) < 300) /* more than their ring holds */
        usleep(20);
    assert_ok(instr_set_stop(set));
    at_most += switches_by_rusage();
    usleep(100);
    assert_between(value_of(set, 1), at_least, at_most);
    instr_set_destroy(set);
}

struct reader {
    instr_set *set;
    bool done, went_back;
    int64_t last;
};

static void *read_until_done(void *argument)
{
    struct reader *reader = argument;
    for (bool done = false; !done; usleep(200)) {
        int64_t value;
        done = __atomic_load_n(&reader->done, __ATOMIC_ACQUIRE);
        instr_set_read(reader->set, &value);
        reader->went_back |= value < reader->last;
        reader->last = value;
    }
    return NULL;
}

static void another_thread_reads_the_same_totals(void **state)
{
    const struct subject *subject = subject_of(state);
    struct reader reader = {.set = SET((), subject->event)};
    pthread_t thread;
    pthread_create(&thread, NULL, read_until_done, &reader);
    for (int i = 0; i < 3; i++)
        measure(reader.set, subject, subject->unit);
    assert_ok(instr_set_start(reader.set));
    __atomic_store_n(&reader.done, true, __ATOMIC_RELEASE);
    pthread_join(thread, NULL);
    assert_false(reader.went_back);
    assert_counted(subject, reader.last, 3 * subject->unit);
    instr_set_destroy(reader.set);
}

static void virtual_time_leaves_out_sleep(void **state)
{
    (void)state;
    instr_virtual_cycles();
    int64_t real = -instr_real_us(), real_cycles = -instr_real_cycles();
    int64_t virtual = -instr_virtual_us(), virtual_cycles = -instr_virtual_cycles();
    spin_us(20000);
    usleep(100000);
    virtual_cycles += instr_virtual_cycles();
    virtual += instr_virtual_us();
    real_cycles += instr_real_cycles();
    real += instr_real_us();
    assert_between(virtual, 20000, real - 90000);
    int64_t expected = virtual * real_cycles / real;
    assert_between(virtual_cycles, expected * 8 / 10, expected * 12 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_ALL(counts_only_while_started),
        ON_ALL(four_events_start_stop_and_reset_together),
        ON_ALL(accumulates_and_resets_while_started),
        ON_ALL(another_thread_reads_the_same_totals),
        cmocka_unit_test(page_faults_are_exact_once_warm),
        cmocka_unit_test(removing_moves_later_events_down),
        cmocka_unit_test(a_failed_add_leaves_the_rest),
        cmocka_unit_test(holds_its_greatest_number_of_events),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(structs_of_other_releases_work),
        cmocka_unit_test(domains_split_user_from_kernel),
        cmocka_unit_test(counts_a_cpu_or_says_why_not),
        cmocka_unit_test(context_switches_agree_with_getrusage),
        cmocka_unit_test(virtual_time_leaves_out_sleep),
    };
    return RUN_AS_EACH_USER(tests);
}
