#include "counters/yield.h"

#include <instr/layer.h>
#include <pthread.h>

static bool yielded;
static pid_t owner; /* a forked child leaves the list and its lock alone */

/* Sets join without the lock: they start on an fd thread, which its holder may be waiting for. */
static instr_set *sets;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool instr_set_has_yielded(const instr_set *set)
{
    return set->options.flags & INSTR_SET_YIELD && __atomic_load_n(&yielded, __ATOMIC_SEQ_CST);
}

static void stop_hardware(const instr_set *set)
{
    for (const struct instr_group *group = set->groups; group < set->groups + set->group_count;
         group++)
        if (group->members->is_hardware && instr_perf_is_intact(&group->members->perf))
            instr_group_enable(group, false);
}

/* A second caller waits too, so that its counters are free when it goes on. */
static void yield(void)
{
    static bool done;
    __atomic_store_n(&yielded, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&done, __ATOMIC_ACQUIRE) ||
        __atomic_load_n(&owner, __ATOMIC_SEQ_CST) != getpid())
        return;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    if (pthread_mutex_timedlock(&lock, &limit) != 0)
        return;
    for (instr_set *set = __atomic_load_n(&sets, __ATOMIC_SEQ_CST); set; set = set->next_yielding)
        stop_hardware(set);
    __atomic_store_n(&done, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

static void join(instr_set *set)
{
    pid_t first = 0;
    if (!__atomic_compare_exchange_n(&owner, &first, set->owner, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST) &&
        first != set->owner)
        return;
    set->will_yield = true;
    set->next_yielding = NULL;
    while (!__atomic_compare_exchange_n(&sets, &set->next_yielding, set, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
        continue;
}

void instr_yield_before_start(instr_set *set)
{
    bool has_hardware = false;
    for (int i = 0; i < set->event_count; i++)
        has_hardware |= set->events[i]->resolved.flags & INSTR_EVENT_HARDWARE;
    if (!has_hardware || set->will_yield)
        return;
    if (set->options.flags & INSTR_SET_YIELD)
        join(set);
    else if (!(set->options.flags & INSTR_SET_SHARE))
        yield();
}

void instr_yield_after_start(const instr_set *set)
{
    if (set->will_yield && instr_set_has_yielded(set))
        stop_hardware(set);
}

void instr_yield_forget(instr_set *set)
{
    if (!set->will_yield || set->owner != getpid())
        return;
    pthread_mutex_lock(&lock);
    instr_set *before = set;
    if (!__atomic_compare_exchange_n(&sets, &before, set->next_yielding, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST)) {
        while (before->next_yielding != set)
            before = before->next_yielding;
        before->next_yielding = set->next_yielding;
    }
    set->will_yield = false;
    pthread_mutex_unlock(&lock);
}

static bool is_of_the_cores(uint32_t type)
{
    const struct instr_pmu *pmu = type >= PERF_TYPE_MAX ? instr_pmu_of_type(type) : NULL;
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW ||
           (pmu && pmu->is_core);
}

void instr_layer_event_opened(uint32_t type)
{
    int saved_errno = errno;
    if (!instr_perf_is_opening() && is_of_the_cores(type))
        yield();
    errno = saved_errno;
}
