/* What the layer knows of each live request, matched message, communicator, window and file: one
 * table for all threads, without locks.
 *
 * MPI may hand a handle to another thread the moment that a call frees it. So a call that may free
 * one claims its slot first, which hides it, and afterwards releases or restores it. A handle may
 * be in the table more than once, and the newest is found. */
#ifndef INSTR_MPI_HANDLES_H
#define INSTR_MPI_HANDLES_H

#include "abi.h"

#pragma GCC visibility push(hidden)

enum instr_mpi_slot_flags {
    SLOT_ACTIVE = 1,
    SLOT_PERSISTENT = 2,
    SLOT_SENDS = 4,    /* a point-to-point message goes out */
    SLOT_RECEIVES = 8, /* something comes in, and is counted at completion */
    SLOT_SIZED = 16,   /* its size is `received`, as its status does not say */
    SLOT_FORTRAN = 32, /* `fortran_handle` is set */
};

struct instr_mpi_slot {
    instr_word key; /* 0 if free; odd while claimed */
    struct instr_communicator *comm;
    uintptr_t site;
    uint64_t collective;
    int64_t sent, received; /* at each start of a persistent request */
    int32_t peer, tag;
    uint16_t function, flags;
    uint32_t fortran_handle;
} __attribute__((aligned(64)));

enum { SLOT_CLAIMED = 1, KEY_HANDLE_SHIFT = 5, FIRST_LEVEL_BITS = 9 };

extern struct instr_mpi_slot instr_mpi_first_slots[1 << FIRST_LEVEL_BITS];

/* Where the latest requests of Fortran's were put, which spares asking MPI for their C handles. */
extern struct instr_mpi_slot *instr_mpi_fortran_slots[256];

/* Whether threads may be in MPI at the same time. If not, slots change without atomic exchanges. */
extern bool instr_mpi_concurrent;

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

struct instr_mpi_slot *instr_mpi_slot_find(instr_word key);
struct instr_mpi_slot *instr_mpi_slot_search_and_claim(instr_word key);
struct instr_mpi_slot *instr_mpi_slot_search_and_insert(instr_word key);

/* A claimed slot to fill and publish. Always set its flags, or it may pass for the Fortran request
 * that it last held. NULL, after a warning, if the table is full. */
ALWAYS_INLINE struct instr_mpi_slot *slot_insert(instr_word key)
{
    struct instr_mpi_slot *home = &instr_mpi_first_slots[hash_bits(key, FIRST_LEVEL_BITS)];
    return LIKELY(slot_take(home, 0, key)) ? home : instr_mpi_slot_search_and_insert(key);
}

/* NULL if the handle is not known. */
ALWAYS_INLINE struct instr_mpi_slot *slot_claim(instr_word key)
{
    struct instr_mpi_slot *home = &instr_mpi_first_slots[hash_bits(key, FIRST_LEVEL_BITS)];
    return LIKELY(slot_take(home, key, key)) ? home : instr_mpi_slot_search_and_claim(key);
}

ALWAYS_INLINE struct instr_mpi_slot **fortran_slot(uint32_t handle)
{
    return &instr_mpi_fortran_slots[(uint8_t)handle];
}

/* NULL if the request is not among the latest. */
ALWAYS_INLINE struct instr_mpi_slot *slot_claim_fortran(uint32_t handle)
{
    struct instr_mpi_slot *slot = LOAD(*fortran_slot(handle));
    instr_word key = slot ? __atomic_load_n(&slot->key, __ATOMIC_ACQUIRE) : 0;
    bool fits = key && !(key & SLOT_CLAIMED) && LOAD(slot->fortran_handle) == handle &&
                LOAD(slot->flags) & SLOT_FORTRAN;
    return LIKELY(fits && slot_take(slot, key, key)) ? slot : NULL;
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
