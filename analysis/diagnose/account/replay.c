/* Replays the windows with some time taken out. A call then ends earlier by as much as it began
 * earlier, and as far as what it needs came earlier too. */
#include "diagnose/account/replay.h"

#include "diagnose/account/own.h"
#include "store/memory.h"

#include <stdlib.h>

struct replay {
    const struct timeline *timeline;
    double *cut_before, *cut_inside; /* by call */
    double *gain;                    /* at its end; NAN until it is replayed */
    struct progress {
        int32_t members; /* that have been looked at */
        double latest;   /* of their new times */
    } * collectives;
    double *thread_gain; /* so far */
    double common_gain;  /* of the latest call that had partners */
};

static int compare_ends(const void *left, const void *right, void *calls)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    double x = ((const struct call *)calls)[a].end, y = ((const struct call *)calls)[b].end;
    return x != y ? (x > y) - (x < y) : a - b;
}

static double gain_at_start(const struct replay *self, int32_t index)
{
    const struct call *call = &self->timeline->calls[index];
    /* A thread has no part in the windows that it missed, and must not undo their gain. */
    return call->window == index ? fmax(self->thread_gain[call->thread], self->common_gain)
                                 : self->gain[index - 1] + self->cut_before[index];
}

/* NAN if its thread has not been replayed so far, which inexact clocks can cause. */
static double new_time(const struct replay *self, const struct arrival *arrival)
{
    return arrival->time - gain_at_start(self, arrival->call);
}

static void replay_call(struct replay *self, int32_t index)
{
    const struct timeline *timeline = self->timeline;
    const struct call *call = &timeline->calls[index];
    double release = (call->is_matched ? call->start : call->release) - gain_at_start(self, index);
    for (int32_t i = 0; call->is_matched && i < call->arrival_count; i++)
        release = fmax(release, new_time(self, &timeline->arrivals[call->first_arrival + i]));
    if (call->is_matched && call->collective != NONE) {
        const struct collective *collective = &timeline->collectives[call->collective];
        const struct arrival *members = timeline->members + collective->first;
        struct progress *progress = &self->collectives[call->collective];
        for (; progress->members < collective->posted &&
               members[progress->members].time <= call->release;
             progress->members++)
            progress->latest = fmax(progress->members ? progress->latest : -INFINITY,
                                    new_time(self, &members[progress->members]));
        release = progress->members ? fmax(release, progress->latest) : release;
    }
    self->gain[index] = call->release - release + self->cut_inside[index];
    self->thread_gain[call->thread] = self->gain[index];
    if (call->is_matched && (call->arrival_count || call->collective != NONE))
        self->common_gain = self->gain[index];
}

/* Returns the mean of what the ranks gain. */
static double run_replay(struct replay *self)
{
    const struct timeline *timeline = self->timeline;
    int32_t *order = memory_array(timeline->call_count, sizeof *order);
    self->gain = memory_array(timeline->call_count, sizeof *self->gain);
    self->thread_gain = memory_array(timeline->thread_count, sizeof *self->thread_gain);
    self->collectives = memory_array(timeline->collective_count, sizeof *self->collectives);
    for (size_t i = 0; i < timeline->call_count; i++) {
        order[i] = (int32_t)i;
        self->gain[i] = NAN;
    }
    qsort_r(order, timeline->call_count, sizeof *order, compare_ends, timeline->calls);
    for (size_t i = 0; i < timeline->call_count; i++)
        replay_call(self, order[i]);
    double sum = 0, count = 0;
    for (const struct thread *thread = timeline->threads;
         thread && thread < timeline->threads + timeline->thread_count; thread++)
        if (thread->call_count && thread->index == timeline->job->rank[thread->rank].thread) {
            sum += self->thread_gain[thread - timeline->threads];
            count++;
        }
    free(order);
    free(self->gain);
    free(self->thread_gain);
    free(self->collectives);
    return ratio_of(sum, count);
}

static bool has_common_collectives(const struct timeline *timeline)
{
    size_t count = 0;
    for (const struct operation *each = timeline->operations;
         each && each < timeline->operations + timeline->operation_count; each++)
        count +=
            each->operation == INSTR_OP_ALL_TO_ALL && each->members == timeline->job->run->ranks;
    /* A few, at the start and the end, do not hold the ranks together. */
    return count > 8 * (size_t)timeline->job->run->ranks;
}

static double saving_of_evening_out(const struct account *account, struct replay *replay,
                                    const bool *is_chosen, struct cost cost)
{
    const struct job *job = account->job;
    const struct timeline *timeline = replay->timeline;
    struct load {
        double cut, covered;
    } *loads = memory_array((size_t)job->run->ranks, sizeof *loads);
    double cut = 0;
    for (int32_t i = 0; i < (int32_t)timeline->call_count; i++) {
        const struct removal *removal = &account->removals[i];
        const struct source *source =
            removal->work ? groups_at(&account->sources, (size_t)removal->source) : NULL;
        for (int part = 0; source && part <= MOST_BLAMED; part++)
            if (source->shares[part] > 0 && is_chosen[source->entries[part]])
                replay->cut_before[i] += removal->work * source->shares[part];
        cut += replay->cut_before[i];
        loads[rank_of_call(timeline, i)].cut += replay->cut_before[i];
        loads[rank_of_call(timeline, i)].covered +=
            timeline->calls[i].end - segment_start(timeline, i);
    }
    double saving = (run_replay(replay) - cut / job->measured_ranks) * cost.whole / cost.in_windows;

    /* No rank ends sooner than its work allows. And the far end of a pipeline gains only later than
     * a window lasts, but then as the greatest load falls. */
    double busiest = 0, busiest_after = 0, busiest_of_rest = 0, each = 0;
    for (int rank = 0; rank < job->run->ranks; rank++) {
        const struct rank_times *times = &job->rank[rank];
        double removed =
            fmin(clamp_share(ratio_of(loads[rank].cut, loads[rank].covered)) * times->time,
                 times->useful);
        each += removed / job->measured_ranks;
        busiest = fmax(busiest, times->useful);
        busiest_after = fmax(busiest_after, times->useful - removed);
        busiest_of_rest = loads[rank].cut > cut / job->measured_ranks / 4
                              ? busiest_of_rest
                              : fmax(busiest_of_rest, times->useful);
    }
    free(loads);
    if (!has_common_collectives(timeline))
        saving = fmax(saving, busiest - busiest_after - each);
    return fmin(saving, job->run_time - busiest_of_rest -
                            fmin(each, cut / job->measured_ranks * cost.whole / cost.in_windows));
}

