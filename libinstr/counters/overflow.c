#include "counters/overflow.h"

#include "base/error.h"
#include "base/seccomp.h"
#include "base/sized.h"
#include "counters/buffer.h"
#include "counters/caller.h"
#include "counters/deliver.h"
#include "counters/open.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_TIMER_US 1000
#define SHORTEST_TIMER_US 100 /* any faster, and the handler could starve the thread */
#define DEFAULT_BUFFER_SIZE 65536

static bool is_watched(const struct instr_set_event *event, uint32_t delivery)
{
    return event->watch.options.threshold && event->watch.delivery == delivery;
}

bool instr_overflow_is_used(const instr_set *set)
{
    for (int i = 0; i < set->event_count; i++)
        if (set->events[i]->watch.options.threshold)
            return true;
    return false;
}

bool instr_overflow_targets_own_thread(const instr_set *set)
{
    return set->options.target == INSTR_TARGET_THREAD &&
           instr_seccomp_allows(INSTR_SIGNAL_QUEUEING) &&
           syscall(SYS_tgkill, set->owner, set->options.id, 0) == 0;
}

/* One counter, or one for each kind of core, of a PMU that takes samples. */
static bool can_sample(const struct instr_set_event *event)
{
    return event->source == INSTR_SOURCE_PERF && !(event->resolved.flags & INSTR_EVENT_OTHER_PMU) &&
           event->resolved.term_count == (event->core_kinds ?: 1) &&
           event->resolved.terms[0].coefficient == 1;
}

bool instr_overflow_can_interrupt(const instr_set *set, const struct instr_set_event *event)
{
    if (!can_sample(event) || !instr_overflow_targets_own_thread(set))
        return false;
    struct perf_event_attr attr = event->resolved.terms[0].attr;
    attr.exclude_user = 0;
    attr.exclude_kernel = attr.exclude_hv = 1;
    attr.sample_period = INT32_MAX;
    return !(event->resolved.flags & INSTR_EVENT_HARDWARE) ||
           instr_perf_opens(attr, (struct instr_place){0, -1});
}

int instr_overflow_choose_delivery(const instr_set *set, struct instr_set_event *event)
{
    struct instr_watch *watch = &event->watch;
    watch->delivery = watch->options.delivery;
    if (watch->free_user && !instr_overflow_targets_own_thread(set))
        return instr_fail(INSTR_EUNSUPPORTED, "a histogram needs a thread of this process; for "
                                              "another target use INSTR_DELIVER_BUFFER");
    if (is_watched(event, INSTR_DELIVER_BUFFER) && set->options.target == INSTR_TARGET_PROCESS)
        return instr_fail(INSTR_EUNSUPPORTED,
                          "a buffer needs a thread or a CPU; make a set for each thread");
    bool possible = is_watched(event, INSTR_DELIVER_INTERRUPT)
                        ? can_sample(event) && instr_overflow_targets_own_thread(set)
                        : can_sample(event) || !is_watched(event, INSTR_DELIVER_BUFFER);
    if (possible || instr_overflow_fall_back(event))
        return 0;
    return instr_fail(INSTR_EUNSUPPORTED,
                      "%s cannot interrupt for this target and user; use INSTR_DELIVER_TIMER",
                      event->name);
}

bool instr_overflow_fall_back(struct instr_set_event *event)
{
    if (!is_watched(event, INSTR_DELIVER_INTERRUPT) || !event->watch.falls_back)
        return false;
    event->watch.delivery = INSTR_DELIVER_TIMER;
    return true;
}

void instr_overflow_adjust_attr(const instr_set *set, const struct instr_set_event *event,
                                struct perf_event_attr *attr)
{
    if (is_watched(event, INSTR_DELIVER_INTERRUPT) || is_watched(event, INSTR_DELIVER_BUFFER))
        attr->sample_period = event->watch.options.threshold;
    if (is_watched(event, INSTR_DELIVER_INTERRUPT) && !attr->enable_on_exec)
        instr_perf_end_at_exec(attr);
    for (int i = 0; i < set->event_count; i++)
        if (set->events[i]->watch.options.delivery == INSTR_DELIVER_BUFFER)
            instr_buffer_adjust_attr(attr);
}

