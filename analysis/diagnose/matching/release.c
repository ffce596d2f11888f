/* Finds until when each call waited: the last moment, before it ended, at which another rank did
 * something that it needed. */
#include "diagnose/matching/timeline.h"
#include "schema/mpi.h"
#include "store/memory.h"

#include <stdlib.h>

/* By how much two ranks' clocks may differ: this, and a part of the call's length. */
static const double TOLERANCE_NS = 20e3, TOLERANCE_SHARE = 0.05;

/* No network is slower than this, so a call that goes on for longer waits for something more. */
static const double LATENCY_NS = 10e3, NS_PER_BYTE = 2;

/* Something that a call need not have waited for did hold it up if it explains this much. */
static const double PROMPT_SHARE = 0.8;

static const double ENOUGH_MEMBERS = 0.9;

enum { LOOK_AROUND = 16 };

struct unlocks {
    struct arrival *arrivals;
    size_t count;
    bool has_exclusive;
};

struct finder {
    struct timeline *timeline;
    struct groups neighbors; /* struct rank_list, by rank and communicator */
    struct groups unlocks;   /* by window and target */
    struct groups threads;   /* the one that stands for each rank */

    /* The call in hand. */
    int32_t index;
    struct call *call;
    double bytes;
    bool lacks_partner, lacks_members;
    struct arrival blocker; /* the best of those that it need not have waited for */
};

static double latest_end(const struct call *call)
{
    return call->end + TOLERANCE_NS + TOLERANCE_SHARE * (call->end - call->start);
}

static void add_arrival(struct finder *self, struct arrival arrival)
{
    struct call *call = self->call;
    if (arrival.call == self->index || arrival.time > latest_end(call) ||
        call->arrival_count == UINT16_MAX)
        return;
    arrival.time = fmin(arrival.time, call->end);
    *APPEND(self->timeline->arrivals, self->timeline->arrival_count) = arrival;
    call->arrival_count++;
    call->release = fmax(call->release, arrival.time);
}

static void offer_blocker(struct finder *self, struct arrival arrival)
{
    if (self->timeline->calls[arrival.call].thread != self->call->thread &&
        arrival.time <= self->call->end && arrival.time > self->blocker.time)
        self->blocker = arrival;
}

static void offer_latest(struct finder *self, const struct arrival *arrivals, size_t count)
{
    count = arrivals_until(arrivals, count, self->call->end);
    for (size_t i = count; i && i + 2 > count; i--)
        offer_blocker(self, arrivals[i - 1]);
}

/* MPI may move data only while the partner is inside some call. This offers the end of the
 * partner's longest spell outside MPI shortly before the call in hand ended, if that covers most of
 * the call. */
static void offer_progress(struct finder *self, int32_t thread, enum lateness kind)
{
    const struct timeline *timeline = self->timeline;
    int32_t first = timeline->threads[thread].first_call;
    int32_t after = timeline_call_after(timeline, &timeline->threads[thread], self->call->end);
    for (int32_t i = after - 1; i >= first && i >= after - LOOK_AROUND; i--) {
        double outside =
            timeline->calls[i].start - fmax(segment_start(timeline, i), self->call->release);
        if (outside > (self->call->end - self->call->release) / 2)
            offer_blocker(self, (struct arrival){timeline->calls[i].start, i, kind});
    }
}

static void await_sender(struct finder *self, const struct operation *operation)
{
    const struct timeline *timeline = self->timeline;
    int32_t sender = timeline->operations[operation->partner].call;
    const struct call *sent = &timeline->calls[sender];
    /* MPI_Win_start need not wait for its notices. */
    bool is_opening = operation->tag == INSTR_MPI_OPENING_TAG;
    if (sent->start > latest_end(self->call) && !is_opening)
        self->lacks_partner = true;
    add_arrival(self,
                (struct arrival){sent->start, sender, is_opening ? LATE_RECEIVER : LATE_SENDER});
}

