#include "diagnose/account/excess.h"
#include "diagnose/loops.h"
#include "diagnose/windows/private.h"
#include "store/memory.h"

#include <stdlib.h>

static void find_last_delays(struct windows *self)
{
    const struct account *account = &self->account;
    self->last_delays = memory_array(account->timeline.call_count, sizeof *self->last_delays);
    for (size_t i = 0; i < account->timeline.call_count; i++)
        self->last_delays[i] = NONE;
    for (size_t i = 0; i < account->delay_count; i++) {
        int32_t *best = &self->last_delays[account->delays[i].call];
        if (*best == NONE || account->delays[i].until >= account->delays[*best].until)
            *best = (int32_t)i;
    }
}

struct windows *windows_create(profile *run)
{
    struct windows *self = memory_array(1, sizeof *self);
    self->job = job_measure(run);
    loops_find_work(&self->job);
    self->account = (struct account){&self->job, timeline_create(&self->job),
                                     .strata = GROUPS_OF(struct stratum, 4),
                                     .samples = samples_create(&self->job)};
    account_form_strata(&self->account);
    account_find_delays(&self->account);
    find_last_delays(self);
    return self;
}

void windows_destroy(struct windows *self)
{
    if (!self)
        return;
    account_clear(&self->account);
    job_clear(&self->job);
    free(self->last_delays);
    free(self);
}

const struct timeline *windows_timeline(const struct windows *self)
{
    return &self->account.timeline;
}
