#include "counters/polled.h"

#define STARTED INT64_MAX

static int64_t counter_minus(const struct instr_polled *polled, int64_t amount)
{
    int64_t total = polled->counter->read(polled->state);
    if (total == INSTR_NOT_MEASURED || amount == INSTR_NOT_MEASURED)
        return INSTR_NOT_MEASURED;
    return (int64_t)((uint64_t)total - (uint64_t)amount);
}

int64_t instr_polled_read(const struct instr_polled *polled)
{
    int64_t stopped_at = __atomic_load_n(&polled->stopped_at, __ATOMIC_ACQUIRE);
    if (stopped_at != STARTED)
        return stopped_at;
    return counter_minus(polled, __atomic_load_n(&polled->offset, __ATOMIC_RELAXED));
}

static void go_on_from(struct instr_polled *polled, int64_t value)
{
    __atomic_store_n(&polled->offset, counter_minus(polled, value), __ATOMIC_RELAXED);
    __atomic_store_n(&polled->stopped_at, STARTED, __ATOMIC_RELEASE);
}

void instr_polled_start(struct instr_polled *polled)
{
    go_on_from(polled, polled->stopped_at);
}

void instr_polled_stop(struct instr_polled *polled)
{
    __atomic_store_n(&polled->stopped_at, instr_polled_read(polled), __ATOMIC_RELEASE);
}

void instr_polled_recover(struct instr_polled *polled)
{
    if (polled->stopped_at == INSTR_NOT_MEASURED)
        __atomic_store_n(&polled->stopped_at, 0, __ATOMIC_RELEASE);
    else if (polled->stopped_at == STARTED && polled->offset == INSTR_NOT_MEASURED)
        go_on_from(polled, 0);
}
