/* The unwinder against glibc's backtrace, and on stacks that would crash that. */
#include "odd_frames.h"
#include "unwind/modules.h"
#include "unwind/tree.h"
#include "unwind/walk.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#include <cmocka.h>

#ifdef ODD_BODY

#define FRAME __attribute__((noinline, no_sanitize("address"))) static
/* Keeps the call before it from becoming a jump, and `pointer`'s object from vanishing. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define TEST(name) static void name(void **state __attribute__((unused)))

static struct instr_stack_bounds bounds;
static struct {
    int count, expected_count;
    int64_t cells[INSTR_MAX_FRAMES]; /* innermost first */
    void *expected[INSTR_MAX_FRAMES];
} seen;

static void look_from(const void *context)
{
    seen.count = 0;
    uint32_t id = instr_unwind_stack(&bounds, context);
    while (id && instr_tree_read(id, &id, &seen.cells[seen.count]))
        seen.count++;
}

FRAME void look(void)
{
    look_from(NULL);
    KEEP(0);
}

FRAME void look_twice(void)
{
    look();
    seen.expected_count = backtrace(seen.expected, INSTR_MAX_FRAMES);
}

static bool is_complete(void)
{
    return seen.cells[seen.count - 1] != INSTR_STACK_INCOMPLETE;
}

static bool is_in(int64_t cell, void *function)
{
    return (uint64_t)(cell - instr_unwind_address((uintptr_t)function)) < 32;
}

/* From the outside in, as the innermost frames are the lookers' own. backtrace gives return
 * addresses, but a signal's two frames as they are. */
static void assert_same_as_backtrace(int signals)
{
    assert_true(is_complete());
    assert_true(seen.expected_count > 3 && abs(seen.count - seen.expected_count) <= 2);
    int exact = 0;
    for (int i = 1; i <= seen.expected_count - 2; i++) {
        uintptr_t expected = (uintptr_t)seen.expected[seen.expected_count - i];
        if (seen.cells[seen.count - i] != instr_unwind_address(expected - 1)) {
            assert_int_equal(seen.cells[seen.count - i], instr_unwind_address(expected));
            exact++;
        }
    }
    assert_true(exact <= 2 * signals);
}

FRAME void with_variable_frame(size_t size, void (*inner)(void))
{
    char bytes[size];
    KEEP(bytes);
    inner();
    KEEP(bytes);
}

FRAME void with_realigned_frame(size_t size, void (*inner)(void))
{
    _Alignas(256) char aligned[256];
    char bytes[size];
    KEEP(aligned);
    with_variable_frame(size, inner);
    KEEP(bytes);
}

static int compare_and_look(const void *a, const void *b)
{
    look_twice();
    return *(const int *)a - *(const int *)b;
}

TEST(through_the_c_library)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare_and_look);
    assert_same_as_backtrace(0);
}

TEST(realigned_frames)
{
    with_realigned_frame(100 + seen.count, look_twice);
    assert_same_as_backtrace(0);
}

TEST(frames_of_megabytes_that_grow_the_main_stack)
{
    with_realigned_frame((3 << 20) + seen.count, look_twice);
    assert_same_as_backtrace(0);
}

static void *look_on_thread(void *unused)
{
    bounds = instr_unwind_bounds_of(pthread_self());
    with_realigned_frame(64 + seen.count, look_twice);
    return unused;
}

TEST(another_thread)
{
    struct instr_stack_bounds own = bounds;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, look_on_thread, NULL), 0);
    pthread_join(thread, NULL);
    bounds = own;
    assert_same_as_backtrace(0);
}

TEST(unknown_bounds)
{
    struct instr_stack_bounds own = bounds;
    bounds = (struct instr_stack_bounds){0};
    look_twice();
    bounds = own;
    assert_same_as_backtrace(0);
}

static void look_in_handler(int signal)
{
    with_variable_frame(signal, look_twice);
    KEEP(0);
}

TEST(signal_frames_and_alternate_stacks)
{
    static char alternate[1 << 18];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, &before);
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = look_in_handler, .sa_flags = flags},
                  NULL);
        raise(SIGUSR1);
        /* qemu-user returns from signals through a page of its own, in no module. */
        if (!getenv("TEST_EMULATED"))
            assert_same_as_backtrace(1);
    }
    sigaltstack(&before, NULL);
}

FRAME void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        look();
    KEEP(0);
}

static void recurse_in_turn(int depth);

FRAME void recurse_back(int depth)
{
    recurse_in_turn(depth);
    KEEP(0);
}

FRAME void recurse_in_turn(int depth)
{
    if (depth)
        recurse_back(depth - 1);
    else
        look();
    KEEP(0);
}

