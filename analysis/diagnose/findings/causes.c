/* The account's entries as rows, by kind, site and function; and as findings, by cause. */
#include "diagnose/account/own.h"
#include "diagnose/account/replay.h"
#include "diagnose/findings/findings.h"
#include "diagnose/paths.h"
#include "schema/mpi.h"
#include "schema/waits.h"
#include "store/derived.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* Parts of all ranks' time. A cause is a finding from the first. Once the second is lost in all, so
 * is any from the third, and any that is half as large as the largest. */
static const double NOTABLE_CAUSE = 0.08, NOTABLE_LOSS = 0.10, NOTABLE_PART = 0.05;
/* Set-up that is repeated is never chance, and always has a cure. */
static const double NOTABLE_SETUP = 0.02;
/* A smaller row loses its site and function. */
static const double LEAST_ROW = 0.0005;

/* A rank is listed if it caused this much of what the worst did. */
static const double NOTABLE_RANK = 0.15;

struct grouper {
    struct findings *findings;
    const struct account *account;
    struct groups paths;
    struct profile_costs *work; /* CPU time outside MPI; or NULL */
};

/* Some entries. */
struct group {
    double cost;
    size_t *entries, count;
};

static double cost_of(const struct account *account, size_t entry)
{
    return ((const struct cost *)groups_at(&account->entries, entry))->whole;
}

static void add_entry(const struct account *account, struct groups *groups, const int64_t *key,
                      size_t entry)
{
    struct group *group = groups_get(groups, key);
    group->cost += cost_of(account, entry);
    *APPEND(group->entries, group->count) = entry;
}

static void clear_groups(struct groups *groups)
{
    for (size_t i = 0; i < groups_count(groups); i++)
        free(((struct group *)groups_at(groups, i))->entries);
    groups_clear(groups);
}

/* Sums a group by one cell of the entries' keys. Returns the costliest value, or NONE. */
static int64_t sum_by(const struct account *account, const struct group *group, size_t cell,
                      struct groups *sums)
{
    int64_t best = NONE;
    double most = 0;
    *sums = GROUPS_OF(double, 1);
    for (size_t i = 0; i < group->count; i++) {
        const int64_t *value = &account_key(account, group->entries[i])->cells[cell];
        double *sum = *value == NONE ? NULL : groups_get(sums, value);
        if (sum && (*sum += cost_of(account, group->entries[i])) > most) {
            most = *sum;
            best = *value;
        }
    }
    return best;
}

#define CELL(member) (offsetof(union loss_key, member) / sizeof(int64_t))

static struct rank_list ranks_of(const struct account *account, const struct group *group)
{
    struct groups sums;
    int64_t worst = sum_by(account, group, CELL(rank), &sums);
    struct rank_list list = {memory_array(groups_count(&sums), sizeof(int)), 0,
                             groups_count(&sums)};
    for (size_t i = 0; worst != NONE && i < groups_count(&sums); i++)
        if (*(double *)groups_at(&sums, i) >= NOTABLE_RANK * *(double *)groups_find(&sums, &worst))
            list.ranks[list.count++] = (int)*groups_key(&sums, i);
    ranks_sort(list.ranks, list.count);
    groups_clear(&sums);
    return list;
}

static struct call_site call_site_of(struct grouper *self, int64_t site, int64_t kind)
{
    const struct job *job = self->account->job;
    const int64_t *key =
        site == NONE ? NULL : keyset_key(&self->account->timeline.sites, (size_t)site);
    if (!key || !*string_text(key[0]))
        return (struct call_site){0};
    struct profile_frame caller =
        mpi_paths_caller(job->profile, groups_find(&self->paths, key), key[1],
                         is_lateness(kind) || kind == LOSS_SLOW_HOST, self->work);
    return (struct call_site){string_text(key[0]),
                              caller.function ? job->code->functions[caller.function].name : NULL,
                              *caller.file ? caller.file : NULL, caller.line, key[1]};
}

static const char *function_name(const struct account *account, int64_t function)
{
    return function == NONE ? NULL : account->job->code->functions[function].name;
}

/* ---- Rows ---- */

static int compare_losses(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;
    return (a->cost_ns < b->cost_ns) - (a->cost_ns > b->cost_ns);
}