/* A send that ended before its receive was posted did not need it. */
static void await_receiver(struct finder *self, const struct operation *operation)
{
    const struct timeline *timeline = self->timeline;
    const struct operation *receive = &timeline->operations[operation->partner];
    const struct call *call = self->call;
    self->bytes += receive->size;
    if (receive->posted <= call->start || receive->posted > call->end)
        return;
    int32_t next = receive->call;
    while (next > timeline->calls[next].window && timeline->calls[next - 1].end > receive->posted)
        next--;
    /* Of a partner that posts both at once, it is the message that is late. */
    bool is_with_send = receive->posted - call->release < (call->release - call->start) / 10;
    add_arrival(
        self, (struct arrival){receive->posted, next, is_with_send ? LATE_SENDER : LATE_RECEIVER});
}

static void await_member(struct finder *self, const struct operation *operation, int rank)
{
    int32_t member = timeline_partner(self->timeline, operation, rank);
    if (member != NONE)
        add_arrival(self,
                    (struct arrival){self->timeline->calls[member].start, member, LATE_ARRIVAL});
    self->lacks_partner |= member == NONE;
}

static void await_all_members(struct finder *self, const struct operation *operation)
{
    const struct profile_run *run = self->timeline->job->run;
    const struct collective *collective = &self->timeline->collectives[operation->partner];
    const struct arrival *members = self->timeline->members + collective->first;
    struct call *call = self->call;
    double expected = (double)operation->members - (run->ranks - run->ranks_measured);
    self->lacks_members |= collective->posted < operation->members;
    self->lacks_partner |=
        collective->posted < fmax(ENOUGH_MEMBERS * expected, fmin(operation->members, 2));
    if (collective->posted && members->kind == LATE_END)
        call->end = fmax(call->end, members[collective->posted - 1].time);
    size_t count = arrivals_until(members, (size_t)collective->posted, latest_end(call));
    if (!count || (members[count - 1].time <= call->release && call->collective != NONE))
        return;
    call->collective = operation->partner;
    call->release = fmax(call->release, fmin(members[count - 1].time, call->end));
}

static void await_collective(struct finder *self, const struct operation *operation)
{
    const struct timeline *timeline = self->timeline;
    int rank = rank_of_call(timeline, self->index);
    const struct rank_list *neighbors =
        groups_find(&self->neighbors, (int64_t[]){rank, operation->comm});
    if (operation->operation == INSTR_OP_NEIGHBORS && neighbors) {
        for (size_t i = 0; i < neighbors->count; i++) {
            await_member(self, operation, neighbors->ranks[i]);
            int32_t member = timeline_partner(timeline, operation, neighbors->ranks[i]);
            if (member != NONE && !(operation->flags & INSTR_RECORD_POSTS))
                offer_progress(self, timeline->calls[member].thread, LATE_ARRIVAL);
        }
        return;
    }
    bool is_root = operation->peer == rank;
    if (operation->operation == INSTR_OP_ONE_TO_ALL)
        await_member(self, operation, operation->peer);
    else if (operation->operation != INSTR_OP_ALL_TO_ONE || is_root)
        await_all_members(self, operation);
    /* Data may pass through other members, and only while they are in MPI. */
    const struct collective *collective = &timeline->collectives[operation->partner];
    const struct arrival *members = timeline->members + collective->first;
    offer_latest(self, members, (size_t)collective->posted);
    offer_latest(self, members + collective->posted, (size_t)collective->completed);
}

static void await_target(struct finder *self, int64_t window, int target)
{
    const int32_t *thread = groups_find(&self->threads, &(int64_t){target});
    if (thread)
        offer_progress(self, *thread, TARGET_BUSY);
    for (int all = 0; all < 2; all++) {
        const struct unlocks *own = groups_find(&self->unlocks, (int64_t[]){window, target});
        const struct unlocks *unlocks =
            all ? groups_find(&self->unlocks, (int64_t[]){window, INSTR_MPI_NO_PEER}) : own;
        if (own && own->has_exclusive && unlocks)
            offer_latest(self, unlocks->arrivals, unlocks->count);
    }
}

