/* Overflow by signal, by timer and into a buffer. */
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct log {
    const struct subject *subject;
    int calls, by_event[3], in_work, inexact;
    int64_t threshold, excess;
    pid_t tid;
};

static bool is_in_work(const struct subject *subject, uintptr_t pc)
{
    return subject && pc - (uintptr_t)subject->work < CODE_SIZE;
}

static void note(const instr_overflow *overflow, void *user)
{
    struct log *log = user;
    log->calls++;
    for (int i = 0; i < 3; i++)
        log->by_event[i] += overflow->mask >> i & 1;
    log->in_work += overflow->context && is_in_work(log->subject, overflow->pc);
    log->excess = overflow->excess[0];
    log->tid = (pid_t)syscall(SYS_gettid);
    errno = EIO;
}

static instr_set *watched_set(const struct subject *subject, struct log *log, int signal)
{
    *log = (struct log){.subject = subject};
    instr_set *set = SET((), subject->event);
    assert_ok(instr_set_overflow(
        set, 0,
        OVERFLOW(.threshold = subject->unit, .handler = note, .user = log, .signal = signal)));
    return set;
}

static void signals_once_for_each_threshold(void **state)
{
    const struct subject *subject = subject_of(state);
    struct log log;
    instr_set *set = watched_set(subject, &log, SIGRTMIN);
    assert_true(info_of(set, 0).can_interrupt);
    errno = EDOM;
    measure(set, subject, 10 * subject->unit + subject->unit * 3 / 4);
    assert_int_equal(errno, EDOM);
    assert_int_equal(log.calls, 10);
    assert_int_equal(log.by_event[0], 10);
    assert_between(log.in_work, subject->slack ? 9 : 10, 10);

    assert_ok(instr_set_start(set));
    assert_ok(instr_set_reset(set)); /* the three quarters no longer count */
    subject->work(subject->unit / 2);
    assert_int_equal(log.calls, 10);
    subject->work(subject->unit * 13 / 10);
    assert_ok(instr_set_stop(set));
    assert_int_equal(log.calls, 11);

    assert_ok(instr_set_overflow(set, 0, NULL));
    measure(set, subject, 2 * subject->unit);
    assert_int_equal(log.calls, 11);
    instr_set_destroy(set);
}

/* Both events overflow at every 60th write, but only one signal can be pending. */
static void events_that_overflow_at_once_are_all_reported(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct log log = {0}, other_log = {0};
    instr_set *set = SET((), subject->event, "task-clock", subject->event);
    instr_set *other = SET((), subject->event);
    assert_ok(instr_set_overflow(set, 0, OVERFLOW(.threshold = 20, .handler = note, .user = &log)));
    assert_ok(instr_set_overflow(set, 2, OVERFLOW(.threshold = 30, .handler = note, .user = &log)));
    assert_ok(instr_set_overflow(other, 0,
                                 OVERFLOW(.threshold = 60, .handler = note, .user = &other_log)));
    assert_ok(instr_set_start(other));
    measure(set, subject, 600);
    int hits = (int)value_of(set, 0);
    assert_between(hits, 600, 600 + REPEATS_PER_SIGNAL * log.calls);
    assert_memory_equal(log.by_event, ((int[]){hits / 20, 0, hits / 30}), sizeof log.by_event);
    assert_int_equal(log.calls, hits / 20 + hits / 30 - hits / 60);
    assert_int_equal(other_log.calls, hits / 60);
    instr_set_destroy(set);
    instr_set_destroy(other);
}

static void read_in_handler(const instr_overflow *overflow, void *user)
{
    struct log *log = user;
    int64_t values[2];
    log->calls++;
    log->inexact += instr_set_read(overflow->set, values) != 0 ||
                    values[1] != log->calls * log->threshold || values[0] <= 0;
}

static void the_handler_reads_the_exact_multiple(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct log log = {.threshold = 50};
    instr_set *set = SET((), "task-clock", subject->event);
    assert_ok(instr_set_overflow(
        set, 1, OVERFLOW(.threshold = 50, .handler = read_in_handler, .user = &log)));
    measure(set, subject, 1000);
    assert_int_equal(log.calls, 20);
    assert_int_equal(log.inexact, 0);
    instr_set_destroy(set);
}

static void keep_value(const instr_overflow *overflow, void *user)
{
    instr_set_read(overflow->set, user);
}