static void add_rows(struct grouper *self)
{
    const struct account *account = self->account;
    struct groups sums = GROUPS_OF(double, 3), rows = GROUPS_OF(struct group, 3);
    for (size_t i = 0; i < groups_count(&account->entries); i++)
        *(double *)groups_get(&sums, account_key(account, i)->cells) += cost_of(account, i);
    for (size_t i = 0; i < groups_count(&account->entries); i++) {
        union loss_key key = *account_key(account, i);
        if (*(double *)groups_get(&sums, key.cells) < LEAST_ROW * account->job->rank_time)
            key.site = key.function = NONE;
        add_entry(account, &rows, key.cells, i);
    }
    struct findings *findings = self->findings;
    for (size_t i = 0; i < groups_count(&rows); i++) {
        const int64_t *key = groups_key(&rows, i);
        const struct group *row = groups_at(&rows, i);
        if (row->cost >= 1)
            *APPEND(findings->losses, findings->loss_count) =
                (struct loss){loss_kind_names[key[0]], cell_of_time(row->cost),
                              ranks_of(account, row), function_name(account, key[CELL(function)]),
                              call_site_of(self, key[CELL(site)], key[0])};
    }
    if (findings->loss_count)
        qsort(findings->losses, findings->loss_count, sizeof *findings->losses, compare_losses);
    groups_clear(&sums);
    clear_groups(&rows);
}

/* ---- Findings ---- */

static double time_in(const struct job *job, int64_t function, const char *column, int rank)
{
    struct profile_costs *costs =
        profile_costs(job->profile, &(struct profile_selection){NULL, column, rank, PROFILE_ALL,
                                                                PROFILE_OUTSIDE_MPI});
    double time = costs ? amount_of(costs->function_total[function]) : 0;
    profile_costs_destroy(costs);
    return time;
}

/* What a late rank mostly does in a function, with all that it calls, beyond what another does. */
static const char *state_of(const struct job *job, int64_t function, const struct rank_list *late)
{
    static const char *const columns[] = {"weight", "kernel_time", PROFILE_BLOCKED};
    int other = 0;
    while (other < job->run->ranks && (!job->rank[other].measured || rank_list_has(late, other)))
        other++;
    bool has_other = late->count && other < job->run->ranks;
    double times[3];
    for (int i = 0; i < 3; i++)
        times[i] = has_other ? time_in(job, function, columns[i], *late->ranks) -
                                   time_in(job, function, columns[i], other)
                             : time_in(job, function, columns[i], PROFILE_ALL);
    return times[2] > fabs(times[0])       ? "blocked"
           : times[1] > fabs(times[0]) / 2 ? "kernel"
                                           : "computing";
}

/* Whether the late ranks wait for much of that time themselves. */
static bool take_turns(const struct account *account, const struct finding *finding)
{
    double own = 0;
    for (size_t i = 0; i < finding->ranks.count; i++)
        own += account->leftovers[finding->ranks.ranks[i]].traced / (double)finding->ranks.count;
    return finding->ranks.count > 1 &&
           own > (double)finding->cost_ns / account->job->measured_ranks / 2;
}

/* The name of the busier program that these are most of, in a job of several; or NULL. */
static const char *program_of(const struct job *job, const struct rank_list *ranks)
{
    const char *name = ranks->count ? job->rank[*ranks->ranks].busier_program : NULL;
    size_t inside = 0, all = 0;
    for (int rank = 0; name && rank < job->run->ranks; rank++) {
        all += job->rank[rank].busier_program == name;
        inside += job->rank[rank].busier_program == name && rank_list_has(ranks, rank);
    }
    return inside == ranks->count && 2 * inside > all ? name : NULL;
}

static void describe_lateness(const struct account *account, struct finding *finding, int64_t kind,
                              int64_t function)
{
    const struct job *job = account->job;
    finding->figures[1] = take_turns(account, finding);
    finding->subject = program_of(job, &finding->ranks);
    finding->variant = function != NONE ? state_of(job, function, &finding->ranks)
                       : kind == LOSS_LOAD_IMBALANCE && profile_time_event(job->profile)
                           ? "spread"
                           : "unsampled";
    finding->evidence = finding->site.mpi_function && kind != LOSS_LOAD_IMBALANCE ? EVIDENCE_SITE
                        : function != NONE ? EVIDENCE_FUNCTION
                                           : EVIDENCE_RANKS;
    if (function != NONE && job->code->functions[function].line) {
        finding->file = job->code->functions[function].file;
        finding->line = job->code->functions[function].line;
    }
}

