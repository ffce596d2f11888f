#include "unwind/memory.h"

#include "unwind/unwind.h"

#include <errno.h>
#include <fcntl.h>
#include <instr/layer.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct instr_unwind_limits instr_unwind_limits;

/* Stacks hold the sanitizers' red zones, which are readable all the same. */
__attribute__((no_sanitize("address", "thread"))) static void copy(void *to, uintptr_t from,
                                                                   size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i];
}

struct reading {
    void *to;
    uintptr_t from;
    size_t size;
    bool is_whole;
};

static void read_as_file(void *pointer)
{
    struct reading *reading = pointer;
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    reading->is_whole =
        syscall(SYS_pread64, fd, reading->to, reading->size, reading->from) == (long)reading->size;
    syscall(SYS_close, fd);
}

void instr_unwind_open_files(void (*work)(void *), void *argument)
{
    if (instr_unwind_limits.run_apart)
        instr_unwind_limits.run_apart(work, argument);
    else
        work(argument);
}

bool instr_peek(void *to, uintptr_t from, size_t size)
{
    static bool refused; /* by a container's system call filter */
    if (!instr_unwind_limits.avoids_memory_copy && !__atomic_load_n(&refused, __ATOMIC_RELAXED)) {
        struct iovec local = {to, size}, remote = {(void *)from, size};
        /* By thread id, as the main thread may have ended. */
        long copied =
            syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1L, &remote, 1L, 0L);
        if (copied >= 0 || (errno != ENOSYS && errno != EPERM && errno != EACCES))
            return copied == (long)size;
        __atomic_store_n(&refused, true, __ATOMIC_RELAXED);
    }
    struct reading reading = {to, from, size};
    instr_unwind_open_files(read_as_file, &reading);
    return reading.is_whole;
}

bool instr_layer_peek(void *to, uintptr_t from, size_t size)
{
    return instr_peek(to, from, size);
}

bool instr_span_read(struct instr_span *span, uintptr_t from, void *to, size_t size)
{
    if (from < span->low || from > span->high || size > span->high - from)
        return false;
    if (span->mapped) {
        copy(to, from, size);
        return true;
    }
    for (size_t i = 0; i < size; i++) {
        /* An aligned window lies within one page. */
        uintptr_t start = (from + i) & -(uintptr_t)INSTR_WINDOW_SIZE;
        if (!span->has_window || span->window_start != start) {
            span->window_start = start;
            span->has_window = instr_peek(span->window, start, INSTR_WINDOW_SIZE);
            if (!span->has_window)
                return false;
        }
        ((uint8_t *)to)[i] = span->window[from + i - start];
    }
    return true;
}

struct instr_cursor instr_cursor_take(struct instr_cursor *cursor, uint64_t size)
{
    if (cursor->at > cursor->end || size > cursor->end - cursor->at)
        cursor->failed = true;
    struct instr_cursor part = *cursor;
    if (!cursor->failed)
        cursor->at += size;
    part.end = cursor->at;
    return part;
}

uint64_t instr_cursor_unsigned(struct instr_cursor *cursor, size_t size)
{
    union {
        uint64_t u64;
        uint32_t u32;
        uint16_t u16;
        uint8_t u8;
    } value = {0};
    struct instr_cursor part = instr_cursor_take(cursor, size);
    if (part.failed || !instr_span_read(cursor->span, part.at, &value, size)) {
        cursor->failed = true;
        return 0;
    }
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static int64_t extend_sign(uint64_t value, size_t bits)
{
    return bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

int64_t instr_cursor_signed(struct instr_cursor *cursor, size_t size)
{
    return extend_sign(instr_cursor_unsigned(cursor, size), 8 * size);
}

static uint64_t read_leb(struct instr_cursor *cursor, size_t *bits)
{
    uint64_t value = 0;
    for (*bits = 7; *bits <= 70; *bits += 7) {
        uint64_t byte = instr_cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << (*bits - 7);
        if (!(byte & 0x80))
            return value;
    }
    cursor->failed = true;
    return 0;
}

uint64_t instr_cursor_uleb(struct instr_cursor *cursor)
{
    size_t bits;
    return read_leb(cursor, &bits);
}

int64_t instr_cursor_sleb(struct instr_cursor *cursor)
{
    size_t bits;
    uint64_t value = read_leb(cursor, &bits);
    return extend_sign(value, bits);
}
