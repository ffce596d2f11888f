/* What the counter tests share: work with known counts, and running as each kind of user. */
#ifndef TESTS_COUNTERS_SUPPORT_H
#define TESTS_COUNTERS_SUPPORT_H

#include <instr/counters.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/types.h>

#include <cmocka.h>

/* `work(n)` causes n of the event in user mode, within its first CODE_SIZE bytes. */
struct subject {
    const char *event;
    void (*work)(int64_t count);

    int64_t unit;  /* an amount that is quick, and far above the slack */
    int64_t slack; /* at most this many more come from the calls around the work */
};

#define CODE_SIZE 256

/* On arm64 a breakpoint fires before the write, and so again when a handler returns to it. */
#if defined(__aarch64__)
#define REPEATS_PER_SIGNAL 1
#else
#define REPEATS_PER_SIGNAL 0
#endif

enum subject_name { BREAKPOINT, OTHER_BREAKPOINT, PAGE_FAULTS, INSTRUCTIONS };

/* These skip the test, saying why, if the machine lacks it. Under TEST_HAS_PMU they fail it. */
const struct subject *need(enum subject_name name);
void need_event(const char *event);
void skip_because(const char *reason);

/* Registers a test once for each subject, which it gets from subject_of(state). */
#define ON(test, name)                                                                             \
    {                                                                                              \
#test " on " #name, test, NULL, NULL, (void *)name                                         \
    }
#define ON_SOFTWARE(test) ON(test, BREAKPOINT), ON(test, PAGE_FAULTS)
#define ON_ALL(test) ON_SOFTWARE(test), ON(test, INSTRUCTIONS)
#define subject_of(state) need((enum subject_name)(intptr_t) * (state))

/* Runs the tests, and then again as an ordinary user if this is root. */
#define RUN_AS_EACH_USER(tests)                                                                    \
    (cmocka_run_group_tests(tests, NULL, NULL) ||                                                  \
     (become_ordinary_user() && cmocka_run_group_tests(tests, NULL, NULL)))
bool become_ordinary_user(void);

#define assert_ok(call) assert_ok_at(call, #call, __FILE__, __LINE__)
void assert_ok_at(int result, const char *call, const char *file, int line);

#define assert_between(value, low, high) assert_between_at(value, low, high, __FILE__, __LINE__)
void assert_between_at(int64_t value, int64_t low, int64_t high, const char *file, int line);

#define assert_counted(subject, value, count)                                                      \
    assert_between(value, count, (count) + (subject)->slack)
#define assert_error(call, error, words)                                                           \
    (assert_between(call, error, error), assert_says_at(words, __FILE__, __LINE__))
void assert_says_at(const char *words, const char *file, int line);

/* A new set of these events. SET takes the members of instr_set_options in parentheses. */
#define UNWRAP(...) __VA_ARGS__
#define SET(options, ...)                                                                          \
    make_set((instr_set_options){.size = sizeof(instr_set_options), UNWRAP options},               \
             (const char *[]){__VA_ARGS__, NULL})
instr_set *make_set(instr_set_options options, const char *const *events);

#define OVERFLOW(...)                                                                              \
    (&(instr_overflow_options){.size = sizeof(instr_overflow_options), __VA_ARGS__})

int64_t value_of(instr_set *set, int event);
instr_event_info info_of(const instr_set *set, int event);
instr_capabilities capabilities(void);

/* Starts the set, does the work, and stops it. */
void measure(instr_set *set, const struct subject *subject, int64_t count);

/* Uses this much of the thread's CPU time, nearly all in user mode. */
void spin_us(int64_t us);

int count_descriptors(void);
void assert_exits_well(pid_t child);

#endif
