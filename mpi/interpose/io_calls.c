#include "interpose/io_calls.h"

#include <errno.h>

const struct instr_io_observer *instr_io_observer;

/* A signal handler may do I/O while its thread is in the observer. */
static INSTR_FAST_TLS volatile bool in_observer;

static bool thread_counts(void)
{
    const struct instr_layer_thread *self = instr_layer_self;
    return self && !self->inside_mpi && !__atomic_load_n(&self->idle, __ATOMIC_RELAXED) &&
           self->info.kind != INSTR_THREAD_MPI && !in_observer;
}

static int64_t file_of(int fd)
{
    int saved_errno = errno;
    in_observer = true;
    int64_t file = instr_io_observer->file_of(fd);
    in_observer = false;
    errno = saved_errno;
    return file;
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
    if (span->counts)
        call->ticks = instr_ticks() - call->ticks;
    if (span->effect == IO_OPENS || span->effect == IO_CLOSES)
        instr_io_observer->forget(span->effect == IO_OPENS ? (int)outcome : span->fd);
    if (!span->counts || !instr_layer_self ||
        (span->effect == IO_OPENS && (call->file = file_of((int)outcome)) == 0))
        return;
    call->bytes_read = span->effect == IO_READS && outcome > 0 ? outcome : 0;
    call->bytes_written = span->effect == IO_WRITES && outcome > 0 ? outcome : 0;
    int saved_errno = errno;
    in_observer = true;
    instr_io_observer->record(&instr_layer_self->info, call);
    in_observer = false;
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
