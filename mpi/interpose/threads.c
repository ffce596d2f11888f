/* Sees every thread from its first instruction, so that all can be counted and sampled. */
#include <dlfcn.h>
#include <errno.h>
#include <instr/layer.h>
#include <stdlib.h>

typedef void *(*thread_routine)(void *);
typedef int (*create_function)(pthread_t *, const pthread_attr_t *, thread_routine, void *);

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

INSTR_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             thread_routine routine, void *argument)
{
    static create_function found;
    create_function create = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!create) {
        create = (create_function)dlsym(RTLD_NEXT, "pthread_create");
        __atomic_store_n(&found, create, __ATOMIC_RELAXED);
    }
    if (!create)
        return EAGAIN;
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return create(thread, attributes, routine, argument);
    *launch = (struct launch){routine, argument, instr_layer_child_kind()};
    int result = create(thread, attributes, begin_thread, launch);
    if (result != 0)
        free(launch);
    return result;
}