static void describe_hosts(const struct job *job, struct finding *finding)
{
    enum { HOSTS_NAMED = 3 };
    struct keyset hosts = {.width = 1};
    double sums[2] = {0};
    finding->subject = "";
    for (int rank = 0; rank < job->run->ranks; rank++) {
        bool is_slow = rank_list_has(&finding->ranks, rank);
        size_t known = hosts.count;
        sums[is_slow] += job->rank[rank].useful;
        if (is_slow &&
            keyset_add(&hosts, &(int64_t){string_id(job->run->rank[rank].host)}) == known &&
            known < HOSTS_NAMED)
            finding->subject = memory_format("%s%s%s", finding->subject, known ? ", " : "",
                                             job->run->rank[rank].host);
    }
    finding->figures[0] = (double)hosts.count;
    finding->figures[1] = ratio_of(sums[1], (double)finding->ranks.count);
    finding->figures[2] = ratio_of(sums[0], job->measured_ranks - (double)finding->ranks.count);
    keyset_clear(&hosts);
}

static void describe_calls(const struct job *job, struct finding *finding)
{
    finding->function = finding->site.caller;
    EACH_ROW (row, profile_totals(job->profile, TABLE_MPI_SITES))
        if (row_text(row, "function") == finding->site.mpi_function &&
            row_cell(row, "site") == finding->site.address) {
            finding->figures[1] = row_amount(row, "calls");
            finding->figures[2] =
                ratio_of(fmax(row_amount(row, "bytes_sent"), row_amount(row, "bytes_received")),
                         finding->figures[1]);
        }
}

static void describe_team(const struct job *job, struct finding *finding, int64_t kind,
                          int64_t function)
{
    bool is_region = kind == LOSS_THREAD_IMBALANCE, is_lock = kind == LOSS_THREAD_LOCK;
    struct team_cause cause = teams_cause(job->teams,
                                          is_region ? TEAM_IMBALANCE
                                          : is_lock ? TEAM_LOCK
                                                    : TEAM_SERIAL,
                                          function == NONE ? 0 : (uint32_t)function);
    finding->variant = "team";
    finding->evidence = is_region ? EVIDENCE_PARALLEL_REGIONS : EVIDENCE_FUNCTION;
    finding->file = *cause.at.file ? cause.at.file : NULL;
    finding->line = cause.at.line;
    finding->figures[0] = cause.threads;
    finding->figures[1] = cause.idle;
    finding->figures[2] = ratio_of(cause.uneven, cause.idle);
}

static void add_finding(struct grouper *self, const struct group *group, int64_t function)
{
    const struct account *account = self->account;
    const struct job *job = account->job;
    struct groups kinds, sites;
    int64_t kind = sum_by(account, group, CELL(kind), &kinds),
            site = sum_by(account, group, CELL(site), &sites);
    struct finding *finding = findings_add(self->findings, loss_kind_names[kind], "calls",
                                           EVIDENCE_LOSSES, ranks_of(account, group));
    finding->cost_ns = cell_of_time(group->cost);
    finding->function = function_name(account, function);
    finding->site = call_site_of(self, site, kind);
    finding->file = finding->site.file;
    finding->line = finding->site.line;
    finding->figures[0] = site == NONE ? NAN : *(double *)groups_find(&sites, &site) / group->cost;
    groups_clear(&kinds);
    groups_clear(&sites);

    bool *is_chosen = memory_array(groups_count(&account->entries), sizeof *is_chosen);
    for (size_t i = 0; i < group->count; i++)
        is_chosen[group->entries[i]] = true;
    finding->saving_ns = cell_of_time(replay_saving(account, is_chosen));
    free(is_chosen);

    if (is_own_loss(account_key(account, *group->entries))) {
        findings_describe_own(account, finding, kind, function);
    } else if (is_lateness(kind)) {
        describe_lateness(account, finding, kind, function);
    } else if (is_among_threads(kind)) {
        describe_team(job, finding, kind, function);
    } else if (kind == LOSS_SLOW_HOST) {
        rank_list_clear(&finding->ranks);
        finding->ranks = rank_list_parse(rank_list_ranges(&account->slow_ranks), job->run->ranks);
        finding->evidence = EVIDENCE_RANKS;
        describe_hosts(job, finding);
    } else if (kind == LOSS_SUSPENDED) {
        finding->evidence = EVIDENCE_RANKS;
        finding->figures[0] = 0;
        for (size_t i = 0; i < finding->ranks.count; i++)
            finding->figures[0] =
                fmax(finding->figures[0], job->rank[finding->ranks.ranks[i]].suspended);
    } else if (kind == LOSS_UNMEASURED) {
        finding->variant = finding->ranks.count                         ? "bypassed"
                           : profile_schema(job->profile, WAITS_TOTALS) ? "unmatched"
                                                                        : "no_plugin";
        finding->evidence = finding->ranks.count ? EVIDENCE_QUALITY : EVIDENCE_SITE;
    } else if (kind >= LOSS_SMALL_MESSAGES && kind <= LOSS_TRANSFER) {
        finding->evidence = kind == LOSS_SMALL_MESSAGES ? EVIDENCE_SIZES : EVIDENCE_SITE;
        describe_calls(job, finding);
    }
}

