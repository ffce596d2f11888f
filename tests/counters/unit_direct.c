/* The x86 read with no system call, on a made-up control page. rdpmc faults in a process that has
 * mapped no counter, and the fault's handler plays the processor and the kernel. */
#include "counters/direct.h"
#include "support.h"

#include <signal.h>
#include <stdio.h>

#if defined(__x86_64__)

enum { FIXED = 1 << 30, METRICS = 1 << 29 };

static volatile struct perf_event_mmap_page page;
static volatile uint64_t register_value, register_number, reads;
static volatile bool moves_meanwhile;

static void play_rdpmc(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    register_number = (uint32_t)registers[REG_RCX];
    registers[REG_RAX] = (uint32_t)register_value;
    registers[REG_RDX] = (uint32_t)(register_value >> 32);
    registers[REG_RIP] += 2;
    reads++;
    if (moves_meanwhile) {
        page.lock += 2;
        page.index = 4;
        page.offset += 1000;
    }
    moves_meanwhile = false;
}

/* The kernel starts a 48-bit counter below 0, and makes up for that in the offset. */
static void start_counter(uint32_t number, int64_t count)
{
    const int64_t period = (INT64_C(1) << 47) - 1;
    page = (struct perf_event_mmap_page){.index = number + 1,
                                         .offset = period,
                                         .time_enabled = 5,
                                         .time_running = 5,
                                         .cap_user_rdpmc = 1,
                                         .pmc_width = 48};
    register_value = (count - period) & ((UINT64_C(1) << 48) - 1);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = play_rdpmc, .sa_flags = SA_SIGINFO},
              NULL);
    reads = 0;
    instr_direct_register(0);
    if (!reads)
        skip_because("rdpmc does not fault here");
    reads = 0;
}

static void the_count_is_the_offset_plus_the_signed_register(void **state)
{
    (void)state;
    int64_t count = 0;
    start_counter(FIXED | 1, 123456789012);
    assert_true(instr_direct_read(&page, &count));
    assert_int_equal(count, 123456789012);
    assert_int_equal(register_number, FIXED | 1);
}

static void a_read_that_the_kernel_overtakes_is_made_again(void **state)
{
    (void)state;
    int64_t count = 0;
    start_counter(0, 7);
    moves_meanwhile = true;
    assert_true(instr_direct_read(&page, &count));
    assert_int_equal(count, 1007);
    assert_int_equal(reads, 2);
    assert_int_equal(register_number, 3);
}

static void what_is_no_plain_count_is_left_to_the_kernel(void **state)
{
    (void)state;
    const uint32_t numbers[] = {METRICS, FIXED | 3, UINT32_MAX /* on no counter */, 0, 0};
    for (int i = 0; i < 5; i++) {
        int64_t count;
        start_counter(numbers[i], 7);
        page.time_enabled += i == 3;
        page.cap_user_rdpmc = i != 4;
        assert_false(instr_direct_read(&page, &count));
        assert_int_equal(reads, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_is_the_offset_plus_the_signed_register),
        cmocka_unit_test(a_read_that_the_kernel_overtakes_is_made_again),
        cmocka_unit_test(what_is_no_plain_count_is_left_to_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    puts("Skipped: only x86-64 has rdpmc.");
}

#endif