static int arm_counter(const instr_set *set, struct instr_member *member)
{
    const struct instr_set_event *event = set->events[member->event];
    if (is_watched(event, INSTR_DELIVER_BUFFER)) {
        int failure =
            instr_ring_map_queue(&member->ring, &member->perf, event->watch.options.buffer_size);
        return failure ? instr_ring_explain(failure, event->name) : 0;
    }
    struct f_owner_ex thread = {F_OWNER_TID, set->options.id};
    const struct instr_perf *perf = &member->perf;
    long failure = instr_perf_call(perf, SYS_fcntl, F_SETOWN_EX, (long)&thread)
                       ?: instr_perf_call(perf, SYS_fcntl, F_SETSIG, event->watch.options.signal)
                       ?: instr_perf_call(perf, SYS_fcntl, F_SETFL, O_ASYNC);
    if (failure) {
        errno = (int)-failure;
        return instr_fail(INSTR_ESYSTEM, "cannot have %s signal its thread: %m", event->name);
    }
    return 0;
}

static int arm_signal(instr_set *set, struct instr_set_event *event)
{
    struct instr_watch *watch = &event->watch;
    bool own_thread = instr_overflow_targets_own_thread(set);
    pid_t tid = own_thread ? set->options.id : watch->requester;
    watch->deadline = watch->options.threshold;
    int error =
        instr_listener_create(&watch->listener, watch->options.signal, tid, instr_deliver, set);
    if (error || watch->delivery != INSTR_DELIVER_TIMER)
        return error;
    /* The kernel's name for a thread's CPU clock; libc gives it only for a pthread_t. */
    clockid_t clock = own_thread ? (clockid_t)(~(unsigned)tid << 3 | 6) : CLOCK_MONOTONIC;
    struct sigevent notice = instr_listener_timer_event(watch->listener);
    errno = EPERM;
    watch->has_timer =
        instr_seccomp_allows(INSTR_CPU_TIMERS) && timer_create(clock, &notice, &watch->timer) == 0;
    return watch->has_timer
               ? 0
               : instr_fail(INSTR_ESYSTEM, "cannot make a timer for %s: %m", event->name);
}

int instr_overflow_arm(instr_set *set)
{
    int error = 0;
    for (int i = 0; i < set->event_count && !error; i++)
        if (set->events[i]->watch.options.threshold &&
            !is_watched(set->events[i], INSTR_DELIVER_BUFFER))
            error = arm_signal(set, set->events[i]);
    for (int g = 0; g < set->group_count; g++)
        for (int m = 0; m < set->groups[g].count && !error; m++)
            if (set->groups[g].members[m].attr.sample_period)
                error = arm_counter(set, &set->groups[g].members[m]);
    return error;
}

/* False if a counter is out of reach. A child's copy of its descriptor could keep it signalling. */
static bool silence_counters(const instr_set *set)
{
    bool all = true;
    for (int g = 0; g < set->group_count; g++)
        for (int m = 0; m < set->groups[g].count; m++) {
            const struct instr_member *member = &set->groups[g].members[m];
            if (!member->attr.sample_period)
                continue;
            if (instr_perf_is_intact(&member->perf))
                instr_perf_call(&member->perf, SYS_fcntl, F_SETFL, 0);
            else
                all = false;
        }
    return all;
}

void instr_overflow_disarm(instr_set *set)
{
    bool is_owner = set->owner == getpid();
    bool silent = !is_owner || silence_counters(set);
    for (int i = 0; i < set->event_count; i++) {
        struct instr_watch *watch = &set->events[i]->watch;
        if (watch->has_timer && is_owner)
            timer_delete(watch->timer);
        if (watch->listener)
            instr_listener_destroy(watch->listener, !silent);
        watch->has_timer = false;
        watch->listener = NULL;
    }
}

