/* What the layer knows of each live request, matched message, communicator, window and file: one
 * table for all threads, without locks.
 *
 * MPI may hand a handle to another thread the moment that a call frees it, so a handle may be in
 * the table more than once. Each repetition begins a new generation, and a call looks for the
 * newest slot of the generation in which it began. A slot is claimed, which hides it, while it
 * changes. */
#ifndef INSTR_MPI_HANDLES_H
#define INSTR_MPI_HANDLES_H

#include "abi.h"

#pragma GCC visibility push(hidden)

enum instr_mpi_slot_flags {
    SLOT_ACTIVE = 1,
    SLOT_PERSISTENT = 2,
    SLOT_RECEIVES = 8, /* something comes in, and is counted at completion */
    SLOT_SIZED = 16,   /* its size is `received`, as its status does not say */
    SLOT_FORTRAN = 32, /* `fortran_handle` is set */
};

struct instr_mpi_slot {
    instr_word key; /* 0 if free; odd while claimed */
    struct instr_communicator *comm;
    uintptr_t site;
    union {
        int64_t sent;    /* at each start of a persistent request */
        uint64_t posted; /* of a receive, in ticks */
    };
    int64_t received;
    int32_t peer, tag;
    uint32_t number; /* as in instr_mpi_record; like `tag`, which a persistent collective has too */
    uint32_t generation;
    uint16_t function, fortran_handle;
    uint8_t flags, operation;
    bool is_displaced; /* counted in instr_mpi_displaced */
} __attribute__((aligned(64)));

_Static_assert(sizeof(struct instr_mpi_slot) == 64, "a slot is one cache line");

enum { SLOT_CLAIMED = 1, KEY_HANDLE_SHIFT = 5, FIRST_LEVEL_BITS = 9 };

extern struct instr_mpi_slot instr_mpi_first_slots[1 << FIRST_LEVEL_BITS];

/* For each of those, how many slots with keys that belong there are elsewhere, or repeat a key.
 * While there are none, no search is needed. Counted only where threads are concurrent. */
extern uint32_t instr_mpi_displaced[1 << FIRST_LEVEL_BITS];
extern uint32_t instr_mpi_generation;

#define ANY_GENERATION UINT32_MAX

/* The C handles of open requests that Fortran made, or 0. It spares asking MPI. */
extern instr_word instr_mpi_fortran_requests[UINT16_MAX + 1];

/* Whether threads may be in MPI at the same time. If not, slots change without atomic exchanges. */
extern bool instr_mpi_concurrent;

ALWAYS_INLINE instr_word word_of_request(MPI_Request request)
{
    return handle_is_pointer(HANDLE_REQUEST) ? (instr_word)request : (uint32_t)(instr_word)request;
}

ALWAYS_INLINE bool is_collective(int operation)
{
    return operation >= INSTR_OP_ALL_TO_ALL && operation <= INSTR_OP_COLLECTIVE;
}

/* Never 0. */
ALWAYS_INLINE instr_word handle_key(enum instr_mpi_handle_kind kind, instr_word handle)
{
    return (handle << KEY_HANDLE_SHIFT) + ((instr_word)kind << 1);
}

/* Handles differ in their low half, and a 32-bit factor fits into the instruction. */
ALWAYS_INLINE size_t hash_bits(instr_word word, int bits)
{
    return (uint32_t)word * 0x9e3779b1u >> (32 - bits);
}

/* Claims the slot for `key` if it holds `expected`. */
ALWAYS_INLINE bool slot_take(struct instr_mpi_slot *slot, instr_word expected, instr_word key)
{
    if (UNLIKELY(LOAD(slot->key) != expected))
        return false;
    if (UNLIKELY(LOAD(instr_mpi_concurrent)))
        return __atomic_compare_exchange_n(&slot->key, &expected, key | SLOT_CLAIMED, false,
                                           __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
    STORE(slot->key, key | SLOT_CLAIMED);
    return true;
}

/* The newest; NULL if the handle is not known. */
struct instr_mpi_slot *instr_mpi_slot_find(instr_word key);

struct instr_mpi_slot *instr_mpi_slot_search_and_claim(instr_word key, uint32_t generation);
struct instr_mpi_slot *instr_mpi_slot_search_and_insert(instr_word key);

ALWAYS_INLINE bool needs_no_search(size_t home)
{
    return LIKELY(!LOAD(instr_mpi_concurrent)) || !LOAD(instr_mpi_displaced[home]);
}

/* A claimed slot to fill and publish. Always set its flags. NULL, after a warning, if the table is
 * full. */
ALWAYS_INLINE struct instr_mpi_slot *slot_insert(instr_word key)
{
    size_t at = hash_bits(key, FIRST_LEVEL_BITS);
    struct instr_mpi_slot *home = &instr_mpi_first_slots[at];
    return LIKELY(needs_no_search(at) && slot_take(home, 0, key))
               ? home
               : instr_mpi_slot_search_and_insert(key);
}

/* NULL if the handle was not known in that generation. */
ALWAYS_INLINE struct instr_mpi_slot *slot_claim(instr_word key, uint32_t generation)
{
    size_t at = hash_bits(key, FIRST_LEVEL_BITS);
    struct instr_mpi_slot *home = &instr_mpi_first_slots[at];
    return LIKELY(needs_no_search(at) && slot_take(home, key, key))
               ? home
               : instr_mpi_slot_search_and_claim(key, generation);
}

ALWAYS_INLINE void slot_publish(struct instr_mpi_slot *slot, instr_word key)
{
    __atomic_store_n(&slot->key, key, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void slot_restore(struct instr_mpi_slot *slot)
{
    slot_publish(slot, LOAD(slot->key) & ~(instr_word)SLOT_CLAIMED);
}

ALWAYS_INLINE void slot_release(struct instr_mpi_slot *slot)
{
    if (UNLIKELY(slot->is_displaced)) {
        size_t home = hash_bits(LOAD(slot->key) & ~(instr_word)SLOT_CLAIMED, FIRST_LEVEL_BITS);
        slot->is_displaced = false;
        STORE(slot->generation, 0);
        __atomic_sub_fetch(&instr_mpi_displaced[home], 1, __ATOMIC_RELEASE);
    }
    slot_publish(slot, 0);
}

/* Moves a claimed slot's contents to a new key. Returns the new slot, claimed, or NULL. */
struct instr_mpi_slot *instr_mpi_slot_move(struct instr_mpi_slot *slot, instr_word key);

/* Visits the communicator of every slot in use. */
void instr_mpi_slots_visit(void (*visit)(struct instr_communicator *comm));

/* Counts handles that could not be followed for want of memory, and warns at the first. */
void instr_mpi_note_untracked(int64_t count);
int64_t instr_mpi_untracked(void);

#pragma GCC visibility pop

#endif