TEST(deep_recursion)
{
    recurse(INSTR_MAX_REPEATS);
    int frames = seen.count;
    recurse(10000);
    assert_true(is_complete());
    assert_int_equal(seen.count, frames);
    recurse(50000);
    assert_false(is_complete());
    recurse_in_turn(200);
    assert_true(is_complete() && seen.count > 400);
    recurse_in_turn(300);
    assert_false(is_complete());
    assert_int_equal(seen.count, INSTR_MAX_FRAMES - 1);
}

/* Each of its frames is read through the kernel. */
TEST(a_walk_off_the_threads_stack_gives_up_sooner)
{
    struct instr_stack_bounds own = bounds;
    bounds = (struct instr_stack_bounds){0};
    recurse(INSTR_MAX_FRAMES);
    bool finishes_shallow = is_complete();
    recurse(1000);
    bounds = own;
    assert_true(finishes_shallow && !is_complete());
}

static void coroutine(void)
{
    with_realigned_frame(100 + seen.count, look);
    KEEP(0);
}

TEST(a_coroutine_keeps_its_own_frames)
{
    static char stack[1 << 17];
    static ucontext_t back, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &back;
    makecontext(&context, coroutine, 0);
    swapcontext(&back, &context);
    assert_true(seen.count >= 5 && seen.count <= 7);
}

TEST(missing_and_wrong_information_gives_a_marked_short_stack)
{
    void (*const odd[])(void (*)(void)) = {undescribed, frame_too_small, frame_far_away,
                                           frame_in_circles};
    for (size_t i = 0; i < sizeof odd / sizeof *odd; i++) {
        odd[i](look);
        assert_false(is_complete());
        assert_true(is_in(seen.cells[seen.count - 2], odd[i]));
    }
}

static volatile int looks, incomplete_looks, searched_looks, wrong_looks;
static int outer_frames;
static int64_t outer_caller;

/* Each stack must run through the call that began the watch. */
static void look_at_interruption(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    look_from(context);
    looks++;
    if (!is_complete()) {
        incomplete_looks++;
        return;
    }
    wrong_looks +=
        seen.count <= outer_frames || seen.cells[seen.count - outer_frames] != outer_caller;
    if (is_in(seen.cells[0], undescribed_leaf))
        searched_looks += seen.cells[1] == INSTR_STACK_SEARCHED;
}

FRAME void watch(int signal, void (*work)(void))
{
    look();
    outer_caller = instr_unwind_address((uintptr_t)__builtin_return_address(0) - 1);
    for (outer_frames = 1; seen.cells[seen.count - outer_frames] != outer_caller;)
        outer_frames++;
    looks = incomplete_looks = searched_looks = wrong_looks = 0;
    sigaction(signal,
              &(struct sigaction){.sa_sigaction = look_at_interruption, .sa_flags = SA_SIGINFO},
              NULL);
    work();
    assert_int_equal(wrong_looks, 0);
    assert_int_equal(incomplete_looks, 0);
}

#ifdef WITH_LAZY_LIBRARY
void call_while_binding(void (*inner)(void));

static void interrupt(void)
{
    raise(SIGUSR1);
}

static void work_with_lazy_binding(void)
{
    call_while_binding(interrupt);
    KEEP(0);
}

TEST(an_interruption_in_lazy_binding)
{
    watch(SIGUSR1, work_with_lazy_binding);
    assert_int_equal(looks, 1);
}
#endif

/* Through the PLT and lazy binding, the vdso and the C library's assembly. */
static void varied_work(void)
{
    static char text[4096] = "12.5";
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    memmove(text + 100, text, 2000 + now.tv_nsec % 2);
    volatile double number = strtod(text, NULL) + strverscmp(text, text + 1);
    (void)number;
}

static volatile int alarm_microseconds;

/* Each alarm sets the next, so that the work goes on however slow the handler is. */
static void ring_later(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, alarm_microseconds}}, NULL);
}

static void on_alarm(int signal, siginfo_t *info, void *context)
{
    look_at_interruption(signal, info, context);
    ring_later();
}

static void set_alarm(int microseconds)
{
#ifdef __SANITIZE_THREAD__
    print_message("ThreadSanitizer delays signals, so their contexts are out of date\n");
    skip();
#endif
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
    alarm_microseconds = microseconds;
    ring_later();
}

static void work_under_alarms(void)
{
    set_alarm(500);
    while (looks < 300)
        with_realigned_frame(100 + looks, varied_work);
    set_alarm(0);
}

TEST(interruptions_at_random)
{
    watch(SIGALRM, work_under_alarms);
}

static void spin_in_assembly(void)
{
    set_alarm(500);
    for (int i = 0; i < 1000000 && searched_looks < 20; i++) {
        /* This leaves return addresses where the leaf's frame will be. */
        with_variable_frame(1 + i % 64, varied_work);
        undescribed_leaf(1000000);
    }
    set_alarm(0);
}

