/* Time outside the recorded MPI calls that samples show to be instr's, OpenMP's, or MPI's. */
#include "profile/private.h"
#include "store/memory.h"
#include "store/row.h"
#include "symbols/runtimes.h"

#include <fnmatch.h>
#include <string.h>

enum owner { PROGRAM, INSTR_ITSELF, BYPASSED_MPI, OTHER_MPI, OPENMP };

enum { LEAST_PERCENT = 1 };

/* "Send" for MPI_Send, PMPI_Send, pmpi_send_ and ompi_send_f; NULL for the library's insides. */
static const char *standard_name(const char *symbol)
{
    static const char *const patterns[] = {"MPI_*", "PMPI_*", "ompi_*_f", NULL};
    for (const char *const *pattern = patterns; *pattern; pattern++) {
        if (fnmatch(*pattern, symbol, FNM_CASEFOLD) != 0)
            continue;
        const char *name = strchr(symbol, '_') + 1;
        static const char *const endings[] = {"_", "_", "_f", "_f08", "_f08ts", "_c", NULL};
        size_t length = strlen(name);
        for (const char *const *ending = endings; *ending; ending++)
            if (length > strlen(*ending) &&
                strncmp(name + length - strlen(*ending), *ending, strlen(*ending)) == 0)
                length -= strlen(*ending);
        return memory_format("%.*s", (int)length, name);
    }
    return NULL;
}

/* Local functions, such as MPI_Wtime and MPI_Pack, are left unwrapped on purpose. */
static bool is_recorded_call(const char *symbol)
{
    static const char *const unrecorded[] = {
#include "analysis/profile/local_functions.inc"
        "Init", "Init_thread", "Finalize", "Session_init", "Session_finalize", "Pcontrol", NULL};
    const char *name = standard_name(symbol);
    for (const char *const *pattern = unrecorded; name && *pattern; pattern++)
        if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
            return false;
    return name;
}

/* By name where it is linked into the program. */
static bool is_instr(const struct profile_function *function)
{
    static const char *const entries[] = {MARKER_OWN, "instr_wrap_", "instr_mpi_", "instr_region_",
                                          NULL};
    for (const char *const *entry = entries; *entry; entry++)
        if (strncmp(function->name, *entry, strlen(*entry)) == 0)
            return true;
    return false;
}

static enum owner owner_of(const struct profile_code *code, const struct profile_function *function,
                           enum owner of_caller)
{
    bool is_mpi =
        function->kind == PROFILE_MPI || library_is_mpi(code->modules[function->module].name);
    if (is_instr(function))
        return INSTR_ITSELF;
    if (strcmp(function->name, MARKER_IDLE) == 0 || strcmp(function->name, MARKER_LOCK) == 0)
        return OPENMP;
    if (!is_mpi || of_caller == BYPASSED_MPI)
        return of_caller;
    return of_caller == PROGRAM && function->kind != PROFILE_MPI && is_recorded_call(function->name)
               ? BYPASSED_MPI
               : OTHER_MPI;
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
        else if (owners[i] == OPENMP)
            cell_add(&time.openmp, costs->node_self[i]);
    return time;
}

static struct profile_foreign_time part_in(profile *self, const char *column, int rank, int thread)
{
    struct profile_costs *costs = profile_costs(
        self, &(struct profile_selection){.column = column, .rank = rank, .thread = thread});
    struct profile_foreign_time time = profile_foreign_part(self, costs);
    profile_costs_destroy(costs);
    return time;
}

/* Preemption is no cost of instr's, whichever code the sample after it finds. */
static struct profile_foreign_time foreign_time_of(profile *self, int rank, int thread)
{
    struct profile_foreign_time time = part_in(self, "weight", rank, thread),
                                blocked = part_in(self, PROFILE_BLOCKED, rank, thread),
                                preempted = part_in(self, "preempted_time", rank, thread);
    cell_add(&time.own, blocked.own);
    cell_add(&time.bypassed, blocked.bypassed);
    cell_add(&time.bypassed, preempted.bypassed);
    cell_add(&time.openmp, blocked.openmp);
    cell_add(&time.openmp, preempted.openmp);
    time.bypassed_preempted = preempted.bypassed;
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
        self->has_openmp_time = all.openmp > 0 && (double)all.openmp >= least;
        self->knows_foreign_time = true;
    }
    struct profile_foreign_time time = {0};
    if (self->has_own_time || self->has_bypassed_time || self->has_openmp_time)
        time = foreign_time_of(self, rank, thread);
    return (struct profile_foreign_time){self->has_own_time ? time.own : 0,
                                         self->has_bypassed_time ? time.bypassed : 0,
                                         self->has_openmp_time ? time.openmp : 0,
                                         self->has_bypassed_time ? time.bypassed_preempted : 0};
}
