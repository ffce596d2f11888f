#include "session/records.h"

#include "base/heap.h"
#include "session/cost.h"
#include "session/plugins.h"

#include <errno.h>

struct instr_records {
    struct instr_thread_slot *slot;
    struct instr_records *next;
    pthread_mutex_t lock;
    instr_mpi_record *undrained;
    instr_mpi_record buffer[INSTR_MPI_BATCH];
};

static struct instr_records *all_records; /* only grows, at its head */

bool instr_layer_allocate_records(struct instr_layer_thread *thread)
{
    if (thread->next_record)
        return true;
    struct instr_records *records = instr_heap_get(sizeof *records);
    if (!records)
        return false;
    records->slot = (struct instr_thread_slot *)thread;
    pthread_mutex_init(&records->lock, NULL);
    thread->next_record = records->undrained = records->buffer;
    thread->records_end = records->buffer + INSTR_MPI_BATCH;
    __atomic_store_n(&records->slot->records, records, __ATOMIC_RELEASE);
    records->next = __atomic_load_n(&all_records, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&all_records, &records->next, records, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        ;
    return true;
}

static void hand_over(struct instr_records *records, bool is_flush)
{
    struct instr_thread_slot *slot = records->slot;
    instr_mpi_record *first = records->undrained;
    records->undrained = __atomic_load_n(&slot->layer.next_record, __ATOMIC_ACQUIRE);
    if (__atomic_load_n(&slot->plugins_ready, __ATOMIC_ACQUIRE))
        INSTR_EACH_THREAD_HOOK(mpi_records, slot, first, (size_t)(records->undrained - first),
                               is_flush);
}

void instr_layer_drain(struct instr_layer_thread *thread)
{
    struct instr_records *records = instr_slot_of(&thread->info)->records;
    uint64_t began = instr_ticks();
    int saved_errno = errno;
    instr_own_work_begin();
    pthread_mutex_lock(&records->lock);
    hand_over(records, false);
    records->undrained = records->buffer;
    __atomic_store_n(&thread->next_record, records->buffer, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&records->lock);
    instr_own_work_end();
    errno = saved_errno;
    instr_cost_of_drain(records->slot, began);
}

/* MPI_Abort from a signal handler may have interrupted the lock's holder. */
static bool lock_soon(struct instr_records *records)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += 1;
    return records && pthread_mutex_timedlock(&records->lock, &limit) == 0;
}

void instr_records_flush(struct instr_thread_slot *slot, bool is_last)
{
    struct instr_records *records = __atomic_load_n(&slot->records, __ATOMIC_ACQUIRE);
    bool is_locked = lock_soon(records);
    if (is_locked)
        hand_over(records, true);
    if (is_last)
        __atomic_store_n(&slot->plugins_ready, false, __ATOMIC_RELEASE);
    if (is_locked)
        pthread_mutex_unlock(&records->lock);
}

void instr_layer_drain_all(void)
{
    if (instr_phase() != INSTR_RUNNING || instr_is_in_own_work())
        return;
    int saved_errno = errno;
    instr_own_work_begin();
    for (struct instr_records *records = __atomic_load_n(&all_records, __ATOMIC_ACQUIRE); records;
         records = records->next)
        if (lock_soon(records)) {
            hand_over(records, false);
            pthread_mutex_unlock(&records->lock);
        }
    instr_own_work_end();
    errno = saved_errno;
}
