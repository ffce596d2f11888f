#include "diagnose/blame.h"

#include "diagnose/matching.h"
#include "diagnose/short_steps.h"
#include "present/units.h"

#include <string.h>

/* Taking a sample can itself make a rank this late. */
static const double SAMPLE_DELAY_NS = 100e3;
/* Where waits are shorter, a step's own samples decide whether it passes SAMPLE_DELAY_NS. The steps
 * that pass then have samples on the late side only, whatever was running. */
static const double BRIEF_WAIT_NS = 400e3;
static const double SHORTEST_SUSPENSION_NS = 10e6;
/* A rank is late if its work is within this part of the range from the top. */
static const double LATE_BAND = 0.3;

struct rank_share {
    double caused, suffered;
};

/* Sums over a site's instances, each scaled up by its rarity. */
struct inquiry {
    const struct study *study;
    const struct transfer *transfer;
    const struct panel *panel;
    const int64_t *site;
    double wait;
    double excused;       /* waiting for ranks that were suspended, which is another finding's */
    double direct;        /* the waiting that the late ranks' extra work accounts for */
    double sampled_gap;   /* that extra work, where the samples of both sides are known */
    double log_wait;      /* the logarithm of each direct wait, times the wait */
    double transfer_time; /* the rest of each such call, times the wait */
    double late_weight, brief_weight; /* of the late samples compared, and those of brief waits */
    struct groups shares;             /* struct rank_share, by rank */
    struct groups excess;
};

/* The parts of one instance. */
struct meeting {
    const struct panel_part *parts;
    size_t count;
    const struct match *match; /* NULL for a message */
    double weight;
    const struct panel_part *only_late; /* if the others can have waited for no other */
};

static bool is_at_site(const struct inquiry *inquiry, const struct panel_part *entry)
{
    return memcmp(entry->part.class.key, inquiry->site, SITE_KEY_CELLS * sizeof(int64_t)) == 0;
}

static double wait_of(const struct inquiry *inquiry, const struct meeting *meeting,
                      const struct part *part)
{
    if (meeting->match)
        return match_wait(meeting->match, part);
    const struct class_cost *cost = groups_find(&inquiry->transfer->classes, part->class.key);
    return cost ? fmax((double)part->duration - cost->per_call, 0) : 0;
}

/* The rank with the most work, rather than the last to come, which may itself have been held up. */
static bool is_late(const struct meeting *meeting, const struct panel_part *entry)
{
    if (meeting->only_late)
        return entry == meeting->only_late;
    const struct match *match = meeting->match;
    return (double)(match->most_work - entry->part.work) <=
           LATE_BAND * (double)(match->most_work - match->least_work);
}

static void add_samples(struct inquiry *inquiry, const struct panel_part *entry, double factor)
{
    const struct panel_sample *samples = inquiry->panel->samples + entry->first_sample;
    for (size_t i = 0; i < entry->sample_count; i++)
        excess_add(&inquiry->excess, samples[i].stack, samples[i].weight, factor);
}

static struct rank_share *share_of(struct inquiry *inquiry, int rank)
{
    return groups_get(&inquiry->shares, &(int64_t){rank});
}

/* What the late ranks of an instance have in common. */
struct late_side {
    double count, work, sampled;
    double suspended; /* over the run, the most of any rank: it may have stood in its last call */
    bool has_samples; /* none were lost */
    bool interrupted; /* each took a sample */
    double caused, factor;
};

static void add_waiter(struct inquiry *inquiry, const struct meeting *meeting,
                       const struct panel_part *entry, struct late_side *late)
{
    double wait = wait_of(inquiry, meeting, &entry->part);
    double gap = late->work - (double)entry->part.work;
    double excused =
        fmin(wait - late->sampled, late->suspended - inquiry->study->rank[entry->rank].suspended);
    if (excused >= SHORTEST_SUSPENSION_NS) {
        inquiry->excused += meeting->weight * excused;
        return;
    }
    inquiry->wait += meeting->weight * wait;
    if (wait < LEAST_WAIT_NS || gap < wait / 2 || is_late(meeting, entry))
        return;
    if (late->interrupted && gap < SAMPLE_DELAY_NS)
        return;
    late->caused += meeting->weight * wait;
    inquiry->log_wait += meeting->weight * wait * log(wait);
    inquiry->transfer_time += meeting->weight * wait * ((double)entry->part.duration - wait);
    share_of(inquiry, entry->rank)->suffered += meeting->weight * wait;
    if (late->has_samples && entry->has_samples && gap >= SAMPLE_DELAY_NS) {
        double factor = meeting->weight * fmin(wait / gap, 1);
        add_samples(inquiry, entry, -factor);
        late->factor += factor;
        inquiry->sampled_gap += factor * gap;
        inquiry->late_weight += factor * late->sampled;
        inquiry->brief_weight += gap < BRIEF_WAIT_NS ? factor * late->sampled : 0;
    }
}

