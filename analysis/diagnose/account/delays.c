/* Delay analysis (Böhme and others, ACM TOPC 3(2), 2016): a wait is charged to what the late
 * partner did in excess of the waiting one, since the two last met. */
#include "diagnose/account/account.h"
#include "store/memory.h"
#include "util/random.h"

/* Among more late partners than this, a waiting member of a collective draws a few. */
enum { FEW_PARTNERS = 4, DRAWS = 2, LONGEST_LOOK_BACK = 512, TRACED_LOOK_BACK = 4096 };

/* A partner that was already behind by this much of the wait has not met the waiting rank. */
static const double BEHIND = 0.2;

static double overlap(double start, double end, double since, double until)
{
    return fmax(fmin(end, until) - fmax(start, since), 0);
}

void account_parts_of(const struct timeline *timeline, int32_t index, double since, double until,
                      double parts[PART_COUNT])
{
    const struct call *call = &timeline->calls[index];
    double before = segment_start(timeline, index);
    double segment = overlap(before, call->start, since, until),
           rest = overlap(call->release, call->end, since, until);
    double of_segment = segment ? segment / (call->start - before) : 0;
    double stalled = rest ? call->stalled * rest / (call->end - call->release) : 0;
    parts[PART_WORK] = fmax(segment - of_segment * (call->preempted + call->suspended), 0);
    parts[PART_PREEMPTED] = of_segment * call->preempted + stalled;
    parts[PART_SUSPENDED] = of_segment * call->suspended;
    parts[PART_WAITING] = overlap(call->start, call->release, since, until);
    parts[PART_TRANSFER] = fmax(rest - stalled, 0);
}

static void add_parts(const struct timeline *timeline, int32_t last, double since, double until,
                      double sign, double sums[PART_COUNT])
{
    double parts[PART_COUNT];
    EACH_CALL_SINCE(index, timeline, last, since)
    {
        account_parts_of(timeline, index, since, until, parts);
        for (int part = 0; part < PART_COUNT; part++)
            sums[part] += sign * parts[part];
    }
}

/* When the two threads were last together; NAN if the windows do not reach back so far. */
static double last_meeting(const struct timeline *timeline, int32_t index, struct arrival late)
{
    const struct call *calls = timeline->calls, *call = &calls[index];
    int32_t first = call->window, late_first = calls[late.call].window;
    double earliest = fmax(calls[first].start, calls[late_first].start);
    int rank = rank_of_call(timeline, late.call);
    double slack = BEHIND * (late.time - call->start);
    double met = NAN;
    int32_t limit = index - (timeline->is_traced ? TRACED_LOOK_BACK : LONGEST_LOOK_BACK);
    for (int32_t i = index - 1; i >= first && i > limit && !(calls[i].end <= met); i--)
        EACH_OPERATION(operation, timeline, &calls[i])
        {
            const struct operation *other = timeline_counterpart(timeline, operation, rank);
            for (int phase = 0; other && phase < 2; phase++) {
                int32_t partner = phase ? other->completed_in : other->call;
                if (partner >= late_first && partner < late.call &&
                    calls[partner].start <= calls[i].end + slack)
                    met = fmax(met, fmax(fmin(calls[i].end, calls[partner].end), earliest));
            }
        }
    /* The holder of a lock, or a busy target, need never meet the other. It delays by whatever it
     * does meanwhile. */
    if ((late.kind == LOCK_HELD || late.kind == TARGET_BUSY) &&
        !(call->start - met < late.time - call->start))
        return earliest <= call->start ? call->start : NAN;
    /* A trace always has the start, however often the two have met since. */
    if (timeline->is_traced && first <= limit)
        return met;
    bool began_together =
        calls[first].is_resume && calls[late_first].is_resume && earliest <= call->start + slack;
    return isnan(met) && began_together ? fmin(earliest, call->start) : met;
}

static void add_delay(struct account *self, int32_t index, struct arrival late, double amount)
{
    const struct timeline *timeline = &self->timeline;
    const struct call *call = &timeline->calls[index];
    late.time = fmin(late.time, call->release);
    struct delay delay = {last_meeting(timeline, index, late),
                          late.time,
                          index,
                          late.call,
                          (float)amount,
                          .kind = late.kind};
    if (isnan(delay.since))
        return;
    double excess[PART_COUNT] = {0}, sum = 0;
    add_parts(timeline, late.call, delay.since, late.time, 1, excess);
    add_parts(timeline, index, delay.since, call->start, -1, excess);
    for (int part = 0; part < PART_COUNT; part++)
        sum += fmax(excess[part], 0);
    if (!(sum > 0 && delay.amount > 0))
        return;
    for (int part = 0; part < PART_COUNT; part++)
        delay.shares[part] = (float)(fmax(excess[part], 0) / sum);
    delay.excess_work = (float)excess[PART_WORK];
    *APPEND(self->delays, self->delay_count) = delay;

    struct stratum *own = groups_at(&self->strata, (size_t)self->stratum_of[index]);
    const int64_t *key = groups_key(&self->strata, (size_t)self->stratum_of[index]);
    own->traced += delay.amount;
    ((struct stratum *)groups_find(&self->strata, (int64_t[]){NONE, NONE, key[2], key[3]}))
        ->traced += delay.amount;
}

static double random_share(uint64_t seed)
{
    return (double)(instr_random_from(seed + 1) >> 11) / 0x1p53;
}

/* Each moment of a wait is shared among the partners that have not come yet. */
static void share_wait(struct account *self, int32_t index)
{
    const struct timeline *timeline = &self->timeline;
    const struct call *call = &timeline->calls[index];
    const struct arrival *late = timeline->arrivals + call->first_arrival;
    size_t count = call->arrival_count;
    bool is_collective =
        call->collective != NONE && (!count || late[count - 1].time < call->release);
    if (is_collective) {
        const struct collective *collective = &timeline->collectives[call->collective];
        late = timeline->members + collective->first;
        count = arrivals_until(late, (size_t)collective->posted, call->release);
        /* Clocks may put the last a little after the end. */
        count +=
            count < (size_t)collective->posted && (!count || late[count - 1].time < call->release);
    }
    size_t first = arrivals_until(late, count, call->start);
    double wait = call->release - call->start;
    if (is_collective && count - first > FEW_PARTNERS && late->call != index) {
        for (uint64_t draw = 0; draw < DRAWS; draw++) {
            uint64_t seed = 2 * ((uint64_t)index * DRAWS + draw);
            size_t absent = arrivals_until(
                late, count - 1, call->start + wait * ((double)draw + random_share(seed)) / DRAWS);
            add_delay(self, index,
                      late[absent + (size_t)(random_share(seed + 1) * (double)(count - absent))],
                      wait / DRAWS);
        }
        return;
    }
    double amount = 0, reached = call->start;
    for (size_t i = first; i < count; i++) {
        amount += (fmin(late[i].time, call->release) - reached) / (double)(count - i);
        reached = fmin(late[i].time, call->release);
        add_delay(self, index, late[i], amount);
    }
}

void account_find_delays(struct account *self)
{
    for (size_t i = 0; i < self->timeline.call_count; i++)
        if (self->stratum_of[i] != NONE &&
            self->timeline.calls[i].release > self->timeline.calls[i].start)
            share_wait(self, (int32_t)i);
}