/* For a cause that is spread over the run: time in some calls, off the CPU, or among threads. */
static double saving_of_removal(const struct account *account, struct replay *replay,
                                const bool *is_chosen, double cost)
{
    const struct timeline *timeline = replay->timeline;
    bool *is_site = memory_array(timeline->sites.count, sizeof *is_site), is_preemption = false;
    double *shares = memory_array((size_t)account->job->run->ranks, sizeof *shares);
    for (size_t i = 0; i < groups_count(&account->entries); i++) {
        const union loss_key *key = account_key(account, i);
        is_preemption |= is_chosen[i] && key->kind == LOSS_PLACEMENT;
        if (is_chosen[i] && key->site != NONE)
            is_site[key->site] = true;
        if (is_chosen[i] && is_among_threads(key->kind))
            shares[key->rank] += ((struct cost *)groups_at(&account->entries, i))->whole /
                                 account->job->rank[key->rank].useful;
    }
    double cut = 0;
    for (int32_t i = 0; i < (int32_t)timeline->call_count; i++) {
        const struct call *call = &timeline->calls[i];
        replay->cut_before[i] = is_preemption ? call->preempted
                                              : shares[rank_of_call(timeline, i)] *
                                                    (call->start - segment_start(timeline, i));
        replay->cut_inside[i] = is_preemption         ? call->stalled
                                : is_site[call->site] ? call->end - call->release - call->stalled
                                                      : 0;
        cut += replay->cut_before[i] + replay->cut_inside[i];
    }
    free(is_site);
    free(shares);
    return cut > 0 ? run_replay(replay) * cost / cut : NAN;
}

/* For time that ranks lose by themselves. The waiting for it goes too, but no rank ends sooner than
 * its other work allows. */
static double saving_of_own(const struct account *account, const bool *is_chosen, double cost)
{
    const struct job *job = account->job;
    double *removed = memory_array((size_t)job->run->ranks, sizeof *removed);
    bool *is_function = memory_array(job->code->function_count, sizeof *is_function);
    /* Backwards, as the entries of waiting were made first. */
    double own = cost, busiest = 0;
    for (size_t i = groups_count(&account->entries); i--;) {
        const union loss_key *key = account_key(account, i);
        double whole = ((struct cost *)groups_at(&account->entries, i))->whole;
        if (is_chosen[i])
            removed[key->rank] += whole;
        if (key->function == NONE)
            continue;
        is_function[key->function] |= is_chosen[i];
        cost += is_lateness(key->kind) && is_function[key->function] ? whole : 0;
    }
    for (int rank = 0; rank < job->run->ranks; rank++)
        busiest = fmax(busiest, job->rank[rank].useful - removed[rank]);
    free(removed);
    free(is_function);
    return fmin(fmin(cost / job->measured_ranks, own), job->run_time - busiest);
}

double replay_saving(const struct account *account, const bool *is_chosen)
{
    struct cost cost = {0};
    int64_t kind = NONE;
    bool is_own = false;
    for (size_t i = 0; i < groups_count(&account->entries); i++)
        if (is_chosen[i]) {
            cost.whole += ((struct cost *)groups_at(&account->entries, i))->whole;
            cost.in_windows += ((struct cost *)groups_at(&account->entries, i))->in_windows;
            kind = account_key(account, i)->kind;
            is_own = is_own_loss(account_key(account, i));
        }
    if (is_own)
        return fmax(saving_of_own(account, is_chosen, cost.whole), 0);
    if (kind == NONE || kind == LOSS_UNEXPLAINED || kind == LOSS_UNMEASURED ||
        kind >= LOSS_DEADLOCK)
        return NAN;
    size_t calls = account->timeline.call_count;
    struct replay replay = {&account->timeline, memory_array(calls, sizeof(double)),
                            memory_array(calls, sizeof(double))};
    bool is_work = is_lateness(kind) || kind == LOSS_SLOW_HOST;
    bool has_rows =
        kind != LOSS_SUSPENDED && kind != LOSS_OVERHEAD && kind != LOSS_POLLING && kind != LOSS_IO;
    double saving =
        is_work && cost.in_windows > 0 ? saving_of_evening_out(account, &replay, is_chosen, cost)
        : !is_work && has_rows         ? saving_of_removal(account, &replay, is_chosen, cost.whole)
                                       : NAN;
    free(replay.cut_before);
    free(replay.cut_inside);
    /* No rank can gain more than its share, which also stands in where the windows say nothing. */
    return fmax(fmin(saving, cost.whole / account->job->measured_ranks), 0);
}
