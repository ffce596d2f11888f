#include "support.h"

#include <dirent.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534
#define WORKER __attribute__((noinline, aligned(CODE_SIZE), no_sanitize("address", "undefined")))

/* Apart, as some debug registers watch a whole line. */
static volatile struct {
    int64_t value;
} __attribute__((aligned(128))) watched[2];

WORKER static void write_first(int64_t count)
{
    while (count-- > 0)
        watched[0].value = count;
}

WORKER static void write_second(int64_t count)
{
    while (count-- > 0)
        watched[1].value = count;
}

WORKER static void touch_pages(int64_t count)
{
    size_t page = getpagesize(), size = count * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    munmap((void *)memory, size);
}

WORKER static void run_instructions(int64_t count)
{
    count /= 2;
#if defined(__x86_64__)
    __asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(count) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1\n\tb.ne 1b" : "+r"(count) : : "cc");
#else
    skip_because("there is no loop of known length for this architecture");
#endif
}

void skip_because(const char *reason)
{
    if (getenv("TEST_HAS_PMU"))
        fail_msg("%s", reason);
    print_message("skipped: %s\n", reason);
    skip();
}

void need_event(const char *event)
{
    instr_set *set;
    assert_ok(instr_set_create(&set, NULL));
    int result = instr_set_add(set, event);
    instr_set_destroy(set);
    if (result == INSTR_EUNSUPPORTED || result == INSTR_EDENIED)
        skip_because(instr_last_error());
    assert_ok(result);
}

const struct subject *need(enum subject_name name)
{
    static char breakpoints[2][40];
    static const struct subject subjects[] = {
        [BREAKPOINT] = {breakpoints[0], write_first, 100, 0},
        [OTHER_BREAKPOINT] = {breakpoints[1], write_second, 100, 0},
        /* Code, stack and a sanitizer's shadow are faulted in as well. */
        [PAGE_FAULTS] = {"page-faults", touch_pages, 200, 40},
        [INSTRUCTIONS] = {"instructions", run_instructions, 5000000, 200000},
    };
    for (int i = 0; i < 2; i++)
        snprintf(breakpoints[i], sizeof *breakpoints, "mem:%p/8:w", (void *)&watched[i]);
    need_event(subjects[name].event);
    return &subjects[name];
}

bool become_ordinary_user(void)
{
    if (geteuid() != 0 || setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
        return false;
    prctl(PR_SET_DUMPABLE, 1); /* as after an exec; else nobody may count this process */
    print_message("Now as an ordinary user.\n");
    return true;
}

void assert_ok_at(int result, const char *call, const char *file, int line)
{
    if (result < 0)
        fail_msg("%s:%d: %s gave %d: %s", file, line, call, result, instr_last_error());
}

void assert_between_at(int64_t value, int64_t low, int64_t high, const char *file, int line)
{
    if (value < low || value > high)
        fail_msg("%s:%d: %lld is not from %lld to %lld", file, line, (long long)value,
                 (long long)low, (long long)high);
}

void assert_says_at(const char *words, const char *file, int line)
{
    if (!strstr(instr_last_error(), words))
        fail_msg("%s:%d: \"%s\" lacks \"%s\"", file, line, instr_last_error(), words);
}

instr_set *make_set(instr_set_options options, const char *const *events)
{
    instr_set *set;
    assert_ok(instr_set_create(&set, &options));
    for (int i = 0; events[i]; i++) {
        int index = instr_set_add(set, events[i]);
        assert_ok(index);
        assert_int_equal(index, i);
    }
    return set;
}

int64_t value_of(instr_set *set, int event)
{
    int64_t values[INSTR_SET_MAX_EVENTS];
    assert_ok(instr_set_read(set, values));
    return values[event];
}

instr_event_info info_of(const instr_set *set, int event)
{
    instr_event_info info = {.size = sizeof info};
    assert_ok(instr_set_event_info(set, event, &info));
    return info;
}

instr_capabilities capabilities(void)
{
    instr_capabilities found = {.size = sizeof found};
    assert_ok(instr_get_capabilities(&found));
    return found;
}

void measure(instr_set *set, const struct subject *subject, int64_t count)
{
    assert_ok(instr_set_start(set));
    subject->work(count);
    assert_ok(instr_set_stop(set));
}

void spin_us(int64_t us)
{
    for (int64_t end = instr_virtual_us() + us; instr_virtual_us() < end;)
        for (volatile int i = 0; i < 20000; i++)
            ;
}

int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

void assert_exits_well(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}