static void examine(struct inquiry *inquiry, const struct meeting *meeting)
{
    const struct panel_part *entry, *end = meeting->parts + meeting->count;
    struct late_side late = {.has_samples = true, .interrupted = true};
    for (entry = meeting->parts; entry < end; entry++)
        late.suspended = fmax(late.suspended, inquiry->study->rank[entry->rank].suspended);
    for (entry = meeting->parts; entry < end; entry++)
        if (is_late(meeting, entry)) {
            late.count++;
            late.work += (double)entry->part.work;
            late.has_samples &= entry->has_samples;
            late.sampled += fmax(cell_value(entry->part.sampled), 0);
            late.interrupted &= entry->part.sampled > 0;
        }
    if (late.count == 0)
        return;
    late.work /= late.count;
    late.sampled /= late.count;

    for (entry = meeting->parts; entry < end; entry++)
        if (is_at_site(inquiry, entry))
            add_waiter(inquiry, meeting, entry, &late);
    if (late.caused == 0)
        return;
    inquiry->direct += late.caused;
    for (entry = meeting->parts; entry < end; entry++)
        if (is_late(meeting, entry)) {
            share_of(inquiry, entry->rank)->caused += late.caused / late.count;
            add_samples(inquiry, entry, late.factor / late.count);
        }
}

static void examine_collective(struct inquiry *inquiry, struct meeting meeting)
{
    meeting.match = match_of(inquiry->study, &inquiry->transfer->matches, &meeting.parts->part);
    if (!meeting.match)
        return;
    meeting.weight = ldexp(1, meeting.match->rarity);
    const struct panel_part *source = NULL, *longest = meeting.parts;
    for (const struct panel_part *entry = longest; entry < meeting.parts + meeting.count; entry++) {
        if (entry->rank == meeting.match->source)
            source = entry;
        if (entry->part.duration > longest->part.duration)
            longest = entry;
    }
    if (match_blames_source(meeting.match, &longest->part))
        meeting.only_late = source;
    examine(inquiry, &meeting);
}

static void examine_message(struct inquiry *inquiry, struct meeting meeting)
{
    const struct panel_part *a = meeting.parts, *b = a + 1;
    if (meeting.count != 2 || a->rank == b->rank)
        return;
    meeting.weight = ldexp(1, a->part.rarity > b->part.rarity ? a->part.rarity : b->part.rarity);
    meeting.only_late = a->part.work > b->part.work ? a : b;
    examine(inquiry, &meeting);
}

static void examine_all(struct inquiry *inquiry)
{
    const struct panel *panel = inquiry->panel;
    for (size_t first = 0, count; first < panel->part_count; first += count) {
        count = panel_instance_size(panel, first);
        struct meeting meeting = {.parts = panel->parts + first, .count = count};
        if (role_is_collective(meeting.parts->part.class.role))
            examine_collective(inquiry, meeting);
        else
            examine_message(inquiry, meeting);
    }
}

/* Returns the most waiting that one rank caused. */
static double name_late_ranks(const struct inquiry *inquiry, struct blame *blame)
{
    const struct groups *shares = &inquiry->shares;
    double most = 0, suffered = 0;
    for (size_t i = 0; i < groups_count(shares); i++)
        most = fmax(most, ((struct rank_share *)groups_at(shares, i))->caused);
    for (size_t i = 0; i < groups_count(shares); i++) {
        const struct rank_share *share = groups_at(shares, i);
        if (most > 0 && share->caused >= most / 3) {
            rank_list_add(&blame->late, (int)*groups_key(shares, i));
            suffered += share->suffered;
        }
    }
    blame->rotates = suffered > inquiry->direct / 3;
    return most;
}

/* The panel holds only some ranks of a large run. Any other that is as busy as the late ones, where
 * those stand out, is late too. */
