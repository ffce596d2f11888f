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
