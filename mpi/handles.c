/* The table is a series of levels, each four times as large as the last and mapped when first
 * needed. A key may sit anywhere in a short window of each level, so nothing ever moves. */
#include "handles.h"

#include <sys/mman.h>

enum { LEVELS = 7, WINDOW = 8 };

struct instr_mpi_slot instr_mpi_first_slots[1 << FIRST_LEVEL_BITS];
struct instr_mpi_slot *instr_mpi_fortran_slots[256];
bool instr_mpi_concurrent;

static struct instr_mpi_slot *levels[LEVELS] = {instr_mpi_first_slots};
static int64_t untracked;

static int bits_of(int level)
{
    return FIRST_LEVEL_BITS + 2 * level;
}

static struct instr_mpi_slot *existing_level(int level)
{
    return level < LEVELS ? __atomic_load_n(&levels[level], __ATOMIC_ACQUIRE) : NULL;
}

static struct instr_mpi_slot *level_made_on_demand(int level)
{
    struct instr_mpi_slot *slots = existing_level(level);
    if (slots || level == LEVELS)
        return slots;
    size_t size = sizeof *slots << bits_of(level);
    slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct instr_mpi_slot *none = NULL;
    if (slots != MAP_FAILED && !__atomic_compare_exchange_n(&levels[level], &none, slots, false,
                                                            __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        munmap(slots, size);
    return existing_level(level);
}

static struct instr_mpi_slot *in_window(struct instr_mpi_slot *slots, int level, instr_word key,
                                        int step)
{
    return &slots[hash_bits(key, bits_of(level)) ^ step];
}

struct instr_mpi_slot *instr_mpi_slot_find(instr_word key)
{
    struct instr_mpi_slot *slots;
    for (int level = 0; (slots = existing_level(level)); level++)
        for (int step = 0; step < WINDOW; step++) {
            struct instr_mpi_slot *slot = in_window(slots, level, key, step);
            if (__atomic_load_n(&slot->key, __ATOMIC_ACQUIRE) == key)
                return slot;
        }
    return NULL;
}

struct instr_mpi_slot *instr_mpi_slot_search_and_claim(instr_word key)
{
    struct instr_mpi_slot *slot = instr_mpi_slot_find(key);
    return slot && slot_take(slot, key, key) ? slot : NULL;
}

struct instr_mpi_slot *instr_mpi_slot_search_and_insert(instr_word key)
{
    struct instr_mpi_slot *slots;
    for (int level = 0; (slots = level_made_on_demand(level)); level++)
        for (int step = 0; step < WINDOW; step++) {
            struct instr_mpi_slot *slot = in_window(slots, level, key, step);
            if (slot_take(slot, 0, key) || slot_take(slot, key, key))
                return slot;
        }
    instr_mpi_note_untracked(1);
    return NULL;
}

struct instr_mpi_slot *instr_mpi_slot_move(struct instr_mpi_slot *slot, instr_word key)
{
    struct instr_mpi_slot *moved = slot_insert(key);
    if (moved) {
        STORE(moved->comm, slot->comm);
        STORE(moved->site, slot->site);
        STORE(moved->collective, slot->collective);
        STORE(moved->peer, slot->peer);
        STORE(moved->tag, slot->tag);
        STORE(moved->function, slot->function);
        STORE(moved->flags, slot->flags);
        moved->sent = slot->sent;
        moved->received = slot->received;
    }
    slot_release(slot);
    return moved;
}

void instr_mpi_slots_visit(void (*visit)(struct instr_communicator *comm))
{
    struct instr_mpi_slot *slots;
    for (int level = 0; (slots = existing_level(level)); level++)
        for (size_t i = 0; i < (size_t)1 << bits_of(level); i++)
            if (LOAD(slots[i].key))
                visit(LOAD(slots[i].comm));
}

void instr_mpi_note_untracked(int64_t count)
{
    if (__atomic_fetch_add(&untracked, count, __ATOMIC_RELAXED) == 0)
        instr_layer_log(INSTR_LOG_WARNING,
                        "more MPI requests or communicators are open than instr has memory to "
                        "follow, so bytes received are too low from here on");
}

int64_t instr_mpi_untracked(void)
{
    return LOAD(untracked);
}
