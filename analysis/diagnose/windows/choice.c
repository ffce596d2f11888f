/* Chooses a typical wait of a finding, its chain, and the threads and calls to show with them. */
#include "diagnose/windows/private.h"
#include "schema/waits.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* A late partner ran a finding's function if that has this much of what it did in excess. */
static const double NOTABLE_SHARE = 0.25;

/* So many waits are tried for the function, from the typical one outward. */
enum { MOST_TRIES = 64 };

static enum loss_kind kind_of(const struct finding *finding)
{
    int kind = 0;
    while (kind < LOSS_KIND_COUNT && strcmp(finding->kind, loss_kind_names[kind]) != 0)
        kind++;
    return (enum loss_kind)kind;
}

bool finding_is_of_waiting(const struct finding *finding)
{
    return kind_of(finding) <= LOSS_UNEXPLAINED && cell_is_known(finding->cost_ns) &&
           strcmp(finding->variant, "team") != 0;
}

/* What the late partner had most of in excess. */
static enum part delay_main_part(const struct delay *delay)
{
    enum part most = PART_WORK;
    for (int part = 0; part < PART_COUNT; part++)
        most = delay->shares[part] > delay->shares[most] ? (enum part)part : most;
    return most;
}

/* `delay` is one of the call's, or NULL. */
static struct window_step step_of(const struct timeline *timeline, int32_t call,
                                  const struct delay *delay)
{
    static const char *const causes[PART_COUNT] = {[PART_WORK] = "work",
                                                   [PART_PREEMPTED] = "preempted",
                                                   [PART_SUSPENDED] = "suspended",
                                                   [PART_WAITING] = "waiting",
                                                   [PART_TRANSFER] = "transfer"};
    if (!delay)
        return (struct window_step){call, .until = timeline->calls[call].release};
    return (struct window_step){call,        delay,        delay->until,
                                delay->late, delay->since, causes[delay_main_part(delay)]};
}

/* ---- The root ---- */

struct candidate {
    struct window_step step;
    double wait;
};

struct candidates {
    struct candidate *all;
    size_t count;
    int fit; /* that they all have; one with a better fit replaces them */
};

static void offer(struct candidates *self, const struct windows *windows,
                  const struct finding *finding, struct window_step step)
{
    const struct timeline *timeline = &windows->account.timeline;
    const struct call *call = &timeline->calls[step.call];
    const int64_t *site = keyset_key(&timeline->sites, (size_t)call->site);
    bool is_at_site = finding->site.mpi_function && site[1] == finding->site.address &&
                      strcmp(string_text(site[0]), finding->site.mpi_function) == 0;
    int fit = 2 * is_at_site + (step.until >= call->release);
    if (fit < self->fit)
        return;
    if (fit > self->fit) {
        free(self->all);
        *self = (struct candidates){.fit = fit};
    }
    *APPEND(self->all, self->count) = (struct candidate){step, step.until - call->start};
}

static int by_wait(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->wait != b->wait ? (a->wait > b->wait) - (a->wait < b->wait)
                              : a->step.call - b->step.call;
}

/* The waits that the finding's ranks began in the finding's way, shortest first. */
static struct candidates find_candidates(const struct windows *self, const struct finding *finding)
{
    const struct account *account = &self->account;
    const struct timeline *timeline = &account->timeline;
    enum loss_kind kind = kind_of(finding);
    enum part part = kind == LOSS_PLACEMENT   ? PART_PREEMPTED
                     : kind == LOSS_SUSPENDED ? PART_SUSPENDED
                                              : PART_WORK;
    struct candidates found = {0};
    for (size_t i = 0; kind == LOSS_UNEXPLAINED && i < timeline->call_count; i++)
        if (account->stratum_of[i] != NONE && self->last_delays[i] == NONE &&
            timeline->calls[i].release > timeline->calls[i].start)
            offer(&found, self, finding, step_of(timeline, (int32_t)i, NULL));
    for (size_t i = 0; kind != LOSS_UNEXPLAINED && i < account->delay_count; i++) {
        const struct delay *delay = &account->delays[i];
        if (delay_main_part(delay) == part &&
            rank_list_has(&finding->ranks, rank_of_call(timeline, delay->late)))
            offer(&found, self, finding, step_of(timeline, delay->call, delay));
    }
    if (found.count)
        qsort(found.all, found.count, sizeof *found.all, by_wait);
    return found;
}

static bool ran_function(struct windows *self, const struct delay *delay, const char *named)
{
    const struct profile_code *code = self->job.code;
    size_t count;
    struct work *work = windows_late_work(self, delay, named, &count);
    bool ran = false;
    for (size_t i = 0; i < count; i++)
        ran |= work[i].time >= NOTABLE_SHARE * delay->excess_work &&
               strcmp(code->functions[code->nodes[work[i].node].function].name, named) == 0;
    free(work);
    return ran;
}

/* Half of the waiting is in shorter waits than the typical one. The longest would flatter the
 * finding, and the commonest may be noise. */
static struct window_step typical_of(struct windows *self, const struct candidates *found,
                                     const char *named)
{
    double rest = 0;
    for (size_t i = 0; i < found->count; i++)
        rest += found->all[i].wait / 2;
    size_t middle = 0;
    while (middle + 1 < found->count && (rest -= found->all[middle].wait) > 0)
        middle++;
    size_t stride = found->count / (MOST_TRIES / 2) + 1;
    for (size_t try = 0; named && try < MOST_TRIES; try++) {
        size_t distance = (try + 1) / 2 * stride;
        size_t at = try % 2 ? middle + distance : middle - distance;
        if (at < found->count && found->all[at].step.delay &&
            ran_function(self, found->all[at].step.delay, named))
            return found->all[at].step;
    }
    return found->all[middle].step;
}

