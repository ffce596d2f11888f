/* libinstr-heap.so: samples allocations for the heap plugin. It is a library apart, so that other
 * jobs' malloc is left alone. Each call goes on to the next allocator, whichever that is. */
#include "interpose/next.h"

#include <instr/layer.h>
#include <instr/service_heap.h>

static const struct instr_heap_observer *observer;

static INSTR_FAST_TLS struct {
    uint64_t allocations, random;
    int64_t until_sample; /* in bytes */
} self;

static void observe(const struct instr_heap_observer *given)
{
    __atomic_store_n(&observer, given, __ATOMIC_RELEASE);
}

INSTR_API const struct instr_heap_service instr_heap_service_1 = {observe};

static int64_t random_bytes(void)
{
    self.random = self.random * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(self.random >> 33) % INSTR_HEAP_SAMPLE_BYTES;
}

/* Samples fall at uneven steps along the thread's allocated bytes, so that no rhythm fits them. */
static __attribute__((noinline)) int64_t take_samples(size_t size)
{
    if (!self.random) {
        self.random = instr_cycle_ticks() | 1;
        self.until_sample = random_bytes() - (int64_t)size;
    }
    int64_t weight = 0;
    for (; self.until_sample < 0; weight += INSTR_HEAP_SAMPLE_BYTES)
        self.until_sample += INSTR_HEAP_SAMPLE_BYTES / 2 + random_bytes();
    return weight;
}

static inline void *allocated(void *block, size_t size)
{
    const struct instr_heap_observer *told = __atomic_load_n(&observer, __ATOMIC_ACQUIRE);
    if (!told || !block)
        return block;
    self.allocations++;
    int64_t weight = size >= INSTR_HEAP_SAMPLE_BYTES            ? (int64_t)size
                     : (self.until_sample -= (int64_t)size) < 0 ? take_samples(size)
                                                                : 0;
    if (weight)
        told->sampled(block, weight);
    return block;
}

static inline void freeing(void *block)
{
    const struct instr_heap_observer *told = __atomic_load_n(&observer, __ATOMIC_ACQUIRE);
    if (told && block)
        told->freeing(block);
}

/* One allocator's operator new calls malloc, which counts the block, and another's does not. */
#define ALLOCATOR(name, parameters, arguments, bytes)                                              \
    HIDDEN_FUNCTION(void *, name, parameters)                                                      \
    EXPORTED(void *, name, parameters)                                                             \
    {                                                                                              \
        uint64_t before = self.allocations;                                                        \
        void *result = next_##name() arguments;                                                    \
        return self.allocations == before ? allocated(result, bytes) : result;                     \
    }

#define RELEASER(name, parameters, arguments)                                                      \
    HIDDEN_FUNCTION(void, name, parameters)                                                        \
    EXPORTED(void, name, parameters)                                                               \
    {                                                                                              \
        freeing(block);                                                                            \
        next_##name() arguments;                                                                   \
    }

/* The forms of operator new and operator delete, or of new[] and delete[], by their mangled names.
 */
#define OPERATORS(new, delete)                                                                     \
    ALLOCATOR(new##m, (size_t size), (size), size)                                                 \
    ALLOCATOR(new##mRKSt9nothrow_t, (size_t size, void *tag), (size, tag), size)                   \
    ALLOCATOR(new##mSt11align_val_t, (size_t size, size_t align), (size, align), size)             \
    ALLOCATOR(new##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, void *tag),         \
              (size, align, tag), size)                                                            \
    RELEASER(delete##Pv, (void *block), (block))                                                   \
    RELEASER(delete##Pvm, (void *block, size_t size), (block, size))                               \
    RELEASER(delete##PvRKSt9nothrow_t, (void *block, void *tag), (block, tag))                     \
    RELEASER(delete##PvSt11align_val_t, (void *block, size_t align), (block, align))               \
    RELEASER(delete##PvmSt11align_val_t, (void *block, size_t size, size_t align),                 \
             (block, size, align))                                                                 \
    RELEASER(delete##PvSt11align_val_tRKSt9nothrow_t, (void *block, size_t align, void *tag),      \
             (block, align, tag))

/* clang-format off */
ALLOCATOR(malloc, (size_t size), (size), size)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), count * size)
ALLOCATOR(memalign, (size_t align, size_t size), (align, size), size)
ALLOCATOR(aligned_alloc, (size_t align, size_t size), (align, size), size)
RELEASER(free, (void *block), (block))
OPERATORS(_Znw, _Zdl)
OPERATORS(_Zna, _Zda)
/* clang-format on */

HIDDEN_FUNCTION(void *, realloc, (void *block, size_t size))
EXPORTED(void *, realloc, (void *block, size_t size))
{
    freeing(block);
    uint64_t before = self.allocations;
    void *result = next_realloc()(block, size);
    return self.allocations == before ? allocated(result, size) : result;
}

HIDDEN_FUNCTION(int, posix_memalign, (void **block, size_t align, size_t size))
EXPORTED(int, posix_memalign, (void **block, size_t align, size_t size))
{
    uint64_t before = self.allocations;
    int error = next_posix_memalign()(block, align, size);
    if (!error && self.allocations == before)
        allocated(*block, size);
    return error;
}
