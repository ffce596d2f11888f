/* Reading a hardware counter with no system call. Only the counted thread may do it. */
#ifndef INSTR_COUNTERS_DIRECT_H
#define INSTR_COUNTERS_DIRECT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)

#define INSTR_HAS_DIRECT_READS true

/* Intel's top-down events have an index too. But the metrics' register holds shares of the slots,
 * and the kernel clears both at each of its reads, without telling the page. */
static inline bool instr_direct_is_count(uint32_t counter)
{
    const uint32_t metrics = 1u << 29, slots = 1u << 30 | 3;
    return !(counter & metrics) && counter != slots;
}

static inline uint64_t instr_direct_register(uint32_t counter)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
    return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

#define INSTR_HAS_DIRECT_READS true

/* The register's number is part of the instruction. */
static inline uint64_t instr_direct_register(uint32_t counter)
{
    uint64_t value;
    /* clang-format off */
#define READ(n) case n: __asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)); break;
    switch (counter) {
    READ(0) READ(1) READ(2) READ(3) READ(4) READ(5) READ(6) READ(7) READ(8) READ(9) READ(10)
    READ(11) READ(12) READ(13) READ(14) READ(15) READ(16) READ(17) READ(18) READ(19) READ(20)
    READ(21) READ(22) READ(23) READ(24) READ(25) READ(26) READ(27) READ(28) READ(29) READ(30)
    case 31: __asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value)); break;
    default: __asm__ volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value)); /* pmicntr_el0 */
    }
#undef READ
    /* clang-format on */
    return value;
}

#else

#define INSTR_HAS_DIRECT_READS false

static inline uint64_t instr_direct_register(uint32_t counter)
{
    (void)counter;
    return 0;
}

#endif

#if !defined(__x86_64__)
static inline bool instr_direct_is_count(uint32_t counter)
{
    (void)counter;
    return true;
}
#endif

/* False if the event is not on a counter now, or has had to wait for one and so needs scaling. */
static inline bool instr_direct_read(const volatile struct perf_event_mmap_page *page,
                                     int64_t *count)
{
    uint32_t version;
    do {
        version = page->lock;
        uint32_t index = page->index;
        if (!index || !instr_direct_is_count(index - 1) || !page->cap_user_rdpmc ||
            page->time_enabled != page->time_running)
            return false;
        unsigned unused_bits = 64 - page->pmc_width;
        *count = page->offset +
                 ((int64_t)(instr_direct_register(index - 1) << unused_bits) >> unused_bits);
    } while (page->lock != version);
    return true;
}

#endif
