#include "session/trace_file.h"

#include "base/descriptors.h"
#include "base/futex.h"
#include "base/heap.h"
#include "journal/writer.h"
#include "session/clock.h"
#include "session/notes.h"
#include "session/plugins.h"
#include "session/string_pool.h"

#include <errno.h>
#include <instr/service_trace.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 2 << 20, WORTH_WRITING = 256 << 10, STACK_SIZE = 256 << 10 };

/* More than a commit takes, and than the header and the run do. */
enum { COMMIT_ROOM = 64, START_ROOM = 1024 };

/* The application waits for a slow disk this long at a time, and in all this and a tenth of the
 * run. */
static const int64_t PATIENCE_NS = 5 * INSTR_SECOND;

/* Blocks, each after its size. One is being filled while the other is written. */
struct buffer {
    uint8_t *bytes;
    size_t used;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer filling; /* these three under the lock */
static int64_t room, waited_ns;

static pid_t owner; /* 0 while nothing traces */
static pthread_t handle;
static int64_t max_size;
static const char *ending; /* the state of the last commit, once that is known */
static int write_error;
static unsigned wakes, swaps, wakes_served, is_placed, may_end; /* futexes */
static char path[PATH_MAX], run_name[sizeof((struct instr_output *)0)->run_name];

static const char *ending_now(void)
{
    return __atomic_load_n(&ending, __ATOMIC_ACQUIRE);
}

static void end_as(const char *state)
{
    const char *none = NULL;
    __atomic_compare_exchange_n(&ending, &none, state, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    instr_futex_raise(&wakes);
    instr_futex_raise(&swaps);
}

/* MPI_Abort from a signal handler may have interrupted the lock's holder. */
static bool lock_soon(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += PATIENCE_NS / INSTR_SECOND;
    bool is_locked = pthread_mutex_timedlock(&lock, &limit) == 0;
    if (!is_locked)
        end_as(INSTR_TRACE_LOST);
    return is_locked;
}

/* ---- On the trace's thread ---- */

static void fail(int error)
{
    __atomic_store_n(&write_error, error, __ATOMIC_RELEASE);
    end_as(INSTR_TRACE_LOST);
}

static void swap(struct buffer *empty)
{
    if (!lock_soon())
        return;
    struct buffer full = filling;
    filling = *empty;
    *empty = full;
    room -= full.used ? COMMIT_ROOM : 0;
    pthread_mutex_unlock(&lock);
    instr_futex_raise(&swaps);
}

static int write_blocks(struct instr_writer *writer, struct buffer *buffer, const char *state)
{
    for (size_t at = 0, size; at < buffer->used; at += sizeof(uint32_t) + size) {
        size = instr_load_u32(buffer->bytes + at);
        instr_writer_block(writer, buffer->bytes + at + sizeof(uint32_t), size);
    }
    buffer->used = 0;
    struct instr_journal_commit commit = {.state = state};
    instr_clock_read(&commit.ticks, &commit.wall_ns);
    instr_writer_commit(writer, &commit);
    return instr_writer_push(writer, INSTR_CACHED);
}

static void write_until_end(struct instr_writer *writer, struct buffer *spare)
{
    for (;;) {
        unsigned woken = instr_futex_read(&wakes);
        const char *state = ending_now();
        swap(spare);
        int error = spare->used || state ? write_blocks(writer, spare, state ? state : "") : 0;
        if (error)
            fail(error);
        /* The job's own files, and the journal, need the room more. */
        if (error == ENOSPC || error == EDQUOT)
            instr_writer_halve(writer);
        if (error || state)
            return;
        instr_futex_raise_to(&wakes_served, woken);
        instr_futex_await(&wakes, woken + 1, INSTR_NEVER);
    }
}

static void *run(void *spare_bytes)
{
    const instr_process *process = &instr_session.process;
    instr_own_thread_enter();
    instr_descriptors_detach(0);
    instr_futex_await(&is_placed, 1, INSTR_NEVER);
    struct instr_journal_run identity = {
        process->rank,           process->ranks, owner,        instr_clock.start_unix_ns,
        instr_clock.start_ticks, run_name,       process->host};
    struct instr_writer *writer = *path ? instr_writer_create_trace(path, &identity) : NULL;
    if (writer)
        write_until_end(writer, &(struct buffer){spare_bytes});
    else if (*path)
        fail(errno);
    instr_writer_destroy(writer);
    instr_futex_raise_to(&wakes_served, instr_futex_read(&wakes) + INT_MAX / 2);
    /* Only living threads count towards instr's own cost. */
    instr_futex_await(&may_end, 1, INSTR_NEVER);
    return NULL;
}

/* ---- The service ---- */

static const char *open_file(const instr_host *host)
{
    if (owner)
        return "another plugin writes the trace";
    uint8_t *bytes = instr_pages_get(2 * (size_t)BUFFER_SIZE);
    if (!bytes)
        return "out of memory";
    filling.bytes = bytes;
    max_size = ((const struct instr_plugin_context *)host)->settings->trace_max_size;
    room = max_size - START_ROOM;
    owner = getpid();
    if (instr_own_thread_create(&handle, STACK_SIZE, run, bytes + BUFFER_SIZE) == 0)
        return NULL;
    owner = 0;
    instr_pages_put(bytes, 2 * (size_t)BUFFER_SIZE);
    return "cannot create a thread; raise ulimit -u";
}

/* Takes the lock, unless the trace has ended. */
static bool lock_with_room(size_t size)
{
    for (int64_t waited = 0; !ending_now() && lock_soon();) {
        waited_ns += waited;
        if (filling.used + size <= BUFFER_SIZE)
            return true;
        unsigned seen = instr_futex_read(&swaps);
        int64_t now = instr_clock_elapsed_ns(), left = PATIENCE_NS + now / 10 - waited_ns;
        pthread_mutex_unlock(&lock);
        if (left <= 0 || ending_now() ||
            !instr_futex_await(&swaps, seen + 1, left < PATIENCE_NS ? left : PATIENCE_NS))
            end_as(INSTR_TRACE_SLOW);
        waited = instr_clock_elapsed_ns() - now;
    }
    return false;
}

static bool append(const void *head, size_t head_size, const void *rest, size_t rest_size)
{
    size_t size = head_size + rest_size;
    if (owner != getpid() || size > INSTR_TRACE_LARGEST_BLOCK ||
        !lock_with_room(sizeof(uint32_t) + size))
        return false;
    room -= (int64_t)(INSTR_FRAME_HEADER_SIZE + 1 + size);
    bool fits = room >= 0, was_little = filling.used < WORTH_WRITING;
    if (fits) {
        uint8_t *at = filling.bytes + filling.used;
        instr_store_u32(at, size);
        memcpy(mempcpy(at + sizeof(uint32_t), head, head_size), rest, rest_size);
        filling.used += sizeof(uint32_t) + size;
    }
    bool is_worth_writing = was_little && filling.used >= WORTH_WRITING;
    pthread_mutex_unlock(&lock);
    if (!fits)
        end_as(INSTR_TRACE_CAPPED);
    else if (is_worth_writing)
        instr_futex_raise(&wakes);
    return fits;
}

static void give_up(void)
{
    end_as(INSTR_TRACE_LOST);
}

void instr_trace_provide(void)
{
    static const struct instr_trace_service service = {open_file, append, give_up,
                                                       instr_string_text};
    instr_layer_provide(INSTR_TRACE_SERVICE, &service);
}

/* ---- For the flusher ---- */

bool instr_trace_is_open(void)
{
    return owner;
}

static void place(const struct instr_output *output, int journal_error)
{
    if (journal_error) {
        fail(journal_error);
    } else {
        int stem = (int)(strrchr(output->journal, '.') - output->journal);
        snprintf(path, sizeof path, "%.*s" INSTR_TRACE_SUFFIX, stem, output->journal);
        memcpy(run_name, output->run_name, sizeof run_name);
    }
    instr_futex_raise(&is_placed);
}

void instr_trace_commit(const struct instr_output *output, int journal_error, bool is_last)
{
    if (!owner)
        return;
    if (!is_placed)
        place(output, journal_error);
    if (is_last) {
        end_as(INSTR_TRACE_WHOLE);
        instr_futex_raise(&may_end);
        pthread_join(handle, NULL);
    } else {
        instr_futex_raise(&wakes);
        instr_futex_await(&wakes_served, instr_futex_read(&wakes), PATIENCE_NS);
    }
}

static bool has_warned;

bool instr_trace_has_warning(void)
{
    const char *state = ending_now();
    return !has_warned && state &&
           (strcmp(state, INSTR_TRACE_WHOLE) != 0 ||
            __atomic_load_n(&write_error, __ATOMIC_ACQUIRE));
}

void instr_trace_warn(void)
{
    int error = __atomic_load_n(&write_error, __ATOMIC_ACQUIRE);
    has_warned = true;
    if (error)
        instr_warn_per_node("cannot write the trace: %s. The job goes on without it; make room, or "
                            "set INSTR_OUTPUT to another folder",
                            strerror(error));
    else if (strcmp(ending_now(), INSTR_TRACE_CAPPED) == 0)
        instr_warn("the trace ends early, at its cap of %lld MB; raise INSTR_TRACE_MAX_SIZE, or "
                   "measure a part of the run with MPI_Pcontrol",
                   (long long)(max_size >> 20));
    else if (strcmp(ending_now(), INSTR_TRACE_SLOW) == 0)
        instr_warn("the trace ends early, as the disk does not keep up with it; set INSTR_OUTPUT "
                   "to a faster one");
    else
        instr_warn("the trace ends early, as some records could not be kept");
}
