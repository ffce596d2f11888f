#include "trace/lane.h"

#include <errno.h>
#include <time.h>

/* Longer than the holder can wait for the disk. */
enum { LOCK_SECONDS = 6 };

struct lane *instr_lane_create(const instr_host *host, enum trace_block kind, int thread)
{
    struct lane *self = host->allocate(sizeof *self);
    if (self) {
        pthread_mutex_init(&self->lock, NULL);
        self->kind = kind;
        self->thread = thread;
    }
    return self;
}

/* MPI_Abort from a signal handler may have interrupted the lock's holder. */
static bool lock_soon(struct lane *self)
{
    int saved_errno = errno;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += LOCK_SECONDS;
    bool is_locked = pthread_mutex_timedlock(&self->lock, &limit) == 0;
    errno = saved_errno;
    return is_locked;
}

bool instr_lane_flush(struct lane *self, const struct instr_trace_service *file, bool empties)
{
    if (!lock_soon(self)) {
        file->give_up();
        return false;
    }
    uint8_t head[2 * LONGEST_NUMBER];
    size_t head_size = (size_t)(put_signed(put_signed(head, self->kind), self->thread) - head);
    size_t used = __atomic_load_n(&self->used, __ATOMIC_ACQUIRE);
    bool goes_on = used == self->flushed ||
                   file->append(head, head_size, self->bytes + self->flushed, used - self->flushed);
    self->flushed = empties ? 0 : used;
    if (empties)
        __atomic_store_n(&self->used, 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}
