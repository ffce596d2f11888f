/* Blocks come in powers of two, from chunks that are kept for ever. Large ones are mapped alone. */
#include "base/heap.h"

#include <errno.h>
#include <instr/layer.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_BITS = 6, LARGEST_BITS = 15, CHUNK = 256 << 10, CACHE_LINE = 64 };

/* Ends where the block begins. */
struct header {
    struct header *next_free;
    size_t size; /* with the padding before the block */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct header *free_blocks[LARGEST_BITS + 1];
static char *unused, *unused_end;

/* A leak checker in the program would miss the pointers that are kept here, and fail the job. */
extern void __lsan_register_root_region(const void *start, size_t size) __attribute__((weak));
extern void __lsan_unregister_root_region(const void *start, size_t size) __attribute__((weak));

/* Raw calls: Open MPI and UCX patch the C library's to watch memory, and take locks there that a
 * sample may have interrupted. */
void *instr_pages_get(size_t size)
{
    int saved_errno = errno;
    void *pages = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    /* Neighbouring mappings merge, and a huge page would make 2 MB resident for one row. */
    if (pages != MAP_FAILED)
        syscall(SYS_madvise, pages, size, MADV_NOHUGEPAGE);
    errno = saved_errno;
    return pages == MAP_FAILED ? NULL : pages;
}

void instr_pages_put(void *pages, size_t size)
{
    int saved_errno = errno;
    syscall(SYS_munmap, pages, size);
    errno = saved_errno;
}

static char *map(size_t size)
{
    char *pages = instr_pages_get(size);
    if (pages && __lsan_register_root_region)
        __lsan_register_root_region(pages, size);
    return pages;
}

/* Small blocks are packed, and the others aligned. */
static size_t padding_in(size_t size)
{
    return size > 2 * CACHE_LINE ? CACHE_LINE : sizeof(struct header);
}

static struct header *header_in(char *memory, size_t size)
{
    if (!memory)
        return NULL;
    struct header *header = (struct header *)(memory + padding_in(size)) - 1;
    header->size = size;
    return header;
}

static struct header *take(int bits)
{
    size_t size = (size_t)1 << bits;
    struct header *header = free_blocks[bits];
    if (header) {
        free_blocks[bits] = header->next_free;
        memset(header + 1, 0, size - padding_in(size));
        return header;
    }
    if ((size_t)(unused_end - unused) < size) {
        char *chunk = map(CHUNK);
        if (!chunk)
            return NULL;
        unused_end = (unused = chunk) + CHUNK;
    }
    unused += size;
    return header_in(unused - size, size);
}

void *instr_heap_get(size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size += padding_in(size + sizeof(struct header));
    int bits = 64 - __builtin_clzll((size - 1) | ((1 << SMALLEST_BITS) - 1));
    struct header *header;
    if (bits > LARGEST_BITS) {
        header = header_in(map(size), size);
    } else {
        pthread_mutex_lock(&lock);
        header = take(bits);
        pthread_mutex_unlock(&lock);
    }
    return header ? header + 1 : NULL;
}

void instr_heap_put(void *block)
{
    if (!block)
        return;
    struct header *header = (struct header *)block - 1;
    if (header->size > 1 << LARGEST_BITS) {
        char *pages = (char *)block - padding_in(header->size);
        if (__lsan_unregister_root_region)
            __lsan_unregister_root_region(pages, header->size);
        instr_pages_put(pages, header->size);
        return;
    }
    pthread_mutex_lock(&lock);
    struct header **list = &free_blocks[__builtin_ctzll(header->size)];
    header->next_free = *list;
    *list = header;
    pthread_mutex_unlock(&lock);
}

void *instr_heap_resize(void *block, size_t size)
{
    if (!block)
        return instr_heap_get(size);
    size_t whole = ((struct header *)block)[-1].size, room = whole - padding_in(whole);
    if (size <= room)
        return block;
    void *larger = instr_heap_get(size);
    if (larger) {
        memcpy(larger, block, room);
        instr_heap_put(block);
    }
    return larger;
}

char *instr_heap_copy_text(const char *text)
{
    char *copy = instr_heap_get(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void *instr_layer_allocate(size_t size)
{
    return instr_heap_get(size);
}

void instr_layer_release(void *block)
{
    instr_heap_put(block);
}

/* Another thread may have been half way through a change. Locking around fork instead would hang a
 * fork in a signal handler. */
static void start_afresh(void)
{
    pthread_mutex_init(&lock, NULL);
    memset(free_blocks, 0, sizeof free_blocks);
    unused = unused_end = NULL;
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}