/* A call for all targets waits for those that were accessed just before. */
static void await_window(struct finder *self, const struct operation *operation)
{
    const struct timeline *timeline = self->timeline;
    if (operation->peer >= 0)
        await_target(self, operation->comm, operation->peer);
    for (int32_t i = self->index - 1;
         operation->peer < 0 && i >= self->call->window && i >= self->index - LOOK_AROUND; i--)
        EACH_OPERATION(earlier, timeline, &timeline->calls[i])
    if (earlier->operation == INSTR_OP_ACCESS && earlier->comm == operation->comm)
        await_target(self, operation->comm, earlier->peer);
}

/* Returns whether it tells anything of the call's waiting. */
static bool await_operation(struct finder *self, const struct operation *operation)
{
    if (!(operation->flags & INSTR_RECORD_COMPLETES))
        return false;
    self->bytes += operation->size;
    if (operation->operation >= INSTR_OP_ACCESS) {
        await_window(self, operation);
        return true;
    }
    if (operation->partner == NONE) {
        self->lacks_partner |=
            operation->operation != INSTR_OP_SEND && operation->operation != INSTR_OP_NONE;
        return false;
    }
    if (is_collective(operation))
        await_collective(self, operation);
    else if (operation->operation != INSTR_OP_SEND)
        await_sender(self, operation);
    return true;
}

static void find_release(struct finder *self, int32_t index)
{
    struct timeline *timeline = self->timeline;
    struct call *call = self->call = &timeline->calls[index];
    self->index = index;
    self->bytes = 0;
    self->lacks_partner = self->lacks_members = false;
    self->blocker = (struct arrival){-INFINITY};
    call->first_arrival = (int32_t)timeline->arrival_count;
    bool is_known = false;
    EACH_OPERATION(operation, timeline, call)
    is_known |= await_operation(self, operation);
    EACH_OPERATION(operation, timeline, call)
    if (operation->operation == INSTR_OP_SEND && operation->flags & INSTR_RECORD_COMPLETES &&
        operation->partner != NONE)
        await_receiver(self, operation);

    double rest = call->end - call->release, transfer = LATENCY_NS + NS_PER_BYTE * self->bytes;
    EACH_OPERATION(operation, timeline, call)
    if (rest > LATENCY_NS && operation->partner != NONE && !is_collective(operation) &&
        operation->flags & INSTR_RECORD_COMPLETES)
        offer_progress(self, timeline->calls[timeline->operations[operation->partner].call].thread,
                       operation->operation == INSTR_OP_SEND ? LATE_RECEIVER : LATE_SENDER);
    double explained = self->blocker.time - call->release;
    if (explained > transfer && explained >= PROMPT_SHARE * (rest - transfer) &&
        explained > call->stalled) {
        call->collective = NONE;
        add_arrival(self, self->blocker);
        rest = call->end - call->release;
    }
    arrivals_sort(timeline->arrivals + call->first_arrival, call->arrival_count);
    /* A member that is not in the windows may be the one that it waited for. */
    bool is_doubtful = self->lacks_members && rest > fmax(transfer, (call->end - call->start) / 2);
    call->is_matched = is_known && !self->lacks_partner && !is_doubtful && call->window != index;
    call->stalled = (float)fmin(call->stalled, rest);
}

/* For how long after a call's release the other end of its message was preempted inside MPI, in
 * any call from the message's posting to its completion. */
static double stall_of_partner(const struct timeline *timeline, const struct operation *operation)
{
    const struct operation *other = &timeline->operations[operation->partner];
    const struct call *calls = timeline->calls, *call = &calls[operation->call];
    const struct thread *thread = &timeline->threads[calls[other->call].thread];
    if (calls[other->call].thread == call->thread)
        return 0;
    int32_t last = timeline_call_after(timeline, thread, call->end) - 1;
    last = last < other->completed_in ? last : other->completed_in;
    double sum = 0, since = fmin(fmax(call->release, other->posted), call->end);
    for (int32_t i = last;
         i >= thread->first_call && i > last - LOOK_AROUND && calls[i].end > since; i--)
        sum += fmin(calls[i].stalled, fmin(calls[i].end, call->end) - fmax(calls[i].start, since));
    return sum;
}