void instr_overflow_run_timers(const instr_set *set, bool run)
{
    for (int i = 0; i < set->event_count; i++) {
        const struct instr_watch *watch = &set->events[i]->watch;
        uint32_t us = run ? watch->options.timer_us : 0;
        struct timespec interval = {us / 1000000, us % 1000000 * 1000L};
        if (watch->has_timer)
            timer_settime(watch->timer, 0, &(struct itimerspec){interval, interval}, NULL);
    }
}

void instr_overflow_restart(instr_set *set)
{
    for (int i = 0; i < set->event_count; i++) {
        struct instr_set_event *event = set->events[i];
        __atomic_store_n(&event->watch.deadline, event->zero.raw + event->watch.options.threshold,
                         __ATOMIC_RELAXED);
    }
    for (int g = 0; g < set->group_count; g++)
        for (int m = 0; m < set->groups[g].count; m++) {
            const struct instr_member *member = &set->groups[g].members[m];
            if (member->attr.sample_period)
                instr_perf_ioctl(&member->perf, PERF_EVENT_IOC_PERIOD, &member->attr.sample_period);
        }
}

void instr_overflow_forget(struct instr_watch *watch)
{
    if (watch->free_user)
        watch->free_user(watch->options.user);
}

/* The kernel's own uses of these cannot be told from an overflow, or passed on. */
static bool is_reserved(int signal)
{
    static const int reserved[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGTRAP, SIGSYS,
                                   SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (signal == reserved[i])
            return true;
    return signal < 0 || signal >= NSIG;
}

static int complete(struct instr_watch *watch)
{
    instr_overflow_options *options = &watch->options;
    if (options->threshold <= 0 || options->threshold > INT64_MAX / 2)
        return instr_fail(INSTR_EINVAL, "the threshold must be from 1 to 2^62 - 1");
    if (options->delivery > INSTR_DELIVER_BUFFER)
        return instr_fail(INSTR_EINVAL, "%u is not an instr_delivery", options->delivery);
    if (!options->handler && options->delivery != INSTR_DELIVER_BUFFER)
        return instr_fail(INSTR_EINVAL, "an overflow signal needs a handler");
    if (is_reserved(options->signal))
        return instr_fail(INSTR_EINVAL, "signal %d cannot carry overflows; try SIGPROF",
                          options->signal);
    if (options->timer_us && options->timer_us < SHORTEST_TIMER_US)
        return instr_fail(INSTR_EINVAL, "timer_us must be at least %d", SHORTEST_TIMER_US);
    options->signal = options->signal ?: SIGPROF;
    options->timer_us = options->timer_us ?: DEFAULT_TIMER_US;
    options->buffer_size = options->buffer_size ?: DEFAULT_BUFFER_SIZE;
    watch->falls_back = options->delivery == INSTR_DELIVER_SIGNAL;
    if (watch->falls_back)
        options->delivery = INSTR_DELIVER_INTERRUPT;
    watch->requester = instr_caller_tid();
    return 0;
}

int instr_overflow_install(instr_set *set, int event, const struct instr_watch *watch)
{
    struct instr_watch wanted = watch ? *watch : (struct instr_watch){0};
    int error = instr_set_require_stopped(set) ?: instr_set_require_event(set, event);
    if (!error && watch)
        error = complete(&wanted);
    if (error)
        return error;
    instr_set_close(set);
    struct instr_watch before = set->events[event]->watch;
    set->events[event]->watch = wanted;
    error = instr_set_reopen(set);
    if (!error) {
        instr_overflow_forget(&before);
        return 0;
    }
    set->events[event]->watch = before;
    return instr_set_restore(set, error);
}

int instr_set_overflow(instr_set *set, int event, const instr_overflow_options *options)
{
    struct instr_watch watch = {0};
    int saved_errno = errno;
    int error = options ? instr_copy_options(&watch.options, sizeof watch.options, options) : 0;
    if (!error)
        error = instr_overflow_install(set, event, options ? &watch : NULL);
    return instr_keep_errno(error, saved_errno);
}
