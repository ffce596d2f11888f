#include "diagnose/matching.h"

#include <math.h>

struct matching {
    struct groups matches;
    size_t limit;
    int halvings;
};

static void add_part(struct match *match, const struct part *part, int rank)
{
    if (!match->members++)
        *match = (struct match){.members = 1,
                                .source = -1,
                                .shortest = INT64_MAX,
                                .least_work = INT64_MAX,
                                .most_work = -1};
    if (part->rarity > match->rarity)
        match->rarity = part->rarity;
    match->shortest = cell_merge(INSTR_MIN, match->shortest, part->duration);
    match->latest = cell_merge(INSTR_MAX, match->latest, part->before);
    match->least_work = cell_merge(INSTR_MIN, match->least_work, part->work);
    if (part->work > match->most_work) {
        match->most_work = part->work;
        match->busiest = rank;
    }
    if (part->class.role == ROLE_SOURCE) {
        match->source = rank;
        match->source_work = part->work;
    }
}

static int visit_parts(const struct table *rows, int rank, void *user)
{
    struct matching *matching = user;
    struct part part;
    for (struct reader reader = read_parts(rows); next_part(&reader, &part);) {
        uint64_t identity = (uint64_t)part.instance[0] * 1000003 + (uint64_t)part.instance[1];
        if (!matching->halvings || instr_level_of(identity) >= matching->halvings)
            add_part(groups_get(&matching->matches, part.instance), &part, rank);
    }
    return groups_count(&matching->matches) > matching->limit;
}

struct groups match_collectives(const struct study *study, size_t limit)
{
    struct matching matching = {GROUPS_OF(struct match, 2), limit, 0};
    while (profile_each_rank(study->profile, "waits/collectives", visit_parts, &matching) > 0) {
        groups_clear(&matching.matches);
        matching.halvings++;
    }
    return matching.matches;
}

const struct match *match_of(const struct study *study, const struct groups *matches,
                             const struct part *part)
{
    const struct match *match = groups_find(matches, part->instance);
    if (!match || match->members < 2 || match->members > part->class.members)
        return NULL;
    /* In a rooted one, a rank that left at once covered little time, and may not have kept it. */
    int unmeasured = study->run->ranks - study->run->ranks_measured;
    if (part->class.role == ROLE_ALL && match->members + unmeasured < part->class.members)
        return NULL;
    return match;
}

double match_wait(const struct match *match, const struct part *part)
{
    double beyond_shortest = (double)(part->duration - match->shortest);
    if (part->class.role == ROLE_ALL)
        return beyond_shortest;
    /* Here ranks have different amounts to do, so only the time until the last one came counts. */
    return fmin(beyond_shortest, (double)(match->latest - part->before));
}

bool match_blames_source(const struct match *match, const struct part *part)
{
    return match->source >= 0 && part->class.role != ROLE_SOURCE &&
           (double)(match->source_work - part->work) >= match_wait(match, part) / 2;
}
