/* Explains from the ranks' totals what the windows could not: a rank with less to do than the
 * busiest must have waited for about the difference. */
#include "diagnose/account/excess.h"

#include <stdlib.h>

/* Less of all ranks' time is not worth reading samples for. */
static const double LEAST_SHARE = 0.005;

static double busy_time(const struct rank_times *times)
{
    return times->useful + times->suspended;
}

/* Takes what the imbalance explains out of the leftovers, and returns it. */
static double take_explained(struct account *self, double most)
{
    double sum = 0;
    for (int rank = 0; rank < self->job->run->ranks; rank++) {
        struct leftover *left = &self->leftovers[rank];
        double deficit = self->job->rank[rank].measured
                             ? fmax(most - busy_time(&self->job->rank[rank]) - left->traced, 0)
                             : 0;
        double untraced = fmin(left->untraced, deficit),
               unsplit = fmin(left->unsplit, deficit - untraced);
        left->untraced -= untraced;
        left->unsplit -= unsplit;
        sum += untraced + unsplit;
    }
    return sum;
}

static void charge_busiest(struct account *self, const struct rank_list *busiest, double cost)
{
    const struct job *job = self->job;
    double excess[PART_COUNT] = {0}, sum = 0;
    for (int rank = 0; rank < job->run->ranks; rank++) {
        const struct rank_times *times = &job->rank[rank];
        double weight = !times->measured ? 0
                        : rank_list_has(busiest, rank)
                            ? 1 / (double)busiest->count
                            : -1 / ((double)job->measured_ranks - (double)busiest->count);
        excess[PART_WORK] += weight * (times->useful - times->preempted_working);
        excess[PART_PREEMPTED] += weight * times->preempted_working;
        excess[PART_SUSPENDED] += weight * times->suspended;
    }
    for (int part = 0; part < PART_COUNT; part++)
        sum += excess[part] = fmax(excess[part], 0);
    struct blamed_functions blamed = {0};
    if (cost >= LEAST_SHARE * job->rank_time) {
        size_t count;
        struct term *terms = excess_of_runs(self->samples, busiest, &count);
        blamed = excess_find(self->samples, terms, count);
        free(terms);
    }
    double each = cost / sum / (double)busiest->count;
    for (const int *rank = busiest->ranks; rank && rank < busiest->ranks + busiest->count; rank++) {
        bool is_slow = rank_list_has(&self->slow_ranks, *rank);
        double work = each * excess[PART_WORK], left = work;
        account_charge(self, LOSS_PLACEMENT, NONE, *rank, each * excess[PART_PREEMPTED]);
        account_charge(self, LOSS_SUSPENDED, NONE, *rank, each * excess[PART_SUSPENDED]);
        for (int i = 0; i < blamed.count && !is_slow; left -= work * blamed.shares[i++])
            account_add(self,
                        (union loss_key){{LOSS_LOAD_IMBALANCE, NONE, blamed.functions[i], *rank}},
                        (struct cost){work * blamed.shares[i]});
        account_charge(self, is_slow ? LOSS_SLOW_HOST : LOSS_LOAD_IMBALANCE, NONE, *rank, left);
    }
}

void account_compare_totals(struct account *self)
{
    const struct job *job = self->job;
    double most = 0, mean = 0;
    for (int rank = 0; rank < job->run->ranks; rank++)
        if (job->rank[rank].measured) {
            most = fmax(most, busy_time(&job->rank[rank]));
            mean += busy_time(&job->rank[rank]) / job->measured_ranks;
        }
    struct rank_list busiest = {0};
    for (int rank = 0; rank < job->run->ranks; rank++)
        if (job->rank[rank].measured && busy_time(&job->rank[rank]) >= (most + mean) / 2)
            rank_list_add(&busiest, rank);
    if (busiest.count && busiest.count < (size_t)job->measured_ranks)
        charge_busiest(self, &busiest, take_explained(self, most));
    rank_list_clear(&busiest);

    double unsplit = 0, at_sites = 0;
    for (int rank = 0; rank < job->run->ranks; rank++) {
        account_charge(self, LOSS_UNEXPLAINED, NONE, NONE, self->leftovers[rank].untraced);
        unsplit += self->leftovers[rank].unsplit;
    }
    for (size_t i = 0; i < groups_count(&self->unsplit); i++)
        at_sites += *(double *)groups_at(&self->unsplit, i);
    for (size_t i = 0; at_sites > 0 && i < groups_count(&self->unsplit); i++)
        account_charge(self, LOSS_UNMEASURED, *groups_key(&self->unsplit, i), NONE,
                       unsplit * *(double *)groups_at(&self->unsplit, i) / at_sites);
    account_charge(self, LOSS_UNMEASURED, NONE, NONE, at_sites > 0 ? 0 : unsplit);
}
