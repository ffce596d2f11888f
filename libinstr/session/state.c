#include "session/state.h"

struct instr_session instr_session;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool holds_lock;

void instr_session_lock(void)
{
    instr_own_work_begin();
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

bool instr_session_try_lock(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    instr_own_work_begin();
    return holds_lock = true;
}

void instr_session_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    instr_own_work_end();
}

void instr_session_reset_lock(void)
{
    if (!holds_lock)
        pthread_mutex_init(&lock, NULL);
}
