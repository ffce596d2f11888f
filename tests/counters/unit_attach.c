/* Counting other processes, and living inside one that forks, execs and closes descriptors. */
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_DESCRIPTOR 3
#define LAST_DESCRIPTOR 600

static void exec_work(enum subject_name name, int64_t count)
{
    char words[2][24];
    snprintf(words[0], sizeof *words, "%d", name);
    snprintf(words[1], sizeof *words, "%lld", (long long)count);
    execl("/proc/self/exe", "worker", words[0], words[1], NULL);
    _exit(127);
}

/* The child works, execs, and works again. Returns its count. */
static int64_t count_traced_child(enum subject_name name, int64_t before, int64_t after, int flags,
                                  bool attach_first)
{
    const struct subject *subject = need(name);
    int status;
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        subject->work(before);
        exec_work(name, after);
    }
    waitpid(child, &status, WUNTRACED);
    instr_set *set = SET((.flags = flags), NULL);
    if (attach_first)
        assert_ok(instr_set_attach(set, INSTR_TARGET_THREAD, child));
    assert_ok(instr_set_add(set, subject->event));
    if (!attach_first)
        assert_ok(instr_set_attach(set, INSTR_TARGET_THREAD, child));
    assert_ok(instr_set_start(set));
    subject->work(before); /* not the child's */
    assert_int_equal(value_of(set, 0), 0);
    while (WIFSTOPPED(status)) {
        if (ptrace(PTRACE_CONT, child, NULL, NULL) != 0)
            kill(child, SIGCONT); /* where ptrace is forbidden */
        waitpid(child, &status, 0);
    }
    assert_int_equal(status, 0);
    assert_ok(instr_set_stop(set));
    int64_t count = value_of(set, 0);

    assert_error(instr_set_attach(set, INSTR_TARGET_PROCESS, child), INSTR_EINVAL, "no process");
    assert_ok(instr_set_detach(set));
    measure(set, subject, subject->unit);
    assert_counted(subject, value_of(set, 0), subject->unit);
    instr_set_destroy(set);
    return count;
}

/* Loading the program costs the same each time, so differences are known. */
static void counts_a_traced_child_across_exec(void **state)
{
    enum subject_name name = (intptr_t)*state;
    int64_t unit = 5 * need(name)->unit, margin = unit / 5;
    int64_t base = count_traced_child(name, unit, unit, 0, true);
    int64_t more = count_traced_child(name, 2 * unit, 3 * unit, 0, false);
    assert_between(more - base, 3 * unit - margin, 3 * unit + margin);
    int64_t from_exec = count_traced_child(name, 3 * unit, unit, INSTR_SET_START_ON_EXEC, true);
    assert_between(base - from_exec, unit - margin, unit + margin);
}

static const struct subject *shared_subject;
static int go[2];

static void *work_and_sleep(void *unused)
{
    shared_subject->work(shared_subject->unit);
    for (int i = 0; i < 20; i++)
        usleep(200);
    return unused;
}

static void *wait_and_work(void *unused)
{
    char byte;
    return read(go[0], &byte, 1) == 0 ? work_and_sleep(NULL) : unused;
}

/* Three threads exist at the attach. A thread and a process start later. */
static void run_family(int ready)
{
    pthread_t threads[3];
    close(go[1]);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, wait_and_work, NULL);
    close(ready);
    wait_and_work(NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    pthread_create(&threads[2], NULL, work_and_sleep, NULL);
    pthread_join(threads[2], NULL);
    if (fork() == 0)
        work_and_sleep(NULL);
    wait(NULL);
    _exit(0);
}

static void counts_a_running_process_with_threads_and_children(void **state)
{
    const struct subject *subject = shared_subject = subject_of(state);
    int ready[2];
    char byte;
    assert_int_equal(pipe(go) | pipe(ready), 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_family(ready[1]);
    close(ready[1]);
    assert_int_equal(read(ready[0], &byte, 1), 0);
    instr_set *set =
        SET((.target = INSTR_TARGET_PROCESS, .id = child), subject->event, "context-switches");
    assert_ok(instr_set_start(set));
    close(go[1]);
    assert_exits_well(child);
    assert_between(value_of(set, 0), 5 * subject->unit, 5 * (subject->unit + subject->slack));
    assert_between(value_of(set, 1), 50, 1000);
    assert_ok(instr_set_reset(set));
    assert_int_equal(value_of(set, 0), 0);
    instr_set_destroy(set);
    close(go[0]);
    close(ready[0]);
}

static void another_users_process_is_refused(void **state)
{
    (void)state;
    need_event("task-clock");
    int ready[2];
    char byte;
    assert_int_equal(pipe(ready), 0);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0); /* it now counts as root's */
        close(ready[1]);
        _exit(sleep(60));
    }
    close(ready[1]);
    assert_int_equal(read(ready[0], &byte, 1), 0);
    instr_set *set = SET((), "task-clock");
    int result = instr_set_attach(set, INSTR_TARGET_PROCESS, child);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(ready[0]);
    if (geteuid() != 0)
        assert_error(result, INSTR_EDENIED, "owner");
    assert_ok(instr_set_check(set));
    instr_set_destroy(set);
}

static void count_call(const instr_overflow *overflow, void *calls)
{
    *(int *)calls += overflow->mask == 1;
}