static void the_handler_reads_while_the_thread_is_reading(void **state)
{
    (void)state;
    need_event("task-clock");
    volatile int64_t in_handler = 0;
    instr_set *set = SET((), "task-clock");
    assert_ok(instr_set_overflow(
        set, 0, OVERFLOW(.threshold = 200000, .handler = keep_value, .user = (void *)&in_handler)));
    assert_ok(instr_set_start(set));
    for (int seen = 0; seen < 50;) {
        int64_t before = value_of(set, 0);
        in_handler = 0;
        value_of(set, 0);
        int64_t during = in_handler, after = value_of(set, 0);
        assert_true(!during || (before <= during && during <= after));
        seen += during != 0;
        assert_true(after < 20000000000);
    }
    instr_set_destroy(set);
}

struct worker {
    pthread_barrier_t barrier;
    const struct subject *subject;
    pid_t tid;
};

static void *work_when_told(void *argument)
{
    struct worker *worker = argument;
    worker->tid = (pid_t)syscall(SYS_gettid);
    pthread_barrier_wait(&worker->barrier);
    pthread_barrier_wait(&worker->barrier);
    worker->subject->work(5 * worker->subject->unit);
    return NULL;
}

static void the_handler_runs_on_the_counted_thread(void **state)
{
    (void)state;
    struct worker worker = {.subject = need(BREAKPOINT)};
    struct log log;
    pthread_t thread;
    pthread_barrier_init(&worker.barrier, NULL, 2);
    pthread_create(&thread, NULL, work_when_told, &worker);
    pthread_barrier_wait(&worker.barrier);
    instr_set *set = watched_set(worker.subject, &log, 0);
    assert_ok(instr_set_attach(set, INSTR_TARGET_THREAD, worker.tid));
    assert_ok(instr_set_start(set));
    pthread_barrier_wait(&worker.barrier);
    pthread_join(thread, NULL);
    assert_int_equal(log.calls, 5);
    assert_int_equal(log.tid, worker.tid);
    assert_between(value_of(set, 0) - 5 * worker.subject->unit, 0, 5 * REPEATS_PER_SIGNAL);
    instr_set_destroy(set);
}

static void mask_signal(int how, int signal)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, signal);
    pthread_sigmask(how, &mask, NULL);
}

/* By default, SIGPROF ends the process. */
static void a_late_overflow_is_harmless(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct log log;
    sigset_t pending;
    instr_set *set = watched_set(subject, &log, SIGPROF);
    for (int round = 0; round < 2; round++) {
        mask_signal(SIG_BLOCK, SIGPROF);
        measure(set, subject, 3 * subject->unit);
        sigpending(&pending);
        assert_true(sigismember(&pending, SIGPROF));
        if (round == 1)
            instr_set_destroy(set);
        mask_signal(SIG_UNBLOCK, SIGPROF);
    }
    assert_int_equal(log.calls, 0);
}

static volatile sig_atomic_t own_calls;

static void own_handler(int signal)
{
    own_calls += signal == SIGUSR1;
}

static void sets_share_a_signal_with_the_program(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct log first_log, second_log;
    own_calls = 0;
    signal(SIGUSR1, own_handler);
    instr_set *first = watched_set(subject, &first_log, SIGUSR1);
    instr_set *second = watched_set(subject, &second_log, SIGUSR1);
    instr_set_destroy(first);
    measure(second, subject, 2 * subject->unit);
    assert_int_equal(second_log.calls, 2);
    assert_int_equal(own_calls, 0);
    raise(SIGUSR1);
    assert_int_equal(own_calls, 1);
    instr_set_destroy(second);
    assert_ptr_equal(signal(SIGUSR1, SIG_DFL), own_handler);
}

static void a_foreign_signal_keeps_its_default_action(void **state)
{
    (void)state;
    struct log log;
    int status;
    instr_set *set = watched_set(need(BREAKPOINT), &log, SIGUSR2);
    pid_t child = fork();
    if (child == 0)
        _exit(raise(SIGUSR2));
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR2);
    instr_set_destroy(set);
}

static void a_timer_reports_the_excess(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct log log = {0};
    instr_set *set = SET((), subject->event);
    assert_ok(instr_set_overflow(set, 0,
                                 OVERFLOW(.delivery = INSTR_DELIVER_TIMER, .threshold = 100,
                                          .handler = note, .user = &log)));
    assert_ok(instr_set_start(set));
    const int64_t writes[] = {99, 31, 69, 251}, calls[] = {0, 1, 1, 2}, excess[] = {0, 30, 30, 250};
    for (int i = 0; i < 4; i++) {
        mask_signal(SIG_BLOCK, SIGPROF);
        subject->work(writes[i]);
        mask_signal(SIG_UNBLOCK, SIGPROF);
        spin_us(30000);
        for (int patience = 100; log.calls < calls[i] && patience > 0; patience--)
            spin_us(10000);
        assert_int_equal(log.calls, calls[i]);
        assert_int_equal(log.excess, excess[i]);
    }
    instr_set_destroy(set);
}