/* A partner that was preempted inside MPI held this call up too. Two ranks that share a CPU are
 * preempted in turn, so their times add up. */
static void share_stalls(struct timeline *timeline)
{
    float *stalled = memory_array(timeline->call_count, sizeof *stalled);
    for (size_t i = 0; i < timeline->operation_count; i++) {
        const struct operation *operation = &timeline->operations[i];
        if (is_collective(operation) && operation->partner != NONE) {
            float *most = &timeline->collectives[operation->partner].stalled;
            *most = fmaxf(*most, timeline->calls[operation->call].stalled);
        }
    }
    for (size_t i = 0; i < timeline->operation_count; i++) {
        const struct operation *operation = &timeline->operations[i];
        if (operation->partner == NONE)
            continue;
        double time = is_collective(operation) ? timeline->collectives[operation->partner].stalled
                                               : timeline->calls[operation->call].stalled +
                                                     stall_of_partner(timeline, operation);
        stalled[operation->call] = fmaxf(stalled[operation->call], (float)time);
    }
    for (size_t i = 0; i < timeline->call_count; i++) {
        struct call *call = &timeline->calls[i];
        call->stalled = (float)fmin(fmaxf(call->stalled, stalled[i]), call->end - call->release);
    }
    free(stalled);
}

static int read_neighbors(const struct table *rows, int rank, void *user)
{
    struct finder *self = user;
    EACH_ROW (row, rows) {
        int64_t key[] = {rank, row_cell(row, "comm")};
        if (*row_text(row, "neighbors") && !groups_find(&self->neighbors, key))
            *(struct rank_list *)groups_get(&self->neighbors, key) =
                rank_list_parse(row_text(row, "neighbors"), self->timeline->job->run->ranks);
    }
    return 0;
}

static void survey(struct finder *self)
{
    const struct timeline *timeline = self->timeline;
    bool has_neighbors = false;
    for (size_t i = 0; i < timeline->operation_count; i++) {
        const struct operation *operation = &timeline->operations[i];
        has_neighbors |= operation->operation == INSTR_OP_NEIGHBORS;
        if (operation->operation != INSTR_OP_LOCK && operation->operation != INSTR_OP_UNLOCK)
            continue;
        struct unlocks *unlocks =
            groups_get(&self->unlocks, (int64_t[]){operation->comm, operation->peer});
        unlocks->has_exclusive |= operation->operation == INSTR_OP_LOCK && operation->tag == 1;
        if (operation->operation == INSTR_OP_UNLOCK)
            *APPEND(unlocks->arrivals, unlocks->count) = (struct arrival){
                timeline->calls[operation->call].start, operation->call, LOCK_HELD};
    }
    for (size_t i = 0; i < groups_count(&self->unlocks); i++) {
        struct unlocks *unlocks = groups_at(&self->unlocks, i);
        arrivals_sort(unlocks->arrivals, unlocks->count);
    }
    for (size_t i = 0; i < timeline->thread_count; i++)
        if (timeline->threads[i].index == timeline->job->rank[timeline->threads[i].rank].thread)
            *(int32_t *)groups_get(&self->threads, &(int64_t){timeline->threads[i].rank}) =
                (int32_t)i;
    if (has_neighbors)
        profile_each_rank(timeline->job->profile, TABLE_MPI_COMMUNICATORS, read_neighbors, self);
}

void timeline_find_releases(struct timeline *timeline)
{
    struct finder self = {timeline, GROUPS_OF(struct rank_list, 2), GROUPS_OF(struct unlocks, 2),
                          GROUPS_OF(int32_t, 1)};
    survey(&self);
    for (size_t i = 0; i < timeline->call_count; i++)
        find_release(&self, (int32_t)i);
    share_stalls(timeline);
    for (size_t i = 0; i < groups_count(&self.neighbors); i++)
        rank_list_clear(groups_at(&self.neighbors, i));
    for (size_t i = 0; i < groups_count(&self.unlocks); i++)
        free(((struct unlocks *)groups_at(&self.unlocks, i))->arrivals);
    groups_clear(&self.neighbors);
    groups_clear(&self.unlocks);
    groups_clear(&self.threads);
}