static instr_set *signalling_set(const struct subject *subject, int delivery, int *calls)
{
    instr_set *set = SET((), subject->event, "context-switches");
    assert_ok(instr_set_overflow(set, 0,
                                 OVERFLOW(.delivery = delivery, .threshold = subject->unit,
                                          .handler = count_call, .user = calls)));
    assert_ok(instr_set_start(set));
    return set;
}

static void a_forked_child_leaves_the_parents_set_alone(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    int calls = 0;
    int64_t values[2];
    instr_set *set = signalling_set(subject, INSTR_DELIVER_SIGNAL, &calls);
    pid_t child = fork();
    if (child == 0) {
        bool refused = instr_set_read(set, values) == INSTR_ESTATE &&
                       values[0] == INSTR_NOT_MEASURED && instr_set_stop(set) == INSTR_ESTATE &&
                       instr_set_reset(set) == INSTR_ESTATE;
        instr_set_destroy(set);
        signalling_set(subject, INSTR_DELIVER_SIGNAL, &calls);
        subject->work(3 * subject->unit);
        _exit(!refused || calls != 3);
    }
    assert_exits_well(child);
    subject->work(2 * subject->unit);
    assert_between(value_of(set, 0) - 2 * subject->unit, 0, 2 * REPEATS_PER_SIGNAL);
    assert_int_equal(calls, 2);
    instr_set_destroy(set);
}

static pid_t fork_holder(void)
{
    pid_t holder = fork();
    if (holder == 0) {
        alarm(60);
        pause();
    }
    return holder;
}

/* The child's copies keep the event alive, and by then SIGPROF ends the process again. */
static void a_destroyed_set_is_silent_though_a_child_holds_it(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    int calls = 0, descriptors = count_descriptors();
    instr_set *set = signalling_set(subject, INSTR_DELIVER_SIGNAL, &calls);
    pid_t holder = fork_holder();
    instr_set_destroy(set);
    subject->work(2 * subject->unit);
    assert_int_equal(calls, 0);
    assert_int_equal(count_descriptors(), descriptors);
    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);
}

static void exec_ends_a_signalling_set(void **state)
{
    (void)state;
    const struct subject *faults = need(PAGE_FAULTS);
    pid_t child = fork();
    if (child == 0) {
        int calls = 0;
        signalling_set(faults, INSTR_DELIVER_SIGNAL, &calls);
        exec_work(PAGE_FAULTS, 5 * faults->unit);
    }
    assert_exits_well(child);
}

/* Returns whether the program's file was left alone, and the loss reported. */
static bool survives_reused_descriptors(const struct subject *subject, int delivery)
{
    int calls = 0;
    int64_t values[2];
    instr_reading readings[2];
    instr_set *set = signalling_set(subject, delivery, &calls);
    instr_set *read_only = SET((), "task-clock");
    for (int fd = FIRST_DESCRIPTOR; fd <= LAST_DESCRIPTOR; fd++)
        close(fd);
    int file = memfd_create("the program's", 0), last = file;
    bool right = ftruncate(file, 4096) == 0;
    while (last < LAST_DESCRIPTOR && dup(file) >= 0)
        last++;
    spin_us(30000);
    right &= instr_set_read(read_only, values) == INSTR_ESTATE && values[0] == INSTR_NOT_MEASURED &&
             instr_set_read_details(set, readings) == INSTR_ESTATE &&
             readings[0].value == INSTR_NOT_MEASURED && instr_set_reset(set) == INSTR_ESTATE &&
             instr_set_stop(set) == INSTR_ESTATE &&
             instr_set_read_perf(set, values) == INSTR_ESTATE;
    instr_set_destroy(set);
    instr_set_destroy(read_only);
    for (int fd = file; fd <= last; fd++)
        right &= lseek(fd, 0, SEEK_CUR) == 0;
    return right;
}

static void the_programs_files_are_safe_on_our_old_numbers(void **state)
{
    (void)state;
    const struct subject *subject = need(BREAKPOINT);
    for (int delivery = INSTR_DELIVER_INTERRUPT; delivery <= INSTR_DELIVER_TIMER; delivery++) {
        pid_t child = fork();
        if (child == 0)
            _exit(!survives_reused_descriptors(subject, delivery));
        assert_exits_well(child);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        need(atoi(argv[1]))->work(atoll(argv[2]));
        _exit(0); /* a leak checker cannot run under ptrace */
    }
    const struct CMUnitTest tests[] = {
        ON(counts_a_traced_child_across_exec, PAGE_FAULTS),
        ON(counts_a_traced_child_across_exec, INSTRUCTIONS),
        ON(counts_a_running_process_with_threads_and_children, BREAKPOINT),
        ON(counts_a_running_process_with_threads_and_children, INSTRUCTIONS),
        cmocka_unit_test(another_users_process_is_refused),
        cmocka_unit_test(a_forked_child_leaves_the_parents_set_alone),
        cmocka_unit_test(a_destroyed_set_is_silent_though_a_child_holds_it),
        cmocka_unit_test(exec_ends_a_signalling_set),
        cmocka_unit_test(the_programs_files_are_safe_on_our_old_numbers),
    };
    return RUN_AS_EACH_USER(tests);
}
