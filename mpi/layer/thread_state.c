#include "thread_state.h"

enum { FIRST_CAPACITY = 64 };

uint64_t instr_mpi_epoch = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct instr_mpi_thread *all_states;

bool instr_mpi_thread_reserve(struct instr_mpi_thread *state, int requests)
{
    size_t capacity = (size_t)requests + (size_t)requests / 2;
    if (capacity > INT32_MAX)
        capacity = requests;
    instr_mpi_message *messages = instr_layer_allocate(
        capacity * (sizeof *state->messages + sizeof *state->statuses + sizeof *state->saved));
    if (!messages)
        return false;
    pthread_mutex_lock(&lock);
    instr_layer_release(state->messages);
    state->messages = messages;
    state->statuses = (MPI_Status *)(messages + capacity);
    state->saved = (MPI_Request *)(state->statuses + capacity);
    state->capacity = (int)capacity;
    pthread_mutex_unlock(&lock);
    STORE(state->thread->call.messages, messages);
    return true;
}

static struct instr_mpi_thread *create_state(struct instr_layer_thread *thread)
{
    struct instr_mpi_thread *state = instr_layer_allocate(sizeof *state);
    if (!state)
        return NULL;
    state->thread = thread;
    if (!instr_mpi_thread_reserve(state, FIRST_CAPACITY)) {
        instr_layer_release(state);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    state->next = all_states;
    all_states = state;
    pthread_mutex_unlock(&lock);
    return state;
}

void instr_mpi_thread_state_destroy(struct instr_mpi_thread *state)
{
    if (!state)
        return;
    pthread_mutex_lock(&lock);
    struct instr_mpi_thread **link = &all_states;
    while (*link != state)
        link = &(*link)->next;
    *link = state->next;
    pthread_mutex_unlock(&lock);
    instr_layer_release(state->messages);
    instr_layer_release(state);
}

struct instr_mpi_thread *instr_mpi_thread_state(struct instr_layer_thread *thread)
{
    if (!thread->layer_state)
        thread->layer_state = create_state(thread);
    struct instr_mpi_thread *state = thread->layer_state;
    uint64_t epoch = LOAD(instr_mpi_epoch);
    if (!state)
        return NULL;
    if (state->epoch != epoch) {
        memset(state->objects, 0, sizeof state->objects);
        memset(state->types, 0, sizeof state->types);
        state->epoch = epoch;
    }
    thread->layer_epoch = instr_layer_cycle_clock && !thread->mpi_observers[0].observe ? epoch : 0;
    return state;
}

void instr_mpi_threads_visit(void (*visit)(const struct instr_mpi_thread *state, void *context),
                             void *context)
{
    pthread_mutex_lock(&lock);
    for (const struct instr_mpi_thread *state = all_states; state; state = state->next)
        visit(state, context);
    pthread_mutex_unlock(&lock);
}
