/* Charges what a rank's threads lose among themselves. It is a share of the rank's working time, so
 * a second in which one thread of four idles costs a quarter of a second. */
#include "diagnose/account/account.h"

void account_charge_teams(struct account *self)
{
    static const enum loss_kind kinds[] = {[TEAM_SERIAL] = LOSS_SERIAL_SECTION,
                                           [TEAM_IMBALANCE] = LOSS_THREAD_IMBALANCE,
                                           [TEAM_LOCK] = LOSS_THREAD_LOCK,
                                           [TEAM_PREEMPTED] = LOSS_PLACEMENT};
    size_t count;
    const struct team_loss *losses = teams_losses(self->job->teams, &count);
    for (size_t i = 0; i < count; i++) {
        const struct team_loss *loss = &losses[i];
        const struct rank_times *times = &self->job->rank[loss->rank];
        int64_t function = loss->function ? (int64_t)loss->function : NONE;
        double cost = clamp_share(loss->share) * (times->useful - times->preempted_working);
        if (cost > 0)
            account_add(self, (union loss_key){{kinds[loss->kind], NONE, function, loss->rank}},
                        (struct cost){cost});
    }
}
