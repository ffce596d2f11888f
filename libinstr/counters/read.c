/* From the kernel's counts to the caller's values. */
#include "counters/read.h"

#include "base/error.h"
#include "counters/caller.h"
#include "counters/direct.h"
#include "counters/yield.h"

#include <errno.h>
#include <instr/fp_state.h>

/* The groups for each kind of core start and stop a moment apart, which is not a missed turn. */
#define HYBRID_SLACK_NS 500000

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)

static int lose_descriptor(instr_set *set)
{
    __atomic_store_n(&set->health, INSTR_SET_DESCRIPTOR_LOST, __ATOMIC_RELAXED);
    return INSTR_ESTATE;
}

static bool is_usable(const instr_set *set)
{
    return LOAD(set->health) == INSTR_SET_SOUND && set->generation == instr_caller_generation();
}

bool instr_set_is_sound(instr_set *set)
{
    for (int g = 0; g < set->group_count; g++)
        for (int m = 0; m < set->groups[g].count; m++)
            if (!instr_perf_is_intact(&set->groups[g].members[m].perf))
                lose_descriptor(set);
    return is_usable(set);
}

int instr_set_check(instr_set *set)
{
    int saved_errno = errno;
    int error = instr_set_require_owner(set);
    if (!error && !instr_set_is_sound(set))
        error = instr_fail(INSTR_ESTATE, "%s",
                           LOAD(set->health) == INSTR_SET_NOT_OPEN
                               ? "the set's events could not be opened again; attach it anew"
                               : "the program closed a counter's descriptor, so its counts are "
                                 "lost; close only the descriptors that it opened");
    return instr_keep_errno(error, saved_errno);
}

/* Terms that take separate turns each need their own factor, so they are scaled before the sum. */
static void add_scaled_term(struct instr_tally *tally, int64_t count,
                            const struct instr_group_reading *times)
{
    if (times->enabled_ns && !times->running_ns)
        tally->raw = INSTR_NOT_MEASURED;
    else if (times->running_ns && tally->raw != INSTR_NOT_MEASURED)
        tally->raw +=
            (int64_t)((double)count * (double)times->enabled_ns / (double)times->running_ns);
}

static int tally_group(instr_set *set, const struct instr_group *group, struct instr_tally *tallies)
{
    struct instr_group_reading reading;
    int failure = instr_group_read(group, &reading);
    if (failure)
        return failure == -EBADF ? lose_descriptor(set) : INSTR_ESYSTEM;
    int stride = instr_group_words_per_member(group);
    for (int m = 0, previous = -1; m < group->count; previous = group->members[m++].event) {
        const struct instr_member *member = &group->members[m];
        struct instr_tally *tally = &tallies[member->event];
        int64_t count = (int64_t)reading.words[m * stride] * member->coefficient;
        if (set->events[member->event]->is_spread)
            add_scaled_term(tally, count, &reading);
        else
            tally->raw += count;
        if (member->event != previous) {
            tally->enabled_ns += (int64_t)reading.enabled_ns;
            tally->running_ns += (int64_t)reading.running_ns;
        }
    }
    return 0;
}

int instr_set_tally(instr_set *set, struct instr_tally *tallies, bool with_plugins)
{
    if (!is_usable(set))
        return INSTR_ESTATE;
    for (int i = 0; i < set->event_count; i++) {
        const struct instr_set_event *event = set->events[i];
        tallies[i] = (struct instr_tally){0};
        if (event->source == INSTR_SOURCE_PLUGIN && !with_plugins)
            tallies[i].raw = INSTR_NOT_MEASURED;
        else if (event->source != INSTR_SOURCE_PERF)
            tallies[i].raw = instr_polled_read(&event->polled);
    }
    int error = 0;
    for (int g = 0; g < set->group_count && !error; g++)
        error = tally_group(set, &set->groups[g], tallies);
    return error;
}

int instr_set_tally_checked(instr_set *set, struct instr_tally *tallies)
{
    int error = instr_set_check(set);
    if (error || !(error = instr_set_tally(set, tallies, true)))
        return error;
    return instr_set_check(set)
               ?: instr_fail(error,
                             "the target starts or ends threads too fast to be read; try again");
}

/* On a hybrid CPU, time on the other kind of core is no missed turn: only time on neither is. */
static bool missed_turns(const struct instr_set_event *event, const instr_reading *reading)
{
    int64_t missed = reading->enabled_ns - reading->running_ns;
    if (!event->core_kinds)
        return missed > 0;
    return event->core_kinds > 1 && missed > HYBRID_SLACK_NS && missed > reading->enabled_ns / 100;
}

