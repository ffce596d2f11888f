#include "sampler/trigger.h"

#include "base/seccomp.h"
#include "common/cpu_clocks.h"
#include "sampler/clocks.h"
#include "signals/sample_signal.h"

#include <instr/signal_service.h>
#include <stdlib.h>
#include <sys/resource.h>

#define UNMEASURED_EXPIRIES 7

/* Only user mode: a signal that is raised in the kernel makes sleeps and polls fail with EINTR. */
static int open_set(instr_set **set, const struct sampled_event *event, int tid)
{
    instr_set_options options = {sizeof options, INSTR_DOMAIN_USER, INSTR_TARGET_THREAD, tid};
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

int instr_trigger_open_counter(struct trigger *trigger, const struct instr_gather_service *kernel,
                               const struct sampled_event *event, int tid,
                               instr_overflow_handler handler, void *user)
{
    instr_overflow_options options = {
        .size = sizeof options,
        .delivery = event->is_time ? INSTR_DELIVER_INTERRUPT : INSTR_DELIVER_SIGNAL,
        .threshold = event->period,
        .handler = handler,
        .user = user,
        .signal = INSTR_SAMPLE_SIGNAL,
    };
    struct opening opening = {trigger, event, tid, options};
    /* What a plugin opens, it reads from the program's threads. */
    return event->from_plugin ? open_counter(&opening) : kernel->open_apart(open_counter, &opening);
}

bool instr_trigger_open_timer(struct trigger *trigger, const struct sampled_event *event, int tid)
{
    struct sigevent notice = instr_sample_signal_timer_event(tid);
    struct timespec period = {event->period / 1000000000, event->period % 1000000000};
    trigger->schedule = (struct itimerspec){period, period};
    trigger->has_timer =
        instr_seccomp_allows(INSTR_CPU_TIMERS) &&
        timer_create(cpu_clock_of(tid, CPU_CLOCK_TICKED_USER), &notice, &trigger->timer) == 0;
    return trigger->has_timer;
}

void instr_trigger_run(struct trigger *trigger, bool run)
{
    if (trigger->set)
        (run ? instr_set_start : instr_set_stop)(trigger->set);
    if (!trigger->has_timer)
        return;
    /* It goes on where it stopped, or spells shorter than a period would never be sampled. */
    struct itimerspec before;
    __atomic_store_n(&trigger->restarted, true, __ATOMIC_RELAXED);
    if (run)
        timer_settime(trigger->timer, 0, &trigger->schedule, NULL);
    else if (timer_settime(trigger->timer, 0, &(struct itimerspec){0}, &before) == 0 &&
             (before.it_value.tv_sec || before.it_value.tv_nsec))
        trigger->schedule.it_value = before.it_value;
}

void instr_trigger_close(struct trigger *trigger)
{
    instr_set_destroy(trigger->set);
    trigger->set = NULL;
    if (trigger->has_timer)
        timer_delete(trigger->timer);
    trigger->has_timer = false;
}

static int64_t measure_expiry(struct trigger *trigger, int64_t period, int expiries)
{
    struct rusage usage = {0};
    if (instr_seccomp_allows(INSTR_RESOURCE_USAGE))
        getrusage(RUSAGE_THREAD, &usage);
    int64_t now = usage.ru_utime.tv_sec * INT64_C(1000000000) + usage.ru_utime.tv_usec * 1000;
    int64_t used = now - trigger->user_time;
    bool restarted = __atomic_exchange_n(&trigger->restarted, false, __ATOMIC_RELAXED);
    /* More than two ticks late, it was blocked, and that time was spent somewhere else. */
    bool was_blocked = expiries > 1 + 2 * LONGEST_TICK_NS / period;
    if (was_blocked || restarted || now == 0) {
        trigger->user_time = now;
        trigger->unmeasured = 0;
        return was_blocked ? period : period * expiries;
    }
    /* What earlier samples were given too much is taken from this one and the next. */
    int64_t weight = used > 0 ? used : 0;
    trigger->user_time += weight;
    trigger->unmeasured = llabs(used - period) < period / 4 ? UNMEASURED_EXPIRIES : 0;
    return weight;
}

/* The timer's clock counts whole ticks, which on a busy CPU are far from the time really used.
 * While the two agree, most samples are spared the system call. */
int64_t instr_trigger_weigh_expiry(struct trigger *trigger, int64_t period, int expiries)
{
    if (expiries > 1 || trigger->unmeasured == 0 ||
        __atomic_load_n(&trigger->restarted, __ATOMIC_RELAXED))
        return measure_expiry(trigger, period, expiries);
    trigger->unmeasured--;
    trigger->user_time += period;
    return period;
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
