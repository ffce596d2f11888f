/* Sees every thread from its first instruction, so that all can be counted and sampled. */
#include "interpose/next.h"

#include <errno.h>
#include <instr/layer.h>

typedef void *(*thread_routine)(void *);

HIDDEN_FUNCTION(int, pthread_create, (pthread_t *, const pthread_attr_t *, thread_routine, void *))

INSTR_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             thread_routine routine, void *argument)
{
    instr_thread_creator create = next_pthread_create();
    if (!create)
        return EAGAIN;
    if (!instr_layer_create_thread)
        return create(thread, attributes, routine, argument);
    return instr_layer_create_thread(create, thread, attributes, routine, argument);
}

/* The C library makes a C11 thread without calling pthread_create. Its routine returns an int,
 * which passes through ours in the same register. */
HIDDEN_FUNCTION(int, thrd_create, (pthread_t *, thread_routine, void *))

static int create_c11_thread(pthread_t *thread, const pthread_attr_t *attributes,
                             thread_routine routine, void *argument)
{
    (void)attributes;
    return next_thrd_create()(thread, routine, argument);
}

EXPORTED(int, thrd_create, (pthread_t * thread, thread_routine routine, void *argument))
{
    if (!instr_layer_create_thread)
        return create_c11_thread(thread, NULL, routine, argument);
    return instr_layer_create_thread(create_c11_thread, thread, NULL, routine, argument);
}
