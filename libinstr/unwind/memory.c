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

/* For pieces of one size. Returns how many it has copied. */
static size_t peek_pieces(void *to, const struct iovec *pieces, size_t count)
{
    static bool refused; /* by a container's system call filter */
    size_t size = pieces->iov_len;
    if (!instr_unwind_limits.avoids_memory_copy && !__atomic_load_n(&refused, __ATOMIC_RELAXED)) {
        struct iovec local = {to, count * size};
        /* By thread id, as the main thread may have ended. */
        long copied =
            syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1L, pieces, count, 0L);
        if (copied >= 0 || (errno != ENOSYS && errno != EPERM && errno != EACCES))
            return copied < 0 ? 0 : size ? (size_t)copied / size : count;
        __atomic_store_n(&refused, true, __ATOMIC_RELAXED);
    }
    for (size_t i = 0; i < count; i++) {
        struct reading reading = {(char *)to + i * size, (uintptr_t)pieces[i].iov_base, size};
        instr_unwind_open_files(read_as_file, &reading);
        if (!reading.is_whole)
            return i;
    }
    return count;
}

bool instr_peek(void *to, uintptr_t from, size_t size)
{
    return peek_pieces(to, &(struct iovec){(void *)from, size}, 1);
}

size_t instr_peek_each(void *to, const uintptr_t *from, size_t count, size_t size)
{
    enum { AT_ONCE = 16 };
    struct iovec pieces[AT_ONCE];
    int saved_errno = errno;
    size_t done = 0;
    for (size_t asked = 0; done == asked && done < count;) {
        for (; asked < count && asked - done < AT_ONCE; asked++)
            pieces[asked - done] = (struct iovec){(void *)from[asked], size};
        done += peek_pieces((char *)to + done * size, pieces, asked - done);
    }
    errno = saved_errno;
    return done;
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
