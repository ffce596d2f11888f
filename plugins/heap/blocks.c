#include "blocks.h"

#include "common/mpi_cells.h"

#include <stdbool.h>

enum { BUCKET_BITS = 11, WAYS = 8 };
enum { EMPTY, CLAIMED };

/* Marks an address during a merge. A thread that frees it meanwhile leaves CLAIMED there. */
#define MERGING ((uintptr_t)1 << 63)

struct sample {
    int64_t weight, *live;
};

/* Every free looks at a bucket's addresses, which are one cache line. Only the thread that has
 * claimed an address may change its sample. */
static uintptr_t addresses[1 << BUCKET_BITS][WAYS] __attribute__((aligned(64)));
static struct sample samples[1 << BUCKET_BITS][WAYS];
static uint8_t is_used[1 << BUCKET_BITS];

static bool replace(uintptr_t *address, uintptr_t expected, uintptr_t wanted)
{
    return __atomic_load_n(address, __ATOMIC_RELAXED) == expected &&
           __atomic_compare_exchange_n(address, &expected, wanted, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

static void put(size_t bucket, int way, struct sample sample)
{
    __atomic_fetch_add(sample.live, sample.weight, __ATOMIC_RELAXED);
    instr_cell_set(&samples[bucket][way].weight, sample.weight);
    samples[bucket][way].live = sample.live;
}

static struct sample take(size_t bucket, int way)
{
    struct sample sample = samples[bucket][way];
    __atomic_fetch_sub(sample.live, sample.weight, __ATOMIC_RELAXED);
    return sample;
}

static void vacate(size_t bucket, int way)
{
    take(bucket, way);
    __atomic_store_n(&addresses[bucket][way], EMPTY, __ATOMIC_RELEASE);
}

/* Of the newcomer and the bucket's lightest, one stays, with a chance in proportion to its weight.
 */
static bool merge(size_t bucket, uintptr_t address, struct sample sample)
{
    static uint64_t merges;
    int way = 0;
    for (int i = 1; i < WAYS; i++)
        if (instr_cell_get(&samples[bucket][i].weight) <
            instr_cell_get(&samples[bucket][way].weight))
            way = i;
    uintptr_t *slot = &addresses[bucket][way],
              old_address = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (old_address <= CLAIMED || old_address & MERGING ||
        !replace(slot, old_address, old_address | MERGING))
        return false;
    struct sample old = take(bucket, way);
    int64_t both = old.weight + sample.weight;
    uint64_t random = hash_to_bits(__atomic_add_fetch(&merges, 1, __ATOMIC_RELAXED), 16);
    bool keeps_old = (int64_t)random * (both >> 16) < old.weight;
    put(bucket, way, (struct sample){both, keeps_old ? old.live : sample.live});
    if (!keeps_old)
        __atomic_store_n(slot, address, __ATOMIC_RELEASE);
    else if (!replace(slot, old_address | MERGING, old_address))
        vacate(bucket, way);
    return true;
}

void blocks_add(void *block, int64_t weight, int64_t *live)
{
    size_t bucket = hash_to_bits((uintptr_t)block, BUCKET_BITS);
    __atomic_store_n(&is_used[bucket], true, __ATOMIC_RELAXED);
    /* It was freed by a call that is not interposed, if it is still there. */
    blocks_remove(block);
    /* Each round can fail only for another thread's work in this bucket. */
    for (int round = 0; round < WAYS; round++) {
        for (int way = 0; way < WAYS; way++)
            if (replace(&addresses[bucket][way], EMPTY, CLAIMED)) {
                put(bucket, way, (struct sample){weight, live});
                __atomic_store_n(&addresses[bucket][way], (uintptr_t)block, __ATOMIC_RELEASE);
                return;
            }
        if (merge(bucket, (uintptr_t)block, (struct sample){weight, live}))
            return;
    }
}

void blocks_remove(void *block)
{
    size_t bucket = hash_to_bits((uintptr_t)block, BUCKET_BITS);
    if (!__atomic_load_n(&is_used[bucket], __ATOMIC_RELAXED))
        return;
    for (int way = 0; way < WAYS; way++)
        for (uintptr_t *slot = &addresses[bucket][way], found;
             ((found = __atomic_load_n(slot, __ATOMIC_RELAXED)) & ~MERGING) == (uintptr_t)block;)
            if (replace(slot, found, CLAIMED) && !(found & MERGING))
                vacate(bucket, way);
}
