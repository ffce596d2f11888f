#include "diagnose/account/excess.h"
#include "diagnose/loops.h"
#include "diagnose/windows/private.h"
#include "store/memory.h"

#include <stdlib.h>

/* Samples are stamped by their own host's clock, so the calls' times by that clock are needed too.
 * The timeline of a job on one host has those, as nothing is aligned there. */
static void read_timeline(struct windows *self)
{
    struct profile_run one_host = *self->job.run;
    struct job unaligned = self->job;
    one_host.hosts = 1;
    unaligned.run = &one_host;
    struct timeline *timeline = &self->account.timeline;
    *timeline = timeline_create(&unaligned);
    timeline->job = &self->job;
    size_t count = timeline->call_count;
    self->recorded_starts = memory_array(count, sizeof *self->recorded_starts);
    for (size_t i = 0; i < count; i++)
        self->recorded_starts[i] = timeline->calls[i].start;
    if (self->job.run->hosts <= 1)
        return;
    timeline_clear(timeline);
    *timeline = timeline_create(&self->job);
    /* A trace may have grown meanwhile. */
    if (timeline->call_count != count) {
        free(self->recorded_starts);
        self->recorded_starts = NULL;
    }
}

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
    self->account = (struct account){&self->job, .strata = GROUPS_OF(struct stratum, 4),
                                     .samples = samples_create(&self->job)};
    read_timeline(self);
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
    free(self->recorded_starts);
    free(self->last_delays);
    free(self);
}

const struct timeline *windows_timeline(const struct windows *self)
{
    return &self->account.timeline;
}
