#include "diagnose/account/account.h"

#include "diagnose/account/excess.h"
#include "diagnose/loops.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

#define LOSS_NAME(name, text) text,
const char *const loss_kind_names[LOSS_KIND_COUNT] = {LOSS_KINDS(LOSS_NAME)};

int32_t account_add(struct account *self, union loss_key key, struct cost cost)
{
    /* Different programs are not meant to have equal work. */
    if (key.kind == LOSS_LOAD_IMBALANCE && key.rank != NONE &&
        self->job->rank[key.rank].busier_program)
        key.kind = LOSS_LATE_ARRIVAL;
    struct cost *entry = groups_get(&self->entries, key.cells);
    entry->whole += cost.whole;
    entry->in_windows += cost.in_windows;
    return (int32_t)groups_number(&self->entries, entry);
}

void account_charge(struct account *self, enum loss_kind kind, int64_t site, int64_t rank,
                    double cost)
{
    if (cost > 0)
        account_add(self, (union loss_key){{kind, site, NONE, rank}}, (struct cost){cost});
}

/* What each rank lost outside the MPI calls that returned. */
static void charge_by_clocks(struct account *self, bool is_deadlocked)
{
    for (int rank = 0; rank < self->job->run->ranks; rank++) {
        const struct rank_times *times = &self->job->rank[rank];
        if (!times->measured)
            continue;
        account_charge(self, LOSS_PLACEMENT, NONE, rank, times->preempted_working);
        account_charge(self, LOSS_SUSPENDED, NONE, rank, times->suspended);
        account_charge(self, LOSS_OVERHEAD, NONE, rank, times->own);
        account_charge(self, LOSS_UNMEASURED, NONE, rank, times->bypassed);
        account_charge(self, is_deadlocked ? LOSS_DEADLOCK : LOSS_INCOMPLETE, NONE, NONE,
                       times->open_call);
    }
}

struct account account_create(struct job *job, bool is_deadlocked)
{
    loops_find_work(job);
    struct account self = {job,
                           timeline_create(job),
                           GROUPS_OF(struct cost, 4),
                           GROUPS_OF(struct stratum, 4),
                           .sources = GROUPS_OF(struct source, 3),
                           .unsplit = GROUPS_OF(double, 1),
                           .own_details = GROUPS_OF(double, 5),
                           .leftovers =
                               memory_array((size_t)job->run->ranks, sizeof(struct leftover)),
                           .samples = samples_create(job)};
    account_classify_sites(&self);
    account_form_strata(&self);
    account_find_delays(&self);
    account_scale_to_totals(&self);
    account_pass_upstream(&self);
    account_find_slow_hosts(&self);
    account_charge_roots(&self);
    account_compare_totals(&self);
    account_charge_teams(&self);
    account_charge_own_losses(&self);
    charge_by_clocks(&self, is_deadlocked);
    return self;
}

void account_clear(struct account *self)
{
    timeline_clear(&self->timeline);
    groups_clear(&self->entries);
    groups_clear(&self->strata);
    groups_clear(&self->sources);
    groups_clear(&self->unsplit);
    groups_clear(&self->own_details);
    rank_list_clear(&self->slow_ranks);
    samples_destroy(self->samples);
    free(self->stratum_of);
    free(self->delays);
    free(self->removals);
    free(self->site_kinds);
    free(self->leftovers);
}
