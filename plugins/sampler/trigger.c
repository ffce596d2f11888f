#include "sampler/trigger.h"

#include <instr/service_sampling.h>
#include <signal.h>
#include <stdlib.h>

static const instr_host *host;
static const struct instr_sampling_service *sampling;

void instr_triggers_start(const instr_host *the_host)
{
    host = the_host;
    sampling = host->service(INSTR_SAMPLING_SERVICE);
}

/* Only user mode: a signal that is raised in the kernel makes sleeps and polls fail with EINTR. */
static int open_set(instr_set **set, const struct sampled_event *event, int tid)
{
    instr_set_options options = {sizeof options, INSTR_DOMAIN_USER, INSTR_TARGET_THREAD, tid,
                                 INSTR_SET_SHARE};
    int error = instr_set_create(set, &options);
    return error ? error : instr_set_add(*set, event->is_time ? "task-clock" : event->name);
}

struct opening {
    struct trigger *trigger;
    const struct sampled_event *event;
    int tid;
    instr_overflow_options options;
};

static int open_counter(void *pointer)
{
    const struct opening *opening = pointer;
    int error = open_set(&opening->trigger->set, opening->event, opening->tid);
    if (error >= 0)
        error = instr_set_overflow(opening->trigger->set, 0, &opening->options);
    if (error) {
        instr_set_destroy(opening->trigger->set);
        opening->trigger->set = NULL;
    }
    return error;
}

int instr_trigger_open_counter(struct trigger *trigger, const struct sampled_event *event, int tid,
                               instr_overflow_handler handler, void *user)
{
    instr_overflow_options options = {
        .size = sizeof options,
        .delivery = event->is_time ? INSTR_DELIVER_INTERRUPT : INSTR_DELIVER_SIGNAL,
        .threshold = event->period,
        .handler = handler,
        .user = user,
        .signal = sampling->signal_number,
    };
    struct opening opening = {trigger, event, tid, options};
    /* What a plugin opens, it reads from the program's threads. */
    return event->from_plugin ? open_counter(&opening) : host->open_apart(open_counter, &opening);
}

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / 1000000000, ns % 1000000000};
}

bool instr_trigger_open_timer(struct trigger *trigger, clockid_t clock, int tid, int64_t first_ns,
                              int64_t period_ns)
{
    struct sigevent notice;
    sampling->timer_event(tid, &notice);
    trigger->schedule = (struct itimerspec){timespec_of(period_ns), timespec_of(first_ns)};
    trigger->has_timer = host->allows_system_call("timer_create") &&
                         timer_create(clock, &notice, &trigger->timer) == 0;
    return trigger->has_timer;
}

/* It goes on where it stopped, or spells shorter than a period would never be sampled. */
void instr_trigger_run_timer(struct trigger *trigger, bool run)
{
    struct itimerspec before;
    if (!trigger->has_timer)
        return;
    if (run)
        timer_settime(trigger->timer, 0, &trigger->schedule, NULL);
    else if (timer_settime(trigger->timer, 0, &(struct itimerspec){0}, &before) == 0 &&
             (before.it_value.tv_sec || before.it_value.tv_nsec))
        trigger->schedule.it_value = before.it_value;
}

void instr_trigger_shift_timer(struct trigger *trigger, int64_t ns, int64_t slack_ns)
{
    struct itimerspec now;
    if (!trigger->has_timer || timer_gettime(trigger->timer, &now) != 0)
        return;
    int64_t left = now.it_value.tv_sec * 1000000000 + now.it_value.tv_nsec;
    now.it_value = timespec_of(ns);
    /* 1 ns is left of one that is due, and must not be lost. */
    if (left > 1 && llabs(left - ns) > slack_ns)
        timer_settime(trigger->timer, 0, &now, NULL);
}

void instr_trigger_run(struct trigger *trigger, bool run)
{
    if (trigger->set)
        (run ? instr_set_start : instr_set_stop)(trigger->set);
    instr_trigger_run_timer(trigger, run);
}

void instr_trigger_close_counter(struct trigger *trigger)
{
    instr_set_destroy(trigger->set);
    trigger->set = NULL;
}

void instr_trigger_close_timer(struct trigger *trigger)
{
    if (trigger->has_timer)
        timer_delete(trigger->timer);
    trigger->has_timer = false;
}

void instr_trigger_close(struct trigger *trigger)
{
    instr_trigger_close_counter(trigger);
    instr_trigger_close_timer(trigger);
}

bool instr_trigger_is_unknown(const struct sampled_event *event)
{
    instr_set *set = NULL;
    bool unknown = !event->is_time && open_set(&set, event, 0) == INSTR_EUNKNOWN;
    instr_set_destroy(set);
    return unknown;
}

/* Counts the event over about as much work as a sample takes. */
static int64_t count_over_some_work(instr_set *set)
{
    int64_t before, after;
    instr_set_read_perf(set, &before);
    for (volatile int i = 0; i < 1000; i++)
        ;
    instr_set_read_perf(set, &after);
    return before == INSTR_NOT_MEASURED || after == INSTR_NOT_MEASURED ? 0 : after - before;
}

int instr_trigger_examine(const struct sampled_event *event, instr_event_info *info,
                          int64_t *shortest_period)
{
    enum { TRIES = 4, MARGIN = 10 };
    instr_set *set = NULL;
    int64_t least = 0;
    int error = open_set(&set, event, 0) ?: instr_set_event_info(set, 0, info) ?: instr_set_start(set);
    for (int i = 0; !error && i < TRIES; i++) {
        int64_t count = count_over_some_work(set);
        least = i == 0 || count < least ? count : least;
    }
    instr_set_destroy(set);
    *shortest_period = least * MARGIN;
    return error;
}
