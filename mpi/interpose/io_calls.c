#include "interpose/io_calls.h"

#include <errno.h>

const struct instr_io_observer *instr_io_observer;

/* A signal handler may do I/O while its thread is in the observer. */
static bool thread_counts(void)
{
    const struct instr_layer_thread *self = instr_layer_self;
    return self && !self->inside_mpi && !__atomic_load_n(&self->idle, __ATOMIC_RELAXED) &&
           self->info.kind != INSTR_THREAD_MPI && !self->in_own_code;
}

static void mark_own_code(bool is_own)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&instr_layer_self->in_own_code, is_own, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static int64_t file_of(int fd)
{
    int saved_errno = errno;
    mark_own_code(true);
    int64_t file = instr_io_observer->file_of(fd);
    mark_own_code(false);
    errno = saved_errno;
    return file;
}

/* One call in so many is timed, with the least of two in a row, as either may have been preempted.
 * The way into a call, with its reading of the clock, costs about as much as the way out. */
static void note_cost(struct instr_layer_thread *self, uint64_t began)
{
    enum { TIMED_EVERY = 61 };
    static INSTR_FAST_TLS uint64_t before;
    __atomic_store_n(&self->file_calls, self->file_calls + 1, __ATOMIC_RELAXED);
    if (self->file_calls % TIMED_EVERY != 0)
        return;
    uint64_t ticks = instr_ticks() - began, least = ticks < before ? ticks : before;
    before = ticks;
    __atomic_store_n(&self->file_call_ticks, self->file_call_ticks + 2 * least * TIMED_EVERY,
                     __ATOMIC_RELAXED);
}

void instr_io_begin(struct instr_io_span *span)
{
    span->counts = thread_counts();
    if (span->counts && span->effect != IO_OPENS)
        span->counts = span->fd >= 0 && (span->call.file = file_of(span->fd)) != 0;
    if (span->counts)
        span->call.ticks = instr_ticks();
}

void instr_io_end(struct instr_io_span *span, int64_t outcome)
{
    struct instr_io_call *call = &span->call;
    uint64_t returned = span->counts ? instr_ticks() : 0;
    call->ticks = returned - call->ticks;
    if (span->effect == IO_OPENS || span->effect == IO_CLOSES)
        instr_io_observer->forget(span->effect == IO_OPENS ? (int)outcome : span->fd);
    if (!span->counts || !instr_layer_self ||
        (span->effect == IO_OPENS && (call->file = file_of((int)outcome)) == 0))
        return;
    call->bytes_read = span->effect == IO_READS && outcome > 0 ? outcome : 0;
    call->bytes_written = span->effect == IO_WRITES && outcome > 0 ? outcome : 0;
    int saved_errno = errno;
    mark_own_code(true);
    instr_io_observer->record(&instr_layer_self->info, call);
    note_cost(instr_layer_self, returned);
    mark_own_code(false);
    errno = saved_errno;
}

/* Naming these pulls both files out of the static archive. */
extern const char instr_io_posix_linked, instr_io_stdio_linked;
static const char *const linked[]
    __attribute__((used)) = {&instr_io_posix_linked, &instr_io_stdio_linked};

static void observe(const struct instr_io_observer *observer)
{
    __atomic_store_n(&instr_io_observer, observer, __ATOMIC_RELEASE);
}

const struct instr_io_service instr_io_service = {observe};
