#include "unwind/stack.h"

#include "unwind/machine.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The main stack is mapped only as far as it has grown, and other things may be mapped within its
 * limit. It is known to reach down to here. */
static uintptr_t main_stack_low = UINTPTR_MAX;

/* The kernel puts the auxiliary vector's data at the top of the main stack. */
static uintptr_t main_stack_top(void)
{
    return getauxval(AT_RANDOM);
}

/* The kernel keeps a gap below the main stack, so a range with no hole up to it is part of it. */
static uintptr_t follow_main_stack(uintptr_t sp, uintptr_t top)
{
    unsigned char resident[512];
    uintptr_t page = getauxval(AT_PAGESZ), step = sizeof resident * page;
    uintptr_t low = __atomic_load_n(&main_stack_low, __ATOMIC_RELAXED);
    for (low = low < top ? low : top & -page; sp < low && !instr_unwind_limits.avoids_mincore;) {
        uintptr_t next = low - sp > step ? low - step : sp & -page;
        if (syscall(SYS_mincore, next, low - next, resident) != 0)
            break;
        __atomic_store_n(&main_stack_low, low = next, __ATOMIC_RELAXED);
    }
    return low;
}

struct instr_stack_bounds instr_unwind_bounds_of(pthread_t thread)
{
    /* For the main thread, the C library would read the list of all mappings. */
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0), top = main_stack_top();
    if (pthread_equal(thread, pthread_self()) && syscall(SYS_gettid) == getpid() && sp < top &&
        follow_main_stack(sp, top) <= sp)
        return (struct instr_stack_bounds){0, top};
    struct instr_stack_bounds bounds = {0};
    pthread_attr_t attributes;
    if (pthread_getattr_np(thread, &attributes) != 0)
        return bounds;
    void *low;
    size_t size;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0)
        bounds = (struct instr_stack_bounds){(uintptr_t)low, (uintptr_t)low + size};
    pthread_attr_destroy(&attributes);
    extern void *__libc_stack_end;
    uintptr_t first_frame = (uintptr_t)__libc_stack_end;
    if (first_frame >= bounds.low && first_frame < bounds.high)
        bounds = (struct instr_stack_bounds){0, top};
    return bounds;
}

void instr_stack_reader_move(struct instr_stack_reader *reader, uintptr_t sp)
{
    uintptr_t high = __atomic_load_n(&reader->bounds->high, __ATOMIC_ACQUIRE);
    uintptr_t low = reader->bounds->low;
    reader->direct_size = 0;
    if (sp >= high || high - sp < sizeof sp)
        return;
    if (low == 0)
        low = follow_main_stack(sp, high);
    if (sp < low)
        return;
    /* An epilogue's rules still point at registers that it has popped. */
    reader->direct_low = sp - low > INSTR_RED_ZONE ? sp - INSTR_RED_ZONE : low;
    reader->direct_size = high - reader->direct_low - (sizeof sp - 1);
}

void instr_stack_reader_start(struct instr_stack_reader *reader, struct instr_stack_bounds *bounds,
                              uintptr_t sp)
{
    *reader = (struct instr_stack_reader){.bounds = bounds, .elsewhere.high = UINTPTR_MAX};
    instr_stack_reader_move(reader, sp);
}

void instr_stack_reader_use_copy(struct instr_stack_reader *reader, struct instr_stack_copy *copy)
{
    if (!reader->copy)
        (reader->copy = copy)->start = 0;
}

bool instr_stack_copy_read(struct instr_stack_copy *copy, uintptr_t address, uintptr_t *word)
{
    uintptr_t start = address & -sizeof copy->words;
    if (copy->start != start) {
        copy->start = instr_peek(copy->words, start, sizeof copy->words) ? start : 0;
        if (!copy->start)
            return false;
    }
    *word = copy->words[(address - start) / sizeof *word];
    return true;
}
