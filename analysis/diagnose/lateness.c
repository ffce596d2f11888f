/* Findings about ranks that make others wait: one for each cause, however many sites it shows at.
 */
#include "diagnose/blame.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SITES = 32 };

/* Parts of all ranks' time. Cores differ in speed by a few percent, and by more from one moment to
 * the next, so more is asked of a cause that looks like that. */
static const double SITE_WORTH_A_LOOK = 0.005;
static const double DISTINCT_CAUSE = 0.05, STEADY_CAUSE = 0.08, SHIFTING_CAUSE = 0.15;
/* Waiting that falls on few ranks counts if it takes this many times as much of one rank's time. */
static const double ONE_RANK_FACTOR = 4;

struct cause {
    struct blame blame; /* of its costliest site */
    double wait, worst_wait;
    size_t site_count;
    size_t sites[MOST_SITES]; /* numbers in study.sites, costliest first */
};

static struct site_times *site_at(const struct study *study, size_t number)
{
    return groups_at(&study->sites, number);
}

/* Returns how many there are. */
static size_t costliest_sites(const struct study *study, size_t sites[MOST_SITES])
{
    size_t count = 0;
    for (size_t i = 0; i < groups_count(&study->sites); i++) {
        const struct site_times *site = site_at(study, i);
        if (site->lost <= SITE_WORTH_A_LOOK * study->rank_time &&
            site->worst_lost <= ONE_RANK_FACTOR * DISTINCT_CAUSE * study->run_time)
            continue;
        size_t at = count < MOST_SITES ? count++ : count;
        for (; at > 0 && site_at(study, sites[at - 1])->lost < site->lost; at--)
            if (at < MOST_SITES)
                sites[at] = sites[at - 1];
        if (at < MOST_SITES)
            sites[at] = i;
    }
    return count;
}

static size_t ranks_in_common(const struct rank_list *list, const int *ranks, size_t count)
{
    size_t common = 0;
    for (size_t i = 0; i < count; i++)
        common += rank_list_has(list, ranks[i]);
    return common;
}

static bool is_distinct(const struct blame *blame)
{
    return (blame->off_cpu && !blame->rotates) || culprit_is_distinct(&blame->culprit);
}

/* Ranks that hold too much of the data are late in several functions, for that one reason. */
static bool same_cause(const struct blame *a, const struct blame *b)
{
    if (a->culprit.function &&
        (a->culprit.function == b->culprit.function || (a->culprit.broad && b->culprit.broad)))
        return true;
    if (a->off_cpu != b->off_cpu || (a->culprit.function && is_distinct(a) && is_distinct(b)))
        return false;
    return 2 * ranks_in_common(&a->late, b->late.ranks, b->late.count) > b->late.count;
}

static void count_site(const struct study *study, struct cause *cause, size_t site, double cost)
{
    cause->sites[cause->site_count++] = site;
    cause->wait += cost;
    cause->worst_wait = fmax(cause->worst_wait, fmin(site_at(study, site)->worst_lost, cost));
}

static void add_site(const struct study *study, struct cause *causes, size_t *count, size_t site,
                     struct blame *blame)
{
    struct cause *cause = causes;
    while (cause < causes + *count && !same_cause(&cause->blame, blame))
        cause++;
    const struct site_times *times = site_at(study, site);
    if (cause == causes + *count) {
        causes[(*count)++].blame = *blame;
    } else {
        /* A function can make different ranks late at different sites. */
        if (times->lost > site_at(study, cause->sites[0])->lost / 3)
            for (size_t i = 0; i < blame->late.count; i++)
                rank_list_add(&cause->blame.late, blame->late.ranks[i]);
        cause->blame.rotates |= cause->blame.late.count == (size_t)study->run->ranks_measured;
        rank_list_clear(&blame->late);
    }
    count_site(study, cause, site, blame->cost);
}

static bool matters(const struct study *study, const struct cause *cause)
{
    double least = is_distinct(&cause->blame) ? DISTINCT_CAUSE
                   : cause->blame.rotates     ? SHIFTING_CAUSE
                                              : STEADY_CAUSE;
    return cause->wait >= least * study->rank_time ||
           cause->worst_wait >= ONE_RANK_FACTOR * least * study->run_time;
}

/* A slow host makes its ranks late in whatever they happen to run. */
static bool follows_from_slow_host(const struct study *study, const struct blame *blame)
{
    for (size_t i = 0; i < study->finding_count; i++) {
        const struct finding *finding = &study->findings[i];
        if (strcmp(finding->kind, "slow_host") == 0 && !is_distinct(blame) &&
            2 * ranks_in_common(&blame->late, finding->ranks, finding->rank_count) >
                blame->late.count)
            return true;
    }
    return false;
}

static const char *kind_of(const struct study *study, const struct cause *cause)
{
    int64_t role = site_at(study, cause->sites[0])->role;
    if (cause->blame.culprit.broad)
        return "load_imbalance";
    if (role_is_collective(role))
        return "late_arrival";
    if (role != ROLE_SEND)
        return "late_sender";
    return cause->blame.rotates ? "late_receiver" : "load_imbalance";
}

