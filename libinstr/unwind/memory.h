/* Reading this process's memory without ever faulting. All of it is safe in a signal handler. */
#ifndef INSTR_UNWIND_MEMORY_H
#define INSTR_UNWIND_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Has the kernel make the copy, so that a bad address is only a failure. Changes errno. */
bool instr_peek(void *to, uintptr_t from, size_t size);

/* instr_host.read_memory. */
size_t instr_peek_each(void *to, const uintptr_t *from, size_t count, size_t size);

/* Runs `work` where its descriptors are not the program's, if there is such a place. */
void instr_unwind_open_files(void (*work)(void *), void *argument);

#define INSTR_WINDOW_SIZE 128

/* Memory that may be read. Set the first three members and zero the rest. */
struct instr_span {
    uintptr_t low, high;
    bool mapped; /* certain to stay readable; otherwise it is peeked at, a window at a time */
    bool has_window;
    uintptr_t window_start;
    uint8_t window[INSTR_WINDOW_SIZE];
};

bool instr_span_read(struct instr_span *span, uintptr_t from, void *to, size_t size);

/* Reads DWARF's encodings in order. Past `end` or the span it gives 0, and `failed` stays set. */
struct instr_cursor {
    struct instr_span *span;
    uintptr_t at, end;
    bool failed;
};

/* `size` is 1, 2, 4 or 8. */
uint64_t instr_cursor_unsigned(struct instr_cursor *cursor, size_t size);
int64_t instr_cursor_signed(struct instr_cursor *cursor, size_t size);
uint64_t instr_cursor_uleb(struct instr_cursor *cursor);
int64_t instr_cursor_sleb(struct instr_cursor *cursor);

/* Steps over `size` bytes and returns a cursor for them alone. */
struct instr_cursor instr_cursor_take(struct instr_cursor *cursor, uint64_t size);

static inline bool instr_cursor_has_more(const struct instr_cursor *cursor)
{
    return !cursor->failed && cursor->at < cursor->end;
}

#endif
