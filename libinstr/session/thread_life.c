/* Follows each thread from its creation to its end, whether a measurement runs or not. None of this
 * calls malloc on the new thread; see base/heap.h. */
#include "base/heap.h"
#include "session/cost.h"
#include "session/threads.h"
#include "signals/stack.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OWN_THREAD = -1 };

/* For the plugins' thread hooks, and instr's thread-local variables. */
enum { OWN_STACK = 64 << 10, ROOMY_STACK = 1 << 20 };

struct note {
    instr_thread info;
    struct instr_layer_thread **self; /* its instr_layer_self; NULL until it begins */
    struct note *next, **from;
    struct instr_stack_bounds stack;
    bool has_ended;

    /* For one that came through pthread_create: */
    void *(*routine)(void *), *argument;
    pthread_t created, *handle_out; /* the latter until it is given */
    int64_t created_ns;
    bool creator_is_done;
};

INSTR_FAST_TLS struct instr_layer_thread *instr_layer_self;

static __thread struct note *own_note;
static __thread bool never_note; /* it is instr's own, or it is ending */
static __thread bool in_mpi_start, has_created;

static struct note *notes;
static pthread_key_t end_key;
static bool have_end_key;
static void (*on_none_left)(void);

static void begin_measuring(struct note *note, int64_t created_ns)
{
    if (!note->routine)
        note->stack = instr_unwind_bounds_of(note->info.handle);
    struct instr_thread_slot *slot = instr_threads_add(note->info, note->stack, created_ns);
    __atomic_store_n(note->self, (struct instr_layer_thread *)slot, __ATOMIC_RELEASE);
}

static void thread_ended(void *pointer)
{
    struct note *note = pointer;
    int saved_errno = errno;
    never_note = true;
    own_note = NULL;
    instr_session_lock();
    uint64_t began = instr_ticks();
    struct instr_thread_slot *slot = (struct instr_thread_slot *)instr_layer_self;
    bool none_left = slot && slot->alive && instr_threads_remove(slot) == 0;
    instr_layer_self = NULL;
    if ((*note->from = note->next))
        note->next->from = note->from;
    note->has_ended = true;
    if (!note->routine || note->creator_is_done)
        instr_heap_put(note);
    instr_signal_stack_close();
    instr_cost_of_thread_change(began);
    instr_session_unlock();
    if (none_left)
        on_none_left();
    errno = saved_errno;
}

static void link_note(struct note *note)
{
    note->info.tid = (int)syscall(SYS_gettid);
    if ((note->next = notes))
        notes->from = &note->next;
    note->from = &notes;
    notes = note;
}

/* Under the lock. */
static bool note_caller(struct note *note)
{
    if (!have_end_key)
        have_end_key = pthread_key_create(&end_key, thread_ended) == 0;
    if (!note || !have_end_key || pthread_setspecific(end_key, note) != 0)
        return false;
    note->info.handle = pthread_self();
    note->self = &instr_layer_self;
    link_note(own_note = note);
    return true;
}

static void note_caller_anew(int kind)
{
    struct note *note = instr_heap_get(sizeof *note);
    if (note_caller(note))
        note->info.kind = kind;
    else
        instr_heap_put(note);
}

void instr_thread_began(enum instr_thread_kind kind)
{
    if (never_note || own_note || instr_phase() == INSTR_ENDED || instr_is_in_own_work())
        return;
    int saved_errno = errno;
    if (instr_phase() != INSTR_IDLE)
        instr_signal_stack_open();
    instr_session_lock();
    note_caller_anew(kind);
    if (own_note && instr_phase() == INSTR_RUNNING)
        begin_measuring(own_note, 0);
    instr_session_unlock();
    errno = saved_errno;
}

struct instr_layer_thread *instr_layer_adopt_thread(void)
{
    if (instr_phase() == INSTR_RUNNING)
        instr_thread_began(INSTR_THREAD_APPLICATION);
    return instr_layer_self;
}

static int child_kind(void)
{
    /* One that a hook makes is a plugin's, and must not wait for the lock that the hook holds. */
    if (instr_is_in_own_work())
        return OWN_THREAD;
    bool by_mpi = in_mpi_start || (own_note && own_note->info.kind == INSTR_THREAD_MPI) ||
                  (instr_layer_self && instr_layer_self->inside_mpi);
    return by_mpi ? INSTR_THREAD_MPI : INSTR_THREAD_APPLICATION;
}

