#include "counters/deliver.h"

#include "counters/read.h"
#include "util/context.h"

static int event_of_descriptor(const instr_set *set, int fd)
{
    for (int g = 0; g < set->group_count; g++)
        for (int m = 0; m < set->groups[g].count; m++)
            if (set->groups[g].members[m].perf.fd == fd)
                return set->groups[g].members[m].event;
    return -1;
}

/* Whether the event's count must decide, as the signal alone cannot. Never so for a clock, which
 * runs on through the overflows that the kernel drops outside its domain. */
static bool goes_by_count(const struct instr_set_event *event, const struct instr_arrival *arrival)
{
    if (event->watch.delivery == INSTR_DELIVER_TIMER)
        return arrival->fd < 0;
    return arrival->crowded && !instr_event_is_clock(&event->resolved);
}

static int64_t deadline_of(const struct instr_watch *watch)
{
    return __atomic_load_n(&watch->deadline, __ATOMIC_RELAXED);
}

static void move_deadline(struct instr_watch *watch, int64_t excess)
{
    int64_t threshold = watch->options.threshold;
    __atomic_add_fetch(&watch->deadline, (excess / threshold + 1) * threshold, __ATOMIC_RELAXED);
}

/* Returns those of `due` and `doubtful` that overflowed, and stores their excess. */
static uint64_t compare_with_deadlines(instr_set *set, uint64_t due, uint64_t doubtful,
                                       bool from_timer, int64_t *excess)
{
    struct instr_tally tallies[INSTR_SET_MAX_EVENTS];
    /* A timer goes on after the program has closed the descriptors. An interrupt does not. */
    if ((from_timer && !instr_set_is_sound(set)) || instr_set_tally(set, tallies, from_timer) != 0)
        return due;
    for (int i = 0; i < set->event_count; i++) {
        int64_t deadline = deadline_of(&set->events[i]->watch);
        if ((due | doubtful) >> i & 1 && tallies[i].raw >= deadline) {
            excess[i] = tallies[i].raw - deadline;
            due |= UINT64_C(1) << i;
        }
    }
    return due;
}

static void call_handlers(instr_set *set, uint64_t due, const int64_t *excess, void *context)
{
    instr_overflow overflow = {
        .set = set, .pc = instr_context_pc(context), .context = context, .excess = excess};
    while (due) {
        const instr_overflow_options *first = &set->events[__builtin_ctzll(due)]->watch.options;
        overflow.mask = 0;
        for (int i = 0; i < set->event_count; i++) {
            struct instr_watch *watch = &set->events[i]->watch;
            if (due >> i & 1 && watch->options.handler == first->handler &&
                watch->options.user == first->user) {
                overflow.mask |= UINT64_C(1) << i;
                move_deadline(watch, excess[i]);
            }
        }
        due &= ~overflow.mask;
        first->handler(&overflow, first->user);
    }
}

void instr_deliver(void *owner, const struct instr_arrival *arrival)
{
    instr_set *set = owner;
    if (!__atomic_load_n(&set->started, __ATOMIC_ACQUIRE))
        return;
    int64_t excess[INSTR_SET_MAX_EVENTS];
    int sender = event_of_descriptor(set, arrival->fd);
    uint64_t due = 0, doubtful = 0;
    bool must_read = false;
    for (int i = 0; i < set->event_count; i++) {
        const struct instr_watch *watch = &set->events[i]->watch;
        excess[i] = 0;
        if (watch->options.signal != arrival->signal || watch->delivery == INSTR_DELIVER_BUFFER)
            continue;
        if (goes_by_count(set->events[i], arrival)) {
            doubtful |= UINT64_C(1) << i;
        } else if (i == sender) {
            due |= UINT64_C(1) << i;
            must_read = watch->needs_excess;
        }
    }
    if (doubtful || must_read)
        due = compare_with_deadlines(set, due, doubtful, arrival->fd < 0, excess);
    call_handlers(set, due, excess, arrival->context);
}