static void bad_options_leave_the_overflow_as_it_was(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct log log;
    instr_set *set = watched_set(subject, &log, 0);
    assert_error(instr_set_overflow(set, 0, OVERFLOW(.handler = note)), INSTR_EINVAL, "threshold");
    assert_error(instr_set_overflow(set, 0, OVERFLOW(.threshold = 1)), INSTR_EINVAL, "handler");
    const int signals[] = {SIGKILL, SIGSEGV, -1, 1000};
    for (int i = 0; i < 4; i++)
        assert_error(instr_set_overflow(
                         set, 0, OVERFLOW(.threshold = 1, .handler = note, .signal = signals[i])),
                     INSTR_EINVAL, "signal");
    measure(set, subject, 2 * subject->unit);
    assert_int_equal(log.calls, 2);
    instr_set_destroy(set);
}

struct drained {
    const struct subject *subject;
    int in_work;
    int64_t time_ns;
};

static void check_sample(const instr_buffered_sample *sample, void *user)
{
    struct drained *drained = user;
    drained->in_work += is_in_work(drained->subject, sample->pc);
    assert_int_equal(sample->event, 1);
    assert_int_equal(sample->tid, getpid());
    assert_between(sample->time_ns, drained->time_ns, (instr_real_us() + 1) * 1000);
    drained->time_ns = sample->time_ns;
}

static void a_buffer_holds_each_sample(void **state)
{
    const struct subject *subject = subject_of(state);
    struct drained drained = {subject, 0, instr_real_us() * 1000};
    instr_buffer_losses losses = {.size = sizeof losses};
    instr_set *set = SET((), "task-clock", subject->event);
    assert_ok(instr_set_overflow(
        set, 1, OVERFLOW(.delivery = INSTR_DELIVER_BUFFER, .threshold = subject->unit)));
    measure(set, subject, 10 * subject->unit + subject->unit * 3 / 4);
    assert_int_equal(instr_set_drain(set, check_sample, &drained, &losses), 10);
    assert_between(drained.in_work, subject->slack ? 9 : 10, 10);
    assert_int_equal(losses.lost + losses.throttled, 0);
    assert_int_equal(instr_set_drain(set, check_sample, &drained, NULL), 0);
    instr_set_destroy(set);
}

static void a_full_buffer_counts_what_it_lost(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    struct drained drained = {subject};
    instr_buffer_losses losses = {.size = sizeof losses};
    instr_set *set = SET((), "task-clock", subject->event);
    assert_ok(instr_set_overflow(
        set, 1, OVERFLOW(.delivery = INSTR_DELIVER_BUFFER, .threshold = 1, .buffer_size = 1)));
    int writes = getpagesize() / 10, samples = 0;
    /* The last round is short: an older kernel tells of a loss only with the next sample. */
    for (int round = 0; round < 4; round++) {
        measure(set, subject, round < 3 ? writes : 1);
        samples += instr_set_drain(set, check_sample, &drained, &losses);
    }
    assert_true(losses.lost > 0);
    assert_int_equal(samples + losses.lost, 3 * writes + 1);
    assert_int_equal(drained.in_work, samples);
    instr_set_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_ALL(signals_once_for_each_threshold),
        cmocka_unit_test(events_that_overflow_at_once_are_all_reported),
        cmocka_unit_test(the_handler_reads_the_exact_multiple),
        cmocka_unit_test(the_handler_reads_while_the_thread_is_reading),
        cmocka_unit_test(the_handler_runs_on_the_counted_thread),
        cmocka_unit_test(a_late_overflow_is_harmless),
        cmocka_unit_test(sets_share_a_signal_with_the_program),
        cmocka_unit_test(a_foreign_signal_keeps_its_default_action),
        cmocka_unit_test(a_timer_reports_the_excess),
        cmocka_unit_test(bad_options_leave_the_overflow_as_it_was),
        ON_ALL(a_buffer_holds_each_sample),
        cmocka_unit_test(a_full_buffer_counts_what_it_lost),
    };
    return RUN_AS_EACH_USER(tests);
}