static void add_ranks_alike(const struct inquiry *inquiry, struct blame *blame)
{
    const struct study *study = inquiry->study;
    double late = MEAN_TIME(study, &blame->late, useful), least = late;
    for (size_t i = 0; i < inquiry->panel->ranks.count; i++) {
        const struct rank_times *times = &study->rank[inquiry->panel->ranks.ranks[i]];
        least = times->measured ? fmin(least, times->useful) : least;
    }
    if (blame->rotates || late - least < 0.05 * study->run_time)
        return;
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (late - study->rank[rank].useful <= LATE_BAND * (late - least) &&
            !rank_list_has(&inquiry->panel->ranks, rank))
            rank_list_add(&blame->late, rank);
}

/* The length of the waits that most of the time went on. */
static double typical_wait(const struct inquiry *inquiry)
{
    return exp(inquiry->log_wait / inquiry->direct);
}

/* `delay` is about how much longer each late rank took over the run. */
static bool explain(struct inquiry *inquiry, double delay, struct blame *blame)
{
    const struct study *study = inquiry->study;
    double preempted = MEAN_TIME(study, &blame->late, preempted);
    double cpu_share = cpu_share_of(study, &blame->late);
    /* Rivals for the CPU also make ranks late by turns, and slower in whatever they run. */
    bool may_be_noise = preempted >= delay / 4;

    struct culprit *culprit = &blame->culprit;
    *culprit = excess_conclude(study, &inquiry->excess);
    bool is_sampled = profile_time_event(study->profile) != NULL;
    bool unsampled =
        is_sampled && culprit->sampled + 2 * culprit->noise < cpu_share * inquiry->sampled_gap / 2;
    bool found = culprit->function && inquiry->brief_weight < inquiry->late_weight / 4 &&
                 culprit->sampled >= cpu_share * inquiry->sampled_gap / 4 &&
                 (!may_be_noise || culprit_is_special(culprit));

    /* Whole profiles have far more samples, but miss a function that is uneven only at this site.
     */
    if (!blame->rotates) {
        struct culprit whole = excess_over_run(study, &blame->late);
        bool confirms = whole.function && whole.sampled >= cpu_share * delay / 4;
        if (confirms && (!found || whole.function == culprit->function))
            *culprit = whole;
        found |= confirms;
    }
    if (found)
        return true;
    /* Short steps can lack samples by chance, so that counts only if the clocks bear it out. */
    bool off_cpu = (unsampled || !is_sampled) && was_off_cpu(study, &blame->late, delay);
    *culprit = compare_short_steps(study, &inquiry->panel->ranks, inquiry->site,
                                   inquiry->transfer_time / inquiry->direct, typical_wait(inquiry));
    if (culprit->function && (!off_cpu || may_be_noise))
        return true;

    *culprit = (struct culprit){0};
    blame->off_cpu = off_cpu;
    if (off_cpu || may_be_noise)
        return off_cpu;
    /* Among brief waits, the few that were long enough to lack samples speak only for themselves.
     */
    bool is_brief = typical_wait(inquiry) < BRIEF_WAIT_NS;
    return isnan(preempted) ? !blame->rotates : is_brief || !unsampled;
}

bool blame_site(const struct study *study, const struct transfer *transfer,
                const struct panel *panel, const int64_t *site, struct blame *blame)
{
    struct inquiry inquiry = {study,
                              transfer,
                              panel,
                              site,
                              .shares = GROUPS_OF(struct rank_share, 1),
                              .excess = EXCESS_NONE};
    *blame = (struct blame){0};
    examine_all(&inquiry);
    double most_caused = name_late_ranks(&inquiry, blame);

    /* Most messages of a halo exchange wait on ranks that are waiting too, so there a small direct
     * share may set the pace. */
    const struct site_times *times = groups_find(&study->sites, site);
    bool is_direct = inquiry.direct >= 0.4 * inquiry.wait;
    bool sets_pace = !role_is_collective(times->role) && most_caused >= 0.05 * study->run_time;
    /* A delay that is passed on can cost each of the other ranks that much, and no more. */
    blame->cost =
        is_direct ? times->lost : fmin(times->lost, inquiry.direct * (study->run->ranks - 1));
    blame->cost =
        fmin(blame->cost, fmax(times->lost - fmin(inquiry.excused, study->most_suspended *
                                                                       study->run->ranks_measured),
                               0));
    double delay = fmin(times->worst_lost, blame->cost) /
                   (blame->rotates ? fmax((double)blame->late.count - 1, 1) : 1);
    bool found = blame->late.count && (is_direct || sets_pace) && explain(&inquiry, delay, blame);
    if (found)
        add_ranks_alike(&inquiry, blame);
    else
        rank_list_clear(&blame->late);
    groups_clear(&inquiry.shares);
    groups_clear(&inquiry.excess);
    return found;
}
