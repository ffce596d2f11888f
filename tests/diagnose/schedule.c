#include "schedule.h"

#include "diagnose/groups.h"
#include "store/memory.h"

#include <stdlib.h>

#define LATENCY (3 * US)

static struct script *script;
static struct groups numbers; /* of the script in hand */

static void add(int kind, int peer, int size, int64_t amount)
{
    uint32_t *number =
        kind < STEP_COMPUTE
            ? groups_get(&numbers, (int64_t[]){kind <= REDUCE ? 0 : kind, peer, size})
            : &(uint32_t){0};
    *APPEND(script->steps, script->count) = (struct step){kind, peer, size, ++*number, amount};
}

void compute(enum activity activity, int64_t time)
{
    if (time)
        add(STEP_COMPUTE, (int)activity, 0, time);
}

void lose_cpu(int64_t time)
{
    if (time)
        add(STEP_PREEMPTED, 0, 0, time);
}

void stay_paused(int64_t time)
{
    add(STEP_PAUSED, 0, 0, time);
}

void collective(enum collective call, int first, int size, int64_t bytes)
{
    add((int)call, first, size, bytes);
}

void send_to(int peer, int64_t bytes)
{
    add(STEP_SEND, peer, 0, bytes);
}

void receive_from(const int *peers, int count)
{
    for (int i = 0; i < count; i++)
        add(STEP_ARRIVAL, peers[i], 0, 0);
    if (count)
        add(STEP_WAIT, 0, count, 0);
}

int64_t work_at_sample(int rank, int64_t number)
{
    uint64_t hash = (uint64_t)(number * 7919 + rank + 1) * 0x9e3779b97f4a7c15u;
    return number * SAMPLE_PERIOD +
           (int64_t)((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9u >> 20) % SAMPLE_PERIOD;
}

/* A message, or a collective. */
struct event {
    int arrived;
    bool has_root;
    int64_t latest, root, bytes;
};

/* When the step stops waiting; -1 if that is not known yet. */
static int64_t release_of(struct groups *events, int rank, struct step *step, int64_t now)
{
    if (step->kind == STEP_SEND) {
        *(struct event *)groups_get(events, (int64_t[]){rank, step->peer, step->number}) =
            (struct event){1, .latest = now, .bytes = step->amount};
    } else if (step->kind == STEP_WAIT) {
        for (struct step *arrival = step - step->size; arrival < step; arrival++) {
            const struct event *sent =
                groups_find(events, (int64_t[]){arrival->peer, rank, arrival->number});
            if (!sent)
                return -1;
            now = sent->latest > now ? sent->latest : now;
            step->amount = arrival->amount = sent->bytes;
        }
    } else if (step->kind <= REDUCE) {
        struct event *all =
            groups_get(events, (int64_t[]){-1 - step->peer, step->size, step->number});
        all->arrived += !step->end;
        all->latest = now > all->latest ? now : all->latest;
        all->root = rank == step->peer ? now : all->root;
        all->has_root |= rank == step->peer;
        step->end = -1;
        if (step->kind == BCAST)
            return !all->has_root ? -1 : all->root > now ? all->root : now;
        if (step->kind == BARRIER || rank == step->peer)
            return all->arrived < step->size ? -1 : all->latest;
    }
    return now;
}

static int64_t length_of(const struct scenario *scenario, struct script *own, int rank,
                         const struct step *step)
{
    if (step->kind < STEP_ARRIVAL)
        return step->kind == STEP_SEND || (step->kind == REDUCE && rank != step->peer)
                   ? US
                   : LATENCY + step->amount;
    if (step->kind != STEP_COMPUTE)
        return step->kind == STEP_ARRIVAL ? 0 : step->amount;
    int64_t length = step->amount, before = own->worked;
    own->worked += step->amount;
    for (int64_t number = before / SAMPLE_PERIOD;
         scenario->sample_cost && number * SAMPLE_PERIOD < own->worked; number++)
        length +=
            work_at_sample(rank, number) >= before && work_at_sample(rank, number) < own->worked
                ? scenario->sample_cost
                : 0;
    return length;
}

struct script *schedule_create(const struct scenario *scenario)
{
    struct script *scripts = memory_array((size_t)scenario->ranks, sizeof *scripts);
    numbers = GROUPS_OF(uint32_t, 3);
    for (int rank = 0; rank < scenario->ranks; rank++) {
        script = &scripts[rank];
        scenario->script(rank);
        groups_clear(&numbers);
    }
    struct groups events = GROUPS_OF(struct event, 3);
    for (int idle = 0, rank = 0; idle < 2 * scenario->ranks;
         rank = (rank + 1) % scenario->ranks, idle++)
        for (struct script *own = &scripts[rank]; own->done < own->count; own->done++, idle = 0) {
            struct step *step = &own->steps[own->done];
            int64_t release = release_of(&events, rank, step, own->now);
            if (release < 0)
                break;
            own->waited += release - own->now;
            step->start = own->now;
            own->now = step->end = release + length_of(scenario, own, rank, step);
        }
    groups_clear(&events);
    for (int rank = 0; rank < scenario->ranks; rank++)
        if (scripts[rank].done < scripts[rank].count)
            abort();
    return scripts;
}

void schedule_destroy(struct script *scripts, int ranks)
{
    for (int rank = 0; rank < ranks; rank++)
        free(scripts[rank].steps);
    free(scripts);
}
