/* The teams' figures, summed over ranks. */
#include "store/derived.h"
#include "store/memory.h"
#include "threads/private.h"

#include <math.h>

void teams_charge(teams *self, struct team_loss loss, struct team_cause cause)
{
    if (!(loss.share > 0))
        return;
    loss.function = cause.at.function;
    *APPEND(self->losses, self->loss_count) = loss;
    int64_t key[] = {loss.function, string_id(cause.at.file), cause.at.line, loss.kind};
    size_t number = keyset_add(&self->cause_keys, key);
    struct team_cause *sum = number >= self->cause_count ? APPEND(self->causes, self->cause_count)
                                                         : &self->causes[number];
    *sum =
        (struct team_cause){cause.at, cause.threads > sum->threads ? cause.threads : sum->threads,
                            sum->idle + cause.idle, sum->uneven + cause.uneven};
}

struct region_total *teams_region(teams *self, struct profile_frame at)
{
    size_t number =
        keyset_add(&self->region_keys, (int64_t[]){at.function, string_id(at.file), at.line});
    if (number >= self->region_count)
        APPEND(self->regions, self->region_count)->at = at;
    return &self->regions[number];
}

const struct team_loss *teams_losses(const teams *self, size_t *count)
{
    *count = self->loss_count;
    return self->losses;
}

struct team_cause teams_cause(const teams *self, enum team_loss_kind kind, uint32_t function)
{
    struct team_cause sum = {{.file = ""}};
    double most = 0;
    for (size_t i = 0; i < self->cause_count; i++) {
        const struct team_cause *cause = &self->causes[i];
        if (cause->at.function != function || keyset_key(&self->cause_keys, i)[3] != kind)
            continue;
        sum.at = cause->idle > most ? cause->at : sum.at;
        most = fmax(most, cause->idle);
        sum.threads = cause->threads > sum.threads ? cause->threads : sum.threads;
        sum.idle += cause->idle;
        sum.uneven += cause->uneven;
    }
    return sum;
}

struct table *teams_tabulate(const teams *self)
{
    struct table *table = DERIVED_CREATE(DERIVED_TEAMS, "Each rank's threads");
    for (int rank = 0; rank < profile_run(self->run)->ranks; rank++) {
        const struct team *team = &self->ranks[rank];
        double known = team->time > 0 ? 1 : NAN;
        if (team->threads)
            table_append(table, (int64_t[]){rank, team->threads, cell_of_time(known * team->time),
                                            cell_of_time(known * team->useful),
                                            cell_of_time(known * team->serial)});
    }
    return table;
}

struct table *teams_tabulate_regions(const teams *self)
{
    struct table *table = DERIVED_CREATE(DERIVED_PARALLEL_REGIONS, "OpenMP parallel regions");
    for (size_t i = 0; i < self->region_count; i++) {
        const struct region_total *region = &self->regions[i];
        if (region->time > 0)
            table_append(table,
                         (int64_t[]){string_id(self->code->functions[region->at.function].name),
                                     string_id(region->at.file), region->at.line,
                                     cell_of_time(region->time), cell_of_time(region->available),
                                     cell_of_time(region->work), cell_of_time(region->most_work),
                                     cell_of_time(region->idle), cell_of_time(region->lock)});
    }
    return table;
}