static const char *who_text(const struct blame *blame)
{
    const char *ranks = rank_list_text(&blame->late, true);
    if (blame->rotates)
        return memory_format("%s take turns to keep the others waiting", ranks);
    return memory_format("%s keep%s others waiting", ranks, blame->late.count == 1 ? "s" : "");
}

static const char *why_text(const struct blame *blame)
{
    bool one = blame->rotates || blame->late.count == 1;
    const char *they = blame->rotates ? "The late one" : one ? "It" : "They";
    const char *s = one ? "s" : "";
    if (blame->off_cpu)
        return memory_format("%s spend%s the extra time asleep or in the kernel: 'instr report "
                             "--event wall-time' shows in what. Share that out, or overlap it.",
                             they, s);
    if (!blame->culprit.function)
        return memory_format("%s compute%s for longer, but too few samples show in what: raise the "
                             "rate with INSTR_SAMPLE, or run for longer.",
                             they, s);
    const char *function = culprit_text(&blame->culprit);
    if (blame->culprit.broad)
        return memory_format("%s ha%s more to do in %s: divide the data more evenly%s.", they,
                             one ? "s" : "ve", function,
                             blame->rotates ? ", and again as the load moves" : "");
    if (blame->rotates)
        return memory_format("The late one spends longer in %s: even that work out within each "
                             "step, or synchronise less often.",
                             function);
    if (blame->culprit.specificity >= 0.9)
        return memory_format("%s run%s %s, which the others hardly do: share that work out, or "
                             "overlap it with theirs.",
                             they, s, function);
    if (!blame->culprit.over_run)
        return memory_format(
            "%s spend%s longer than the others in %s: divide that work more evenly.", they, s,
            function);
    return memory_format("%s spend%s %.2g times as long as the others in %s: divide that work more "
                         "evenly.",
                         they, s, 1 / (1 - blame->culprit.specificity), function);
}

static const char *where_text(const struct study *study, const struct cause *cause)
{
    const char *first = site_text(study, groups_key(&study->sites, cause->sites[0]));
    size_t more = cause->site_count - 1;
    return more ? memory_format("%s and %zu more call%s", first, more, plural((double)more))
                : first;
}

static void add_finding(struct study *study, const struct cause *cause)
{
    struct finding finding = {
        .kind = kind_of(study, cause),
        .text = memory_format("%s in %s, for an estimated %s. %s", who_text(&cause->blame),
                              where_text(study, cause), time_text(cause->wait),
                              why_text(&cause->blame)),
        .cost_ns = cell_of_time(cause->wait),
        .evidence = EVIDENCE_SITE,
    };
    culprit_mark(&cause->blame.culprit, &finding);
    study_add_finding(study, finding, &cause->blame.late,
                      groups_key(&study->sites, cause->sites[0]));
}

/* Silence would say that no rank is to blame. */
static void report_untraced(struct study *study, const struct cause *untraced)
{
    struct finding finding = {
        .kind = "data_quality",
        .text = memory_format(
            "An estimated %s of waiting in %s could not be traced to a late rank: the two ends of "
            "a message are matched only if one thread sends, one receives, and no message crosses "
            "a pause. Compare the ranks' profiles instead.",
            time_text(untraced->wait), where_text(study, untraced)),
        .cost_ns = INSTR_NOT_MEASURED,
        .evidence = EVIDENCE_SITE,
    };
    study_add_finding(study, finding, &untraced->blame.late,
                      groups_key(&study->sites, untraced->sites[0]));
}

void find_lateness(struct study *study, const struct transfer *transfer)
{
    size_t sites[MOST_SITES], site_count = costliest_sites(study, sites), cause_count = 0;
    if (!site_count)
        return;
    struct panel *panel = panel_create(study, transfer);
    struct cause *causes = memory_array(site_count, sizeof *causes);
    struct cause untraced = {0};
    for (size_t i = 0; i < site_count; i++) {
        const int64_t *site = groups_key(&study->sites, sites[i]);
        struct blame blame;
        if (blame_site(study, transfer, panel, site, &blame))
            add_site(study, causes, &cause_count, sites[i], &blame);
        else if (panel_is_blind_at(panel, site))
            count_site(study, &untraced, sites[i], site_at(study, sites[i])->lost);
    }
    if (matters(study, &untraced))
        report_untraced(study, &untraced);

    for (struct cause *cause = causes; cause < causes + cause_count; cause++) {
        if (matters(study, cause)) {
            if (!follows_from_slow_host(study, &cause->blame))
                add_finding(study, cause);
            for (size_t i = 0; i < cause->site_count; i++)
                site_at(study, cause->sites[i])->explained = true;
        }
        rank_list_clear(&cause->blame.late);
    }
    free(causes);
    panel_destroy(panel);
}