TEST(an_assembly_leaf_gets_its_callers_and_a_mark)
{
    watch(SIGALRM, spin_in_assembly);
    assert_true(searched_looks >= 20);
}

#ifdef __x86_64__
/* The trap flag raises SIGTRAP after each instruction. */
void flip_trap_flag(void);
ODD_FUNCTION(flip_trap_flag, ".cfi_startproc; pushf; .cfi_adjust_cfa_offset 8; xorw $256, (%rsp);"
                             "popf; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc");

static void work_step_by_step(void)
{
    flip_trap_flag();
    with_realigned_frame(100 + looks, varied_work);
    flip_trap_flag();
    KEEP(0);
}

TEST(interruptions_at_every_instruction)
{
    watch(SIGTRAP, work_step_by_step);
    assert_true(looks > 500);
}
#endif

static uintptr_t random_word(const uintptr_t *stack, const uintptr_t *code, size_t code_count)
{
    switch (random() % 4) {
    case 0:
        return (uintptr_t)random() << 20 ^ random();
    case 1:
        return (uintptr_t)stack + random() % 20000 - 8000;
    default:
        return code[random() % code_count] + (random() % 4 ? 0 : random() % 64);
    }
}

TEST(random_registers_and_stacks_never_fault)
{
    enum { PAGE = 65536, WORDS = 512 };
    char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
    uintptr_t *stack = (uintptr_t *)(pages + 2 * PAGE) - WORDS, code[INSTR_MAX_FRAMES];
    signal(SIGUSR1, look_in_handler);
    raise(SIGUSR1);
    size_t count = seen.expected_count;
    memcpy(code, seen.expected, sizeof code);
    code[0] = (uintptr_t)undescribed_leaf;
    struct instr_stack_bounds fake = {(uintptr_t)pages + PAGE, (uintptr_t)pages + 2 * PAGE};
    static struct instr_frames frames;
    size_t longest = 0;
    srandom(1);
    for (int round = 0; round < 3000; round++) {
        struct instr_registers registers = {.pc = code[random() % count], .known = UINT32_MAX};
        for (int i = 0; i < WORDS; i++)
            stack[i] = registers.value[i % INSTR_REGISTERS] = random_word(stack, code, count);
        if (round % 4)
            registers.value[INSTR_REG_SP] = (uintptr_t)&stack[random() % WORDS];
        instr_walk(&fake, &registers, &frames);
        assert_true(frames.count >= 1 && frames.count <= INSTR_MAX_FRAMES);
        longest = frames.count > longest ? frames.count : longest;
    }
    assert_true(longest > 4);
    munmap(pages, 3 * PAGE);
}

TEST(libraries_are_found_with_an_older_c_library_too)
{
    instr_loader_forget_find_object();
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    assert_non_null(library);
    uintptr_t function = (uintptr_t)dlsym(library, "inet_net_pton");
    Dl_info info;
    assert_true(dladdr((void *)function, &info));
    struct instr_module *module = instr_module_at(function, 0);
    assert_non_null(module);
    assert_int_equal(strcmp(module->path, info.dli_fname), 0);
    assert_int_equal(module->image.bias, (uintptr_t)info.dli_fbase);
    assert_true(module->id > 1 && !module->permanent);
    dlclose(library);
    if (!dlopen("libresolv.so.2", RTLD_NOW | RTLD_NOLOAD))
        assert_int_equal(instr_unwind_address(function), INSTR_STACK_NO_MODULE);
}

static int set_up(void **state)
{
    (void)state;
    bounds = instr_unwind_bounds_of(pthread_self());
    instr_tree_start();
    return !instr_modules_start();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(through_the_c_library),
        cmocka_unit_test(realigned_frames),
        cmocka_unit_test(frames_of_megabytes_that_grow_the_main_stack),
        cmocka_unit_test(another_thread),
        cmocka_unit_test(unknown_bounds),
        cmocka_unit_test(signal_frames_and_alternate_stacks),
        cmocka_unit_test(deep_recursion),
        cmocka_unit_test(a_walk_off_the_threads_stack_gives_up_sooner),
        cmocka_unit_test(a_coroutine_keeps_its_own_frames),
        cmocka_unit_test(missing_and_wrong_information_gives_a_marked_short_stack),
#ifdef __x86_64__
        cmocka_unit_test(interruptions_at_every_instruction),
#endif
#ifdef WITH_LAZY_LIBRARY
        cmocka_unit_test(an_interruption_in_lazy_binding),
#endif
        cmocka_unit_test(interruptions_at_random),
        cmocka_unit_test(an_assembly_leaf_gets_its_callers_and_a_mark),
        cmocka_unit_test(random_registers_and_stacks_never_fault),
        cmocka_unit_test(libraries_are_found_with_an_older_c_library_too),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

#else

int main(void)
{
    puts("Skipped: stacks are not unwound on this architecture.");
}

#endif
