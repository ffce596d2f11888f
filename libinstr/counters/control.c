/* Start, stop, reset and accumulate. */
#include "base/error.h"
#include "counters/caller.h"
#include "counters/direct.h"
#include "counters/open.h"
#include "counters/overflow.h"
#include "counters/read.h"
#include "counters/yield.h"

#include <errno.h>

#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

/* Each event must be one hardware counter: with any other, the system call is made anyway. None may
 * interrupt: its mapping would keep it signalling after the program had closed the descriptors, and
 * handlers trust those. Nor may it belong to one kind of core: if the thread moved to the other in
 * the middle of a read, the register might not exist there, which is a fault. */
static bool suits_direct_reads(const instr_set *set)
{
    if (!INSTR_HAS_DIRECT_READS || set->group_count != 1 || set->groups->count != set->event_count)
        return false;
    for (int i = 0; i < set->event_count; i++) {
        const struct instr_member *member = &set->groups->members[i];
        if (!member->is_hardware || member->event != i || member->coefficient != 1 ||
            member->attr.sample_period || set->events[i]->scale != 1 || set->events[i]->core_kinds)
            return false;
    }
    return instr_overflow_targets_own_thread(set);
}

static void prepare_direct_reads(instr_set *set)
{
    if (!suits_direct_reads(set))
        return;
    struct instr_member *members = set->groups->members;
    for (int i = 0; i < set->event_count; i++)
        if (instr_ring_map_view(&members[i].ring, &members[i].perf, 0) != 0)
            return;
    instr_caller_tid();
    __atomic_store_n(&set->direct_tid, set->options.id, __ATOMIC_RELEASE);
}

static bool may_run(const instr_set *set, const struct instr_group *group)
{
    return !group->members->is_hardware || !instr_set_has_yielded(set);
}

static void enable_groups(const instr_set *set, bool enable)
{
    for (int g = 0; g < set->group_count; g++)
        if (!enable || may_run(set, &set->groups[g]))
            instr_group_enable(&set->groups[g], enable);
}

static void for_each_polled(instr_set *set, void (*act)(struct instr_polled *))
{
    for (int i = 0; i < set->event_count; i++)
        if (set->events[i]->polled.counter)
            act(&set->events[i]->polled);
}

/* Opened only now, as an exec must not start a set that the caller has not. */
static int open_for_exec(instr_set *set)
{
    set->opening_exec = true;
    int error = instr_set_reopen(set);
    set->opening_exec = false;
    if (error)
        return instr_set_restore(set, error);
    set->options.flags &= ~INSTR_SET_START_ON_EXEC;
    return 0;
}

static int start(instr_set *set)
{
    int error = instr_set_require_stopped(set);
    if (error)
        return error;
    bool at_exec = set->options.flags & INSTR_SET_START_ON_EXEC;
    error = at_exec ? open_for_exec(set) : instr_set_check(set);
    if (error)
        return error;
    if (!set->has_run)
        prepare_direct_reads(set);
    instr_yield_before_start(set);
    set->has_run = true;
    __atomic_store_n(&set->started, true, __ATOMIC_RELEASE);
    for_each_polled(set, instr_polled_start);
    instr_overflow_run_timers(set, true);
    for (int g = 0; g < set->group_count; g++)
        if ((!at_exec || !set->groups[g].members[0].attr.enable_on_exec) &&
            may_run(set, &set->groups[g]))
            instr_group_enable(&set->groups[g], true);
    instr_yield_after_start(set);
    return 0;
}

int instr_set_start(instr_set *set)
{
    int saved_errno = errno;
    return instr_keep_errno(start(set), saved_errno);
}

static int stop(instr_set *set)
{
    int error = instr_set_require_owner(set);
    if (error)
        return error;
    if (!set->started)
        return instr_fail(INSTR_ESTATE, "the set is stopped already");
    for (int g = 0; g < set->group_count; g++)
        if (instr_perf_is_intact(&set->groups[g].members[0].perf))
            instr_group_enable(&set->groups[g], false);
    for_each_polled(set, instr_polled_stop);
    STORE(set->started, false);
    instr_overflow_run_timers(set, false);
    return instr_set_check(set);
}

int instr_set_stop(instr_set *set)
{
    int saved_errno = errno;
    return instr_keep_errno(stop(set), saved_errno);
}

/* The kernel's own reset would leave the times, and what ended children counted. */
static void set_zero(struct instr_set_event *event, struct instr_tally tally)
{
    STORE(event->zero.raw, tally.raw == INSTR_NOT_MEASURED ? 0 : tally.raw);
    STORE(event->zero.enabled_ns, tally.enabled_ns);
    STORE(event->zero.running_ns, tally.running_ns);
    STORE(event->highest_estimate, 0);
}

static int reset(instr_set *set)
{
    struct instr_tally tallies[INSTR_SET_MAX_EVENTS];
    int error = instr_set_check(set);
    if (error)
        return error;
    /* The kernel restarts a period exactly only while its event is stopped. */
    bool pauses = set->started && instr_overflow_is_used(set);
    if (pauses)
        enable_groups(set, false);
    for_each_polled(set, instr_polled_recover);
    error = instr_set_tally_checked(set, tallies);
    for (int i = 0; i < set->event_count && !error; i++)
        set_zero(set->events[i], tallies[i]);
    if (!error)
        instr_overflow_restart(set);
    if (pauses && error != INSTR_ESTATE)
        enable_groups(set, true);
    return error;
}

int instr_set_reset(instr_set *set)
{
    int saved_errno = errno;
    return instr_keep_errno(reset(set), saved_errno);
}

int instr_set_accumulate(instr_set *set, int64_t *totals)
{
    if (!totals)
        return instr_fail(INSTR_EINVAL, "instr_set_accumulate needs totals to add to");
    struct instr_tally tallies[INSTR_SET_MAX_EVENTS];
    int saved_errno = errno;
    int error = instr_set_tally_checked(set, tallies);
    for (int i = 0; !error && i < set->event_count; i++) {
        int64_t value = instr_set_event_reading(set->events[i], tallies[i]).value;
        /* What was not measured yet stays in the set, for the next estimate to cover. */
        if (value == INSTR_NOT_MEASURED) {
            if (totals[i] == 0)
                totals[i] = INSTR_NOT_MEASURED;
            continue;
        }
        totals[i] = totals[i] == INSTR_NOT_MEASURED ? value : totals[i] + value;
        set_zero(set->events[i], tallies[i]);
    }
    return instr_keep_errno(error, saved_errno);
}
