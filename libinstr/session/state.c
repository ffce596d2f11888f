#include "session/state.h"

struct instr_session instr_session;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool holds_lock;
static __thread int cancel_state;

void instr_session_lock(void)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    holds_lock = true;
    pthread_mutex_lock(&lock);
}

void instr_session_unlock(void)
{
    pthread_mutex_unlock(&lock);
    holds_lock = false;
    pthread_setcancelstate(cancel_state, NULL);
}

bool instr_session_holds_lock(void)
{
    return holds_lock;
}

void instr_session_reset_lock(void)
{
    if (!holds_lock)
        pthread_mutex_init(&lock, NULL);
}
