#include "tallies.h"

/* A record may be counted in any tally of its group. */
enum { GROUP = 4 };

static const struct instr_mpi_amounts NOTHING = {.shortest = UINT64_MAX};

static void settle(struct instr_mpi_tallies *own, size_t index)
{
    if (!own->tallies[index].amounts.count)
        return;
    instr_mpi_statistics_add(&own->cells[index], &own->tallies[index].amounts);
    own->tallies[index].amounts = NOTHING;
}

static inline uint64_t address_of(const instr_mpi_record *record)
{
    return (uint64_t)(uint32_t)record->peer << 16 |
           (uint16_t)(record->operation | record->flags << 8);
}

static inline uint64_t shape_of(const instr_mpi_record *record)
{
    uint64_t size = (uint64_t)(record->bytes_sent ?: record->bytes_received);
    return address_of(record) << 16 | (unsigned)__builtin_clzll(2 * size + 1) << 2 |
           (record->bytes_sent != 0) << 1 | (record->bytes_received != 0);
}

static inline bool serves(const struct instr_mpi_tally *tally, const instr_mpi_record *record,
                          uint64_t shape)
{
    return tally->place == place_of(record) && tally->shape == shape &&
           tally->comm_id == record->comm;
}

static __attribute__((noinline)) struct instr_mpi_tally *find(const instr_thread *thread,
                                                              struct instr_mpi_tallies *own,
                                                              const instr_mpi_record *record,
                                                              size_t home)
{
    size_t index = home ^ own->evictions % GROUP;
    for (size_t step = GROUP; step--;) {
        if (serves(&own->tallies[home ^ step], record, shape_of(record)))
            return &own->tallies[home ^ step];
        index = own->tallies[home ^ step].place ? index : home ^ step;
    }
    own->evictions++;
    settle(own, index);
    own->cells[index] = instr_mpi_statistics_find(thread, &own->recent, record);
    own->tallies[index] =
        (struct instr_mpi_tally){place_of(record), record->comm, shape_of(record), NOTHING};
    return &own->tallies[index];
}

static __attribute__((noinline)) struct instr_mpi_tally *
look_up(const instr_thread *thread, struct instr_mpi_tallies *own, const instr_mpi_record *record)
{
    uint64_t shape = shape_of(record);
    size_t home =
        hash_to_bits(place_of(record) + record->comm + (shape ^ shape >> 21), INSTR_MPI_TALLY_BITS);
    struct instr_mpi_tally *tally = &own->tallies[home];
    if (!serves(tally, record, shape))
        tally = find(thread, own, record, home);
    tally->latest_sent = record->bytes_sent;
    tally->latest_received = record->bytes_received;
    return tally;
}

/* Whether both have the same highest bit, or are 0. */
static inline bool share_bin(int64_t a, int64_t b)
{
    return (a ^ b) <= (a & b);
}

static inline bool repeats(const struct instr_mpi_tally *tally, const instr_mpi_record *record)
{
    return tally->place == place_of(record) && tally->comm_id == record->comm &&
           share_bin(tally->latest_sent, record->bytes_sent) &&
           share_bin(tally->latest_received, record->bytes_received) &&
           tally->shape >> 16 == address_of(record);
}

static inline void count_in(struct instr_mpi_amounts *amounts, const instr_mpi_record *record)
{
    amounts->count++;
    amounts->sent += record->bytes_sent;
    amounts->received += record->bytes_received;
    if (!(record->flags & INSTR_RECORD_CALL))
        return;
    uint64_t time = record->end - record->start;
    amounts->time += (int64_t)time;
    if (__builtin_expect(time < amounts->shortest, 0))
        amounts->shortest = time;
    if (__builtin_expect(time > amounts->longest, 0))
        amounts->longest = time;
}

void instr_mpi_tallies_count(const instr_thread *thread, void *state,
                             const instr_mpi_record *records, size_t count, int is_flush)
{
    struct instr_mpi_tallies *own = state;
    struct instr_mpi_tally *previous = own->tallies;
    for (const instr_mpi_record *record = records; record < records + count; record++)
        if (__builtin_expect(record->operation < INSTR_OP_BLOCKED, 1)) {
            if (record->flags == INSTR_RECORD_COMPLETES && record->operation == INSTR_OP_SEND)
                continue;
            struct instr_mpi_tally *tally = previous->successor;
            if (__builtin_expect(!tally || !repeats(tally, record), 0))
                tally = previous->successor = look_up(thread, own, record);
            count_in(&tally->amounts, record);
            previous = tally;
        } else if (record->operation == INSTR_OP_PATH) {
            instr_mpi_statistics_add_path(thread, record);
        }
    for (size_t index = 0; is_flush && index < INSTR_MPI_TALLIES; index++)
        settle(state, index);
}