void instr_layer_mpi_starting(bool starting)
{
    in_mpi_start = starting;
}

/* ---- Creation ---- */

/* The program's variable is written once, before the thread's routine or its creator can go on. It
 * is never read, since it may be shared or freed by then. Under the lock. */
static void give_handle(struct note *note, pthread_t handle)
{
    if (note->handle_out)
        *note->handle_out = handle;
    note->handle_out = NULL;
}

static __attribute__((noinline)) void enter_thread(struct note *note)
{
    if (note->info.kind == OWN_THREAD) {
        never_note = true;
        instr_heap_put(note);
        return;
    }
    int saved_errno = errno;
    instr_session_lock();
    uint64_t began = instr_ticks();
    give_handle(note, pthread_self());
    if (!note_caller(note)) {
        note->has_ended = true;
        if (note->creator_is_done)
            instr_heap_put(note);
    } else {
        /* Now, as no other thread could do that for it when the measurement starts. */
        instr_signal_stack_open();
        if (instr_phase() == INSTR_RUNNING)
            begin_measuring(note, note->created_ns);
    }
    instr_cost_of_thread_change(began);
    instr_session_unlock();
    errno = saved_errno;
}

static void *begin_thread(void *pointer)
{
    struct note *note = pointer;
    void *(*routine)(void *) = note->routine, *argument = note->argument;
    enter_thread(note);
    return routine(argument);
}

/* A stack that the program cut to its own needs gets room for instr's. One in the program's own
 * memory cannot. The copy shares what the original points to, and so is not destroyed. */
static const pthread_attr_t *with_room(const pthread_attr_t *attributes, pthread_attr_t *copy)
{
    void *low;
    size_t size;
    if (!attributes || pthread_attr_getstack(attributes, &low, &size) != 0 ||
        (low && (uintptr_t)low + size != 0) || size == 0 || size >= ROOMY_STACK)
        return attributes;
    memcpy(copy, attributes, sizeof *copy);
    return pthread_attr_setstacksize(copy, size + OWN_STACK) == 0 ? copy : attributes;
}

/* The creator asks for the stack, as that calls malloc. The lock keeps the thread from ending. */
static void find_stack(struct note *note)
{
    instr_session_lock();
    note->creator_is_done = true;
    if (note->has_ended) {
        instr_heap_put(note);
    } else {
        give_handle(note, note->created);
        note->stack = instr_unwind_bounds_of(note->created);
        struct instr_thread_slot *slot = note->self ? (void *)*note->self : NULL;
        if (slot) {
            slot->stack.low = note->stack.low;
            __atomic_store_n(&slot->stack.high, note->stack.high, __ATOMIC_RELEASE);
        }
    }
    instr_session_unlock();
}

int instr_layer_create_thread(instr_thread_creator create, pthread_t *thread,
                              const pthread_attr_t *attributes, void *(*routine)(void *),
                              void *argument)
{
    struct note *note = instr_phase() == INSTR_ENDED ? NULL : instr_heap_get(sizeof *note);
    if (!note)
        return create(thread, attributes, routine, argument);
    int kind = child_kind();
    *note = (struct note){.info.kind = kind,
                          .routine = routine,
                          .argument = argument,
                          .handle_out = thread,
                          .created_ns = (int64_t)instr_monotonic_ticks()};
    /* Until it has company, the main thread can still get its stack when the measurement starts. */
    if (!has_created && own_note && kind != OWN_THREAD)
        instr_signal_stack_open();
    has_created = true;
    pthread_attr_t copy;
    int result = create(kind == OWN_THREAD ? thread : &note->created, with_room(attributes, &copy),
                        begin_thread, note);
    int saved_errno = errno;
    if (result != 0)
        instr_heap_put(note);
    else if (kind != OWN_THREAD)
        find_stack(note);
    errno = saved_errno;
    return result;
}

/* ---- The measurement ---- */

void instr_threads_start(void (*none_left)(void))
{
    on_none_left = none_left;
    if (!own_note)
        note_caller_anew(INSTR_THREAD_MAIN);
    if (own_note) {
        own_note->info.kind = INSTR_THREAD_MAIN;
        begin_measuring(own_note, 0);
    }
    for (struct note *note = notes; note; note = note->next)
        if (note != own_note)
            begin_measuring(note, 0);
}

void instr_threads_forked(void)
{
    instr_layer_self = NULL;
    notes = NULL;
    if (own_note)
        link_note(own_note);
}
