/* The table is a series of levels, each four times as large as the last and mapped when first
 * needed. A key may sit anywhere in a short window of each level, so nothing ever moves. */
#include "handles.h"

enum { LEVELS = 7, WINDOW = 8 };

/* Beyond this, the oldest was surely completed by a call that the layer did not see. */
enum { MOST_REPETITIONS = 8 };

struct instr_mpi_slot instr_mpi_first_slots[1 << FIRST_LEVEL_BITS];
uint32_t instr_mpi_displaced[1 << FIRST_LEVEL_BITS];
uint32_t instr_mpi_generation;
instr_word instr_mpi_fortran_requests[UINT16_MAX + 1];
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
    slots = instr_layer_allocate(size);
    struct instr_mpi_slot *none = NULL;
    if (slots && !__atomic_compare_exchange_n(&levels[level], &none, slots, false, __ATOMIC_RELEASE,
                                              __ATOMIC_RELAXED))
        instr_layer_release(slots);
    return existing_level(level);
}

static struct instr_mpi_slot *in_window(struct instr_mpi_slot *slots, int level, instr_word key,
                                        int step)
{
    return &slots[hash_bits(key, bits_of(level)) ^ step];
}

struct holders {
    int count;
    struct instr_mpi_slot *oldest, *newest;
};

/* Of the slots that held the key in that generation. Without threads there is one that counts. */
static struct holders find_holders(instr_word key, uint32_t generation)
{
    struct holders holders = {0};
    uint32_t least = 0, most = 0;
    struct instr_mpi_slot *slots;
    for (int level = 0; (slots = existing_level(level)); level++)
        for (int step = 0; step < WINDOW; step++) {
            struct instr_mpi_slot *slot = in_window(slots, level, key, step);
            if (__atomic_load_n(&slot->key, __ATOMIC_ACQUIRE) != key)
                continue;
            if (!LOAD(instr_mpi_concurrent))
                return (struct holders){1, slot, slot};
            /* A slot that is being released has lost its generation. */
            uint32_t own = __atomic_load_n(&slot->generation, __ATOMIC_ACQUIRE);
            if (own > generation || LOAD(slot->key) != key)
                continue;
            if (holders.count++ == 0 || own < least)
                holders.oldest = slot, least = own;
            if (own >= most)
                holders.newest = slot, most = own;
        }
    return holders;
}

struct instr_mpi_slot *instr_mpi_slot_find(instr_word key)
{
    return find_holders(key, ANY_GENERATION).newest;
}

struct instr_mpi_slot *instr_mpi_slot_search_and_claim(instr_word key, uint32_t generation)
{
    struct instr_mpi_slot *slot = find_holders(key, generation).newest;
    return slot && slot_take(slot, key, key) ? slot : NULL;
}

static struct instr_mpi_slot *take_free_slot(instr_word key, bool replaces)
{
    struct instr_mpi_slot *slots;
    for (int level = 0; (slots = level_made_on_demand(level)); level++)
        for (int step = 0; step < WINDOW; step++) {
            struct instr_mpi_slot *slot = in_window(slots, level, key, step);
            if (slot_take(slot, 0, key) || (replaces && slot_take(slot, key, key)))
                return slot;
        }
    instr_mpi_note_untracked(1);
    return NULL;
}

struct instr_mpi_slot *instr_mpi_slot_search_and_insert(instr_word key)
{
    if (!LOAD(instr_mpi_concurrent))
        return take_free_slot(key, true);
    struct holders earlier = find_holders(key, ANY_GENERATION);
    if (earlier.count >= MOST_REPETITIONS && slot_take(earlier.oldest, key, key))
        slot_release(earlier.oldest);
    struct instr_mpi_slot *slot = take_free_slot(key, false);
    size_t home = hash_bits(key, FIRST_LEVEL_BITS);
    if (slot && (earlier.count || slot != &instr_mpi_first_slots[home])) {
        slot->is_displaced = true;
        __atomic_add_fetch(&instr_mpi_displaced[home], 1, __ATOMIC_SEQ_CST);
    }
    if (slot && earlier.count)
        STORE(slot->generation, __atomic_add_fetch(&instr_mpi_generation, 1, __ATOMIC_SEQ_CST));
    return slot;
}

struct instr_mpi_slot *instr_mpi_slot_move(struct instr_mpi_slot *slot, instr_word key)
{
    struct instr_mpi_slot *moved = slot_insert(key);
    if (moved) {
        STORE(moved->comm, slot->comm);
        STORE(moved->site, slot->site);
        STORE(moved->peer, slot->peer);
        STORE(moved->tag, slot->tag);
        STORE(moved->function, slot->function);
        STORE(moved->flags, slot->flags);
        STORE(moved->operation, slot->operation);
        STORE(moved->number, slot->number);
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