/* ---- The chain ---- */

/* The call in which the late partner was itself held up, if that is mainly why it was late. */
static int32_t upstream_call(const struct timeline *timeline, const struct delay *delay)
{
    double parts[PART_COUNT], most = 0;
    int32_t found = NONE;
    if (delay_main_part(delay) != PART_WAITING)
        return NONE;
    EACH_CALL_SINCE(index, timeline, delay->late, delay->since)
    {
        account_parts_of(timeline, index, delay->since, delay->until, parts);
        found = parts[PART_WAITING] > most ? index : found;
        most = fmax(most, parts[PART_WAITING]);
    }
    return found;
}

static bool is_in_chain(const struct timeline *timeline, const struct window_step *steps,
                        size_t count, int32_t call)
{
    int32_t thread = timeline->calls[call].thread;
    bool found = steps->delay && timeline->calls[steps->delay->late].thread == thread;
    for (size_t i = 0; i < count; i++)
        found |= timeline->calls[steps[i].call].thread == thread;
    return found;
}

/* Goes downstream from the root, each time to the longest wait that the last one caused. */
static void follow_chain(const struct windows *self, struct window_step root, struct window *window)
{
    const struct account *account = &self->account;
    const struct timeline *timeline = &account->timeline;
    struct window_step steps[WINDOW_MOST_STEPS] = {root};
    size_t count = 1;
    for (; count < WINDOW_MOST_STEPS; count++) {
        const struct call *held = &timeline->calls[steps[count - 1].call];
        const struct delay *best = NULL;
        for (size_t i = 0; i < account->delay_count; i++) {
            const struct delay *delay = &account->delays[i];
            if (timeline->calls[delay->late].thread == held->thread &&
                (!best || delay->amount > best->amount) &&
                upstream_call(timeline, delay) == steps[count - 1].call &&
                !is_in_chain(timeline, steps, count, delay->call))
                best = delay;
        }
        if (!best)
            break;
        steps[count] = step_of(timeline, best->call, best);
    }
    window->chain_start = root.delay ? root.delay->since : INFINITY;
    window->chain_end = -INFINITY;
    while (count--) {
        const struct call *call = &timeline->calls[steps[count].call];
        window->steps[window->step_count++] = steps[count];
        window->chain_start = fmin(window->chain_start, call->start);
        window->chain_end = fmax(window->chain_end, call->end);
    }
}

/* ---- The threads ---- */

/* Where its calls are too many, those after the chain go first, and then the earliest. */
static void add_thread(const struct timeline *timeline, struct window *window, int32_t index,
                       bool in_chain)
{
    for (size_t i = 0; i < window->thread_count; i++)
        if (window->threads[i].thread == index)
            return;
    const struct thread *thread = &timeline->threads[index];
    int32_t base = thread->first_call, last = base + thread->call_count;
    int32_t first = timeline_call_after(timeline, thread, window->start);
    int32_t end = timeline_call_after(timeline, thread, window->end);
    int32_t needed = timeline_call_after(timeline, thread, window->chain_end);
    first -= first > base && timeline->calls[first - 1].end > window->start;
    end += end < last && segment_start(timeline, end) < window->end;
    if (end - first > WINDOW_MOST_CALLS) {
        end = needed > first + WINDOW_MOST_CALLS ? needed : first + WINDOW_MOST_CALLS;
        first = end - WINDOW_MOST_CALLS;
    }
    if (first < end && window->thread_count < WINDOW_MOST_THREADS)
        window->threads[window->thread_count++] =
            (struct window_thread){index, first, end, in_chain};
}

static int by_thread(const void *left, const void *right)
{
    return ((const struct window_thread *)left)->thread -
           ((const struct window_thread *)right)->thread;
}

/* Those of the chain, then the partners of its calls, and then the root's and the last waiting
 * rank's neighbours. */
static void choose_threads(const struct timeline *timeline, struct window *window)
{
    const struct window_step *end = window->steps + window->step_count;
    int32_t centres[] = {timeline->calls[end[-1].delay ? end[-1].delay->late : end[-1].call].thread,
                         timeline->calls[window->steps->call].thread};
    add_thread(timeline, window, centres[0], true);
    for (const struct window_step *step = window->steps; step < end; step++)
        add_thread(timeline, window, timeline->calls[step->call].thread, true);
    for (const struct window_step *step = window->steps; step < end; step++) {
        const struct call *call = &timeline->calls[step->call];
        const struct arrival *arrivals = timeline->arrivals + call->first_arrival;
        for (int i = call->arrival_count; i--;)
            add_thread(timeline, window, timeline->calls[arrivals[i].call].thread, false);
    }
    int32_t count = (int32_t)timeline->thread_count;
    for (int32_t distance = 1; distance < count && window->thread_count < WINDOW_MOST_THREADS;
         distance++)
        for (int i = 0; i < 4; i++) {
            int32_t near = centres[i / 2] + (i % 2 ? -distance : distance);
            if (near >= 0 && near < count)
                add_thread(timeline, window, near, false);
        }
    qsort(window->threads, window->thread_count, sizeof *window->threads, by_thread);
}

bool windows_choose(struct windows *self, const struct finding *finding, struct window *window)
{
    /* Windows that were made from the single instances of instr 1.0 have no real times. */
    if (profile_schema(self->job.profile, WAITS_SEGMENT_SAMPLES))
        return false;
    struct candidates found = find_candidates(self, finding);
    if (!found.count)
        return false;
    *window = (struct window){finding->function};
    follow_chain(self, typical_of(self, &found, finding->function), window);
    free(found.all);
    double length = window->chain_end - window->chain_start;
    window->start = window->chain_start - length;
    window->end = window->chain_end + length;
    choose_threads(&self->account.timeline, window);
    return true;
}
