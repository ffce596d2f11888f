/* Reads /proc/self/maps by raw system calls: the C library's are cancellation points, and may be
 * interposed. */
#include "unwind/maps.h"

#include "unwind/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct reader {
    long descriptor, at, filled;
    char buffer[256];
};

/* 0 at the end. */
static char next(struct reader *reader)
{
    if (reader->at >= reader->filled) {
        reader->at = 0;
        reader->filled =
            syscall(SYS_read, reader->descriptor, reader->buffer, sizeof reader->buffer);
    }
    return reader->at < reader->filled ? reader->buffer[reader->at++] : '\0';
}

static bool skip_past(struct reader *reader, char wanted)
{
    char letter;
    do
        letter = next(reader);
    while (letter && letter != wanted);
    return letter;
}

static uintptr_t read_hex(struct reader *reader, char end)
{
    uintptr_t value = 0;
    for (char digit; (digit = next(reader)) && digit != end;)
        value = value * 16 + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return value;
}

static bool find_line(struct reader *reader, uintptr_t address)
{
    do {
        uintptr_t low = read_hex(reader, '-'), high = read_hex(reader, ' ');
        if (address < high)
            return address >= low;
    } while (skip_past(reader, '\n'));
    return false;
}

static bool cut_ending(const char *text, size_t *length, const char *ending)
{
    size_t size = strlen(ending);
    bool found = *length > size && memcmp(text + *length - size, ending, size) == 0;
    *length -= found ? size : 0;
    return found;
}

static bool read_path(struct reader *reader, char *path, size_t size)
{
    for (int field = 0; field < 4; field++) /* rights, offset, device and inode */
        skip_past(reader, ' ');
    size_t length = 0;
    for (char letter; (letter = next(reader)) && letter != '\n' && length + 1 < size;) {
        if (length || letter != ' ')
            path[length++] = letter;
        if (cut_ending(path, &length, "\\012")) /* the kernel's only escape */
            path[length++] = '\n';
    }
    cut_ending(path, &length, " (deleted)");
    path[length] = '\0';
    return length > 0;
}

struct search {
    uintptr_t address;
    char *path;
    size_t size;
    bool found;
};

static void search_maps(void *pointer)
{
    struct search *search = pointer;
    struct reader reader = {.descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps",
                                                  O_RDONLY | O_CLOEXEC)};
    if (reader.descriptor < 0)
        return;
    search->found =
        find_line(&reader, search->address) && read_path(&reader, search->path, search->size);
    syscall(SYS_close, reader.descriptor);
}

bool instr_maps_path(uintptr_t address, char *path, size_t size)
{
    struct search search = {address, path, size};
    instr_unwind_open_files(search_maps, &search);
    return search.found;
}
