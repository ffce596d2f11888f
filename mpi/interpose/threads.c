/* Sees every thread from its first instruction, so that all can be counted and sampled. */
#include "interpose/next.h"

#include <errno.h>
#include <instr/layer.h>
#include <stdlib.h>
#include <string.h>

/* For the plugins' thread hooks, and for a sample: the kernel's frame alone can take 11 KB. */
enum { OWN_STACK = 64 << 10, ROOMY_STACK = 1 << 20 };

typedef void *(*thread_routine)(void *);

HIDDEN_FUNCTION(int, pthread_create, (pthread_t *, const pthread_attr_t *, thread_routine, void *))

struct launch {
    thread_routine routine;
    void *argument;
    enum instr_thread_kind kind;
};

static void *begin_thread(void *pointer)
{
    struct launch launch = *(struct launch *)pointer;
    free(pointer);
    instr_layer_thread_began(launch.kind);
    return launch.routine(launch.argument);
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

INSTR_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             thread_routine routine, void *argument)
{
    __typeof__(pthread_create) *create = next_pthread_create();
    if (!create)
        return EAGAIN;
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return create(thread, attributes, routine, argument);
    *launch = (struct launch){routine, argument, instr_layer_child_kind()};
    pthread_attr_t copy;
    int result = create(thread, with_room(attributes, &copy), begin_thread, launch);
    if (result != 0)
        free(launch);
    return result;
}
