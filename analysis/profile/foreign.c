/* Time outside the recorded MPI calls that samples show to be instr's, or MPI's all the same. */
#include "profile/private.h"
#include "store/memory.h"
#include "store/row.h"
#include "symbols/runtimes.h"

#include <string.h>

enum owner { PROGRAM, INSTR_ITSELF, BYPASSED_MPI, OTHER_MPI };

enum { LEAST_PERCENT = 1 };

/* Local functions, such as MPI_Wtime and MPI_Pack, are left unwrapped on purpose. */
static bool communicates(const char *name)
{
    static const char *const words[] = {
        "send",  "recv", "wait",  "_test", "barrier", "bcast",      "reduce", "gather", "scatter",
        "toall", "scan", "probe", "_win_", "_file_",  "accumulate", "_put",   NULL};
    for (const char *const *word = words; *word; word++)
        if (strcasestr(name, *word))
            return !strcasestr(name, "reduce_local");
    return false;
}

static enum owner owner_of(const struct profile_code *code, const struct profile_function *function,
                           enum owner of_caller)
{
    if (function->kind == PROFILE_MARKER && strcmp(function->name, MARKER_OWN) == 0)
        return INSTR_ITSELF;
    if (of_caller != PROGRAM || function->kind == PROFILE_MPI)
        return of_caller != PROGRAM ? of_caller : OTHER_MPI;
    if (!library_is_mpi(code->modules[function->module].name))
        return PROGRAM;
    return communicates(function->name) ? BYPASSED_MPI : OTHER_MPI;
}

static const uint8_t *node_owners(profile *self)
{
    const struct profile_code *code = profile_code(self);
    if (self->node_owners)
        return self->node_owners;
    uint8_t *owners = self->node_owners = memory_array(code->node_count, sizeof *owners);
    for (size_t i = 1; i < code->node_count; i++)
        owners[i] = owner_of(code, &code->functions[code->nodes[i].function],
                             owners[code->nodes[i].parent]);
    return owners;
}

struct profile_foreign_time profile_foreign_part(profile *self, const struct profile_costs *costs)
{
    struct profile_foreign_time time = {0};
    const uint8_t *owners = node_owners(self);
    for (size_t i = 1; costs && i < self->code.node_count; i++)
        if (owners[i] == INSTR_ITSELF || owners[i] == BYPASSED_MPI)
            cell_add(owners[i] == INSTR_ITSELF ? &time.own : &time.bypassed, costs->node_self[i]);
    return time;
}

static struct profile_foreign_time foreign_time_of(profile *self, int rank, int thread)
{
    struct profile_selection selection = {.rank = rank, .thread = thread};
    struct profile_costs *costs = profile_costs(self, &selection);
    struct profile_foreign_time time = profile_foreign_part(self, costs);
    profile_costs_destroy(costs);
    return time;
}

/* Reading every rank's samples is spared where the totals show that there is nothing to find. */
struct profile_foreign_time profile_foreign_time(profile *self, int rank, int thread)
{
    if (!self->knows_foreign_time) {
        struct profile_foreign_time all = foreign_time_of(self, PROFILE_ALL, PROFILE_ALL);
        double least = (double)self->run.wall * self->run.ranks_measured * LEAST_PERCENT / 100;
        self->has_own_time = all.own > 0 && (double)all.own >= least;
        self->has_bypassed_time = all.bypassed > 0 && (double)all.bypassed >= least;
        self->knows_foreign_time = true;
    }
    struct profile_foreign_time time = {0};
    if (self->has_own_time || self->has_bypassed_time)
        time = foreign_time_of(self, rank, thread);
    return (struct profile_foreign_time){self->has_own_time ? time.own : 0,
                                         self->has_bypassed_time ? time.bypassed : 0};
}
