#include "tallies.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* A key may sit in any tally of its group. */
enum { GROUP = 4 };

/* Whoever records a tally claims it first. Nobody waits for a claim. */
enum { UNUSED, IN_USE, CLAIMED };

typedef struct instr_mpi_tallies tallies;
typedef struct instr_mpi_tally tally;
typedef struct instr_mpi_tally_key tally_key;

/* ---- From tallies to tables ---- */

static bool claim(tallies *own, size_t index, uint8_t state)
{
    return __atomic_load_n(&own->states[index], __ATOMIC_RELAXED) == state &&
           __atomic_compare_exchange_n(&own->states[index], &state, CLAIMED, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static void release(tallies *own, size_t index)
{
    __atomic_store_n(&own->states[index], IN_USE, __ATOMIC_RELEASE);
}

static void record(tallies *own, size_t index)
{
    const struct instr_mpi_amounts *live = &own->tallies[index].amounts;
    struct instr_mpi_ledger *ledger = &own->ledgers[index];
    struct instr_mpi_amounts before = ledger->recorded, now;
    now.count = instr_cell_get(&live->count);
    now.time = instr_cell_get(&live->time);
    now.bytes = instr_cell_get(&live->bytes);
    ledger->recorded = now;
    now = (struct instr_mpi_amounts){now.count - before.count, now.time - before.time,
                                     now.bytes - before.bytes};
    if (now.count | now.time | now.bytes)
        instr_mpi_statistics_add(&ledger->cells, now);
}

/* A tally that cannot be claimed is being recorded by its thread. */
void instr_mpi_tallies_record(tallies *own)
{
    for (size_t index = 0; index < INSTR_MPI_TALLIES; index++)
        if (claim(own, index, IN_USE)) {
            record(own, index);
            release(own, index);
        }
}

/* ---- Finding a tally ---- */

/* A double's exponent tells the size bin sooner than counting zeroes does. */
HOT uint64_t shape_of(const instr_mpi_message *data)
{
    union {
        double value;
        uint64_t bits;
    } size = {(double)data->bytes};
    return ((uint64_t)data->peer << 11) + (size.bits >> 52) + ((uint64_t)data->received << 44);
}

#define SHAPE_OF_BARE_BYTES (UINT64_C(1) << 50)

HOT size_t home_of(tally_key key)
{
    return hash_to_bits(key.call_place + key.data_place + key.comm_id + key.shape * 8,
                        INSTR_MPI_TALLY_BITS);
}

HOT bool serves(const tally *found, tally_key key)
{
    return LIKELY(found->key.call_place == key.call_place) &&
           LIKELY(found->key.data_place == key.data_place) &&
           LIKELY(found->key.comm_id == key.comm_id) && LIKELY(found->key.shape == key.shape);
}

/* The flush holds one tally at a time, so this ends. */
static size_t claim_room(tallies *own, size_t home)
{
    for (size_t step = 0; step < GROUP; step++)
        if (claim(own, home ^ step, UNUSED))
            return home ^ step;
    size_t index;
    do
        index = home ^ own->evictions++ % GROUP;
    while (!claim(own, index, IN_USE));
    record(own, index);
    return index;
}

static tally *find(const instr_thread *thread, tallies *own, const instr_mpi_call *call,
                   const instr_mpi_message *data, bool only_bytes)
{
    tally_key key = {.comm_id = id_of(call ? call->comm : data->comm)};
    if (call)
        key.call_place = place_of(call->function, call->site);
    if (data) {
        key.data_place = place_of(data->function, data->site);
        key.shape = only_bytes ? SHAPE_OF_BARE_BYTES : shape_of(data);
    }
    size_t home = home_of(key);
    for (size_t step = 0; step < GROUP; step++)
        if (serves(&own->tallies[home ^ step], key))
            return &own->tallies[home ^ step];

    struct instr_mpi_cells cells =
        instr_mpi_statistics_find(thread, &own->recent, call, data, only_bytes);
    size_t index = claim_room(own, home);
    own->tallies[index] = (tally){key};
    own->ledgers[index] = (struct instr_mpi_ledger){cells};
    release(own, index);
    return &own->tallies[index];
}

/* ---- Counting ---- */

/* Only this thread writes a tally, so it may read it plainly. */
HOT void add(int64_t *amount, int64_t more)
{
#if defined(__x86_64__) && !defined(__clang_analyzer__)
    __asm__("addq %1, %0" : "+m"(*amount) : "er"(more)); /* compilers make three of it */
#else
    instr_cell_set(amount, *amount + more);
#endif
}

COLD void note_duration(tallies *own, tally *found, int64_t time)
{
    int64_t shortest, longest;
    instr_mpi_statistics_widen(&own->ledgers[found - own->tallies].cells, time, &shortest,
                               &longest);
    int64_t beyond = longest < UINT32_MAX ? longest + 1 : UINT32_MAX;
    found->shortest = (uint32_t)shortest;
    found->span = shortest < beyond ? (uint32_t)(beyond - shortest) : 0;
}

HOT void add_call(tallies *own, tally *found, const instr_mpi_call *call)
{
    uint64_t time = call->end - call->start;
    add(&found->amounts.count, 1);
    add(&found->amounts.time, (int64_t)time);
    if (!LIKELY(time - found->shortest < found->span))
        note_duration(own, found, (int64_t)time);
}

/* `call` is NULL if it is counted elsewhere. */
static void count(const instr_thread *thread, tallies *own, const instr_mpi_call *call,
                  const instr_mpi_message *data, bool only_bytes)
{
    tally *found = find(thread, own, call, data, only_bytes);
    if (data)
        add(&found->amounts.bytes, data->bytes);
    if (call)
        add_call(own, found, call);
    else
        add(&found->amounts.count, 1);
}

/* What is not in messages belongs to a collective, a one-sided access or a file. Its size in the
 * histogram is what it sent, or else what it received. */
static void count_with_bulk(const instr_thread *thread, tallies *own, const instr_mpi_call *call,
                            int64_t sent, int64_t received)
{
    instr_mpi_message data = {.comm = call->comm,
                              .site = call->site,
                              .bytes = sent ? sent : received,
                              .function = call->function,
                              .peer = INSTR_MPI_NO_PEER,
                              .received = !sent};
    count(thread, own, call, data.bytes ? &data : NULL, false);
    if (sent && received) {
        data.bytes = received;
        data.received = true;
        count(thread, own, NULL, &data, true);
    }
}

HOT bool has_just_one_message(const instr_mpi_call *call)
{
    return LIKELY(call->message_count == 1) && LIKELY(call->messages->comm == call->comm) &&
           LIKELY(call->messages->bytes == call->bytes_sent + call->bytes_received);
}

COLD void count_any_call(const instr_thread *thread, tallies *own, const instr_mpi_call *call)
{
    if (has_just_one_message(call)) {
        count(thread, own, call, call->messages, false);
        return;
    }
    int64_t rest[] = {call->bytes_sent, call->bytes_received};
    for (int i = 0; i < call->message_count; i++) {
        count(thread, own, NULL, &call->messages[i], false);
        rest[call->messages[i].received] -= call->messages[i].bytes;
    }
    count_with_bulk(thread, own, call, rest[0], rest[1]);
}

/* The usual cases, in a few instructions. It calls other functions only as its last step, so that
 * it need not save registers. */
void instr_mpi_tallies_count(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    tallies *own = state;
    tally_key key = {place_of(call->function, call->site), 0, id_of(call->comm), 0};
    if (!call->message_count) {
        tally *found = &own->tallies[home_of(key)];
        if (LIKELY(!(call->bytes_sent | call->bytes_received)) && serves(found, key)) {
            add_call(own, found, call);
            return;
        }
    } else if (has_just_one_message(call)) {
        const instr_mpi_message *message = call->messages;
        key.data_place = place_of(message->function, message->site);
        key.shape = shape_of(message);
        tally *found = &own->tallies[home_of(key)];
        if (serves(found, key)) {
            add(&found->amounts.bytes, message->bytes);
            add_call(own, found, call);
            return;
        }
    }
    count_any_call(thread, own, call);
}
