/* One sequence of a thread's records, encoded as docs/reference/journal.md says. One thread at a
 * time adds to it, without a lock. Any other may flush it meanwhile. */
#ifndef INSTR_PLUGINS_TRACE_LANE_H
#define INSTR_PLUGINS_TRACE_LANE_H

#include "common/mpi_cells.h"
#include "schema/trace.h"

#include <instr/service_trace.h>

enum {
    LANE_BYTES = 16384,
    LONGEST_NUMBER = 10,
    LONGEST_RECORD = 3 + (TRACE_FIELDS + 2) * LONGEST_NUMBER,
};

struct slot {
    uint64_t key;
    uint64_t fields[TRACE_FIELDS];
};

struct lane {
    pthread_mutex_t lock; /* for `flushed`, and to empty `bytes` */
    int kind, thread;
    size_t used, flushed;
    uint64_t time;
    unsigned evictions;
    struct slot slots[TRACE_SLOTS];
    uint8_t bytes[LANE_BYTES];
};

/* NULL when out of memory. */
struct lane *instr_lane_create(const instr_host *host, enum trace_block kind, int thread);

/* Hands over what is new. With `empties`, which only the adding thread may ask for, it also makes
 * room. Returns whether the trace goes on. */
bool instr_lane_flush(struct lane *self, const struct instr_trace_service *file, bool empties);

static inline bool lane_is_full(const struct lane *self)
{
    return self->used > LANE_BYTES - LONGEST_RECORD;
}

static inline uint8_t *put_unsigned(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *put_signed(uint8_t *at, uint64_t value)
{
    return put_unsigned(at, value << 1 ^ -(value >> 63));
}

/* The slot that has the key, or else one to take over. There are two choices, so that two busy
 * call sites rarely keep evicting each other. */
static inline struct slot *lane_slot(struct lane *self, uint64_t key)
{
    size_t hash = hash_to_bits(key, 16);
    struct slot *one = &self->slots[hash % TRACE_SLOTS], *other = &self->slots[hash / TRACE_SLOTS];
    if (one->key == key)
        return one;
    if (other->key == key)
        return other;
    return one->key && (!other->key || ++self->evictions % 3 == 0) ? other : one;
}

/* The lane must not be full. Inlined and unrolled, it leaves the fields in registers. */
static inline __attribute__((always_inline)) void
lane_add(struct lane *self, struct slot *slot, const uint64_t *fields, uint64_t start, uint64_t end)
{
    enum { FIELDS_IN_A_BYTE = 7 };
    uint8_t *first = self->bytes + self->used;
    bool has_long_mask = false;
#pragma GCC unroll 16
    for (int i = FIELDS_IN_A_BYTE; i < TRACE_FIELDS; i++)
        has_long_mask |= fields[i] != slot->fields[i];
    uint8_t *at = first + 2 + has_long_mask;
    unsigned changed = 0;
    slot->fields[TRACE_NUMBER] = trace_next_number(slot->fields[TRACE_NUMBER]);
#pragma GCC unroll 16
    for (int i = 0; i < TRACE_FIELDS; i++)
        if (fields[i] != slot->fields[i]) {
            changed |= 1u << i;
            at = put_signed(at, fields[i] - slot->fields[i]);
            slot->fields[i] = fields[i];
        }
    *first = (uint8_t)(slot - self->slots);
    put_unsigned(first + 1, changed);
    at = put_signed(at, end - self->time);
    at = put_unsigned(at, end - start);
    self->time = end;
    __atomic_store_n(&self->used, (size_t)(at - self->bytes), __ATOMIC_RELEASE);
}

#endif
