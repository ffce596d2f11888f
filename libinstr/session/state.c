#include "session/state.h"

struct instr_session instr_session;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool holds_lock;
static __thread int depth, cancel_state;

void instr_session_enter(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    if (depth++ == 0)
        cancel_state = before;
}

void instr_session_leave(void)
{
    if (--depth == 0)
        pthread_setcancelstate(cancel_state, NULL);
}

bool instr_session_is_entered(void)
{
    return depth > 0;
}

void instr_session_lock(void)
{
    instr_session_enter();
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

void instr_session_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    instr_session_leave();
}

void instr_session_reset_lock(void)
{
    if (!holds_lock)
        pthread_mutex_init(&lock, NULL);
}