enum { ORDINARY, BYPASSING, OWN };

/* All waiting for one function is one cause, wherever it is felt. So are all page faults. */
static struct groups group_by_cause(const struct account *account)
{
    struct groups causes = GROUPS_OF(struct group, 3);
    for (size_t i = 0; i < groups_count(&account->entries); i++) {
        const union loss_key *key = account_key(account, i);
        bool is_lock = key->kind == LOSS_LOCK_CONTENTION,
             is_bypass = key->kind == LOSS_UNMEASURED && key->rank != NONE;
        if (key->kind < LOSS_DEADLOCK)
            add_entry(
                account, &causes,
                (int64_t[]){is_lateness(key->kind) && !is_lock ? LOSS_LATE_ARRIVAL : key->kind,
                            key->kind == LOSS_PAGE_FAULTS ? NONE : key->function,
                            is_bypass          ? BYPASSING
                            : is_own_loss(key) ? OWN
                                               : ORDINARY},
                i);
    }
    return causes;
}

static bool is_notable(const struct job *job, const int64_t *key, double share, double lost,
                       double largest)
{
    if (job->run_time < FINDINGS_LEAST_RUN_NS && key[0] != LOSS_SUSPENDED)
        return false;
    if (share >= (key[0] == LOSS_REPEATED_SETUP ? NOTABLE_SETUP : NOTABLE_CAUSE) ||
        (key[2] == BYPASSING && job_bypassed_mpi(job)))
        return true;
    return lost >= NOTABLE_LOSS && key[0] != LOSS_OVERHEAD &&
           share >= fmin(NOTABLE_PART, largest / 2);
}

static bool is_of_lateness(const struct finding *finding)
{
    for (int kind = 0; is_lateness(kind); kind++)
        if (finding->kind == loss_kind_names[kind])
            return true;
    return false;
}

/* Whether a finding on waiting names that function, and so covers most of the time lost in it. One
 * rank's file access for all has a cure of its own. */
static bool is_said_already(const struct findings *findings, const struct finding *own)
{
    for (const struct finding *other = findings->all; other < own && !own->subject; other++)
        if (other->function && other->function == own->function && is_of_lateness(other) &&
            strcmp(other->variant, "computing") != 0 && 3 * other->cost_ns >= 2 * own->cost_ns)
            return true;
    return false;
}

static void add_findings(struct grouper *self)
{
    const struct job *job = self->account->job;
    struct groups causes = group_by_cause(self->account);
    double lost = 0, largest = 0;
    for (size_t i = 0; i < groups_count(&causes); i++) {
        double share = ratio_of(((struct group *)groups_at(&causes, i))->cost, job->rank_time);
        lost += share;
        largest = *groups_key(&causes, i) == LOSS_OVERHEAD && share < NOTABLE_CAUSE
                      ? largest
                      : fmax(largest, share);
    }
    struct findings *findings = self->findings;
    for (size_t i = 0; i < groups_count(&causes); i++) {
        const struct group *cause = groups_at(&causes, i);
        const int64_t *key = groups_key(&causes, i);
        if (!(cause->cost > 0) ||
            !is_notable(job, key, ratio_of(cause->cost, job->rank_time), lost, largest))
            continue;
        add_finding(self, cause, key[1]);
        if (key[2] == OWN && is_said_already(findings, &findings->all[findings->count - 1]))
            rank_list_clear(&findings->all[--findings->count].ranks);
    }
    clear_groups(&causes);
}

void findings_from_account(struct findings *findings, const struct account *account)
{
    profile *run = account->job->profile;
    struct grouper self = {
        findings, account,
        mpi_paths_create(profile_totals(run, TABLE_MPI_PATHS), account->by_length),
        profile_costs(run, &(struct profile_selection){NULL, NULL, PROFILE_ALL, PROFILE_ALL,
                                                       PROFILE_OUTSIDE_MPI})};
    add_rows(&self);
    add_findings(&self);
    mpi_paths_clear(&self.paths);
    profile_costs_destroy(self.work);
}