/* A later, better estimate can be lower. Callers subtract readings, so it is never shown. */
static int64_t never_lower(int64_t *highest, int64_t estimate)
{
    int64_t seen = LOAD(*highest);
    while (estimate > seen && !__atomic_compare_exchange_n(highest, &seen, estimate, true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
    return estimate > seen ? estimate : seen;
}

instr_reading instr_set_event_reading(struct instr_set_event *event, struct instr_tally tally)
{
    instr_reading reading = {INSTR_NOT_MEASURED, INSTR_NOT_MEASURED, INSTR_NOT_MEASURED,
                             INSTR_NOT_MEASURED, 0};
    if (tally.raw == INSTR_NOT_MEASURED)
        return reading;
    /* A difference of counters can dip below 0, and so can a read that a reset overtakes. */
    int64_t raw = tally.raw - LOAD(event->zero.raw);
    raw = raw < 0 ? 0 : event->scale == 1 ? raw : (int64_t)((double)raw * event->scale);
    reading.value = reading.raw = raw;
    if (event->source != INSTR_SOURCE_PERF)
        return reading;

    reading.enabled_ns = tally.enabled_ns - LOAD(event->zero.enabled_ns);
    reading.running_ns = tally.running_ns - LOAD(event->zero.running_ns);
    if (event->core_kinds)
        reading.enabled_ns /= event->core_kinds;
    if (event->is_spread) {
        reading.enabled_ns /= event->resolved.term_count;
        reading.running_ns /= event->resolved.term_count;
    }
    bool missed = missed_turns(event, &reading);
    if ((reading.enabled_ns > 0 && reading.running_ns <= 0) ||
        (missed && reading.running_ns < reading.enabled_ns / 100 * INSTR_LEAST_COVERAGE_PERCENT)) {
        reading.value = INSTR_NOT_MEASURED;
    } else if (reading.running_ns > 0 && missed) {
        double factor =
            event->is_spread ? 1 : (double)reading.enabled_ns / (double)reading.running_ns;
        reading.value = never_lower(&event->highest_estimate, (int64_t)((double)raw * factor));
        reading.estimated = 1;
        if (event->is_spread)
            reading.raw = INSTR_NOT_MEASURED;
    }
    return reading;
}

/* A check for each read would double its cost. One for each tick of the kernel's costs nothing. */
static void check_now_and_then(instr_set *set)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    int64_t now = time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
    if (LOAD(set->checked_at) == now)
        return;
    for (int g = 0; g < set->group_count; g++)
        if (!instr_perf_is_intact(&set->groups[g].members[0].perf))
            lose_descriptor(set);
    __atomic_store_n(&set->checked_at, now, __ATOMIC_RELAXED);
}

/* A sample must not wait for another thread. */
static bool is_out_of_reach(const instr_set *set)
{
    return set->group_count > 0 && set->groups->members->perf.holder;
}

/* Not inlined, so that the direct path needs no large frame. Flat, for instr_perf_read. */
__attribute__((noinline, flatten)) static int read_from_kernel(instr_set *set, int64_t *values,
                                                               bool with_plugins)
{
    struct instr_tally tallies[INSTR_SET_MAX_EVENTS];
    int saved_errno = errno;
    struct instr_fp_state fp = instr_fp_hold();
    instr_caller_tid(); /* for the direct path, next time */
    check_now_and_then(set);
    int error = !with_plugins && is_out_of_reach(set) ? INSTR_ESTATE
                                                      : instr_set_tally(set, tallies, with_plugins);
    unsigned stopped = instr_set_has_yielded(set) ? INSTR_EVENT_HARDWARE : 0;
    for (int i = 0; i < set->event_count; i++)
        values[i] = error || set->events[i]->resolved.flags & stopped
                        ? INSTR_NOT_MEASURED
                        : instr_set_event_reading(set->events[i], tallies[i]).value;
    instr_fp_restore(fp);
    errno = saved_errno;
    return error;
}

__attribute__((always_inline)) static inline int read_values(instr_set *set, int64_t *values,
                                                             bool with_plugins)
{
    if (!set || !values)
        return INSTR_EINVAL;
    if (__atomic_load_n(&set->direct_tid, __ATOMIC_ACQUIRE) != instr_caller_known_tid)
        return read_from_kernel(set, values, with_plugins);
    const struct instr_member *members = set->groups->members;
    for (int i = 0, count = set->event_count; i < count; i++) {
        /* The zero first, so that a reset in between cannot make the value negative. */
        int64_t zero = LOAD(set->events[i]->zero.raw), total;
        if (!instr_direct_read(members[i].ring.control, &total))
            return read_from_kernel(set, values, with_plugins);
        values[i] = total - zero;
    }
    return 0;
}

int instr_set_read(instr_set *set, int64_t *values)
{
    return read_values(set, values, true);
}

int instr_set_read_perf(instr_set *set, int64_t *values)
{
    return read_values(set, values, false);
}

int instr_set_read_details(instr_set *set, instr_reading *readings)
{
    if (!set || !readings)
        return instr_fail(INSTR_EINVAL, "instr_set_read_details needs a set and room for readings");
    struct instr_tally tallies[INSTR_SET_MAX_EVENTS];
    const struct instr_tally nothing = {.raw = INSTR_NOT_MEASURED};
    int saved_errno = errno;
    int error = instr_set_tally_checked(set, tallies);
    for (int i = 0; i < set->event_count; i++)
        readings[i] = instr_set_event_reading(set->events[i], error ? nothing : tallies[i]);
    return instr_keep_errno(error, saved_errno);
}
