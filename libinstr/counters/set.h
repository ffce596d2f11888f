/* Inside a set. What the caller asked for (events, target, overflows) is kept apart from what is
 * open in the kernel, so that any change can close everything and open it anew. */
#ifndef INSTR_COUNTERS_SET_H
#define INSTR_COUNTERS_SET_H

#include "counters/group.h"
#include "counters/polled.h"
#include "events/resolve.h"

#include <instr/counters.h>
#include <time.h>

/* An event's totals over all its counters, since they were opened. */
struct instr_tally {
    int64_t raw, enabled_ns, running_ns;
};

/* An event's overflow or histogram. With a threshold of 0 there is none. */
struct instr_watch {
    instr_overflow_options options; /* with defaults filled in, and never INSTR_DELIVER_SIGNAL */
    bool falls_back;                /* to a timer, if the event cannot interrupt */
    bool needs_excess;
    void (*free_user)(void *user);
    pid_t requester;

    /* While the set is open: */
    uint32_t delivery;
    int64_t deadline; /* the raw total at which the next overflow is due */
    struct instr_listener *listener;
    bool has_timer;
    timer_t timer;
};

struct instr_set_event {
    struct instr_tally zero; /* at the latest reset */
    int64_t highest_estimate;
    uint32_t source, domain;
    int core_kinds; /* on a hybrid CPU, how many count it; else 0 */
    bool is_spread; /* its terms do not fit together, so each takes turns by itself */
    double scale;
    const char *unit;
    char *name;
    struct instr_polled polled;
    struct instr_watch watch;
    struct instr_event resolved;
};

enum instr_set_health { INSTR_SET_SOUND, INSTR_SET_DESCRIPTOR_LOST, INSTR_SET_NOT_OPEN };

struct instr_set {
    pid_t direct_tid; /* the thread that may read the first group's registers, or -1 */
    int event_count, group_count;
    struct instr_group *groups;
    struct instr_set_event *events[INSTR_SET_MAX_EVENTS];

    instr_set_options options; /* `id` is never 0 for a thread or process */
    pid_t owner;
    unsigned generation;
    int health;
    int64_t checked_at; /* the coarse clock when a read last checked the descriptors */
    bool started, has_run;
    bool split;        /* each hardware event has a group of its own, so that they take turns */
    bool opening_exec; /* the counters being opened start at the target's exec */
    bool will_yield;   /* it is in the list of yield.c */
    struct instr_set *next_yielding;
    int64_t lost, throttled;
};

/* These return an instr_error, with its cause, unless the set is this process's; ... */
int instr_set_require_owner(const instr_set *set);
/* ... and stopped; */
int instr_set_require_stopped(const instr_set *set);
/* ... and has such an event. */
int instr_set_require_event(const instr_set *set, int event);

static inline bool instr_event_is_clock(const struct instr_event *event)
{
    const struct perf_event_attr *attr = &event->terms[0].attr;
    return event->term_count == 1 && attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

#endif
