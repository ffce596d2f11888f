/* What groups of neighbouring ranks did in equal slices of time. Each rank's time counts from its
 * own start, since the clocks of hosts may disagree. */
#include "report/data/data.h"
#include "report/slices.h"
#include "schema/mpi.h"
#include "schema/sampler.h"

#include <stdlib.h>
#include <string.h>

enum part { COMPUTE, OPENMP, TRANSFER, UNSPLIT, WAITING, OPEN, OFF_CPU, PART_COUNT };

/* Those that the split of the `time` section has are named alike. */
static const char *const part_names[PART_COUNT] = {"compute", "openmp_wait", "transfer", "unsplit",
                                                   "wait",    "open_calls",  "off_cpu"};

struct group {
    double parts[MOST_SLICES][PART_COUNT];
};

struct activity {
    struct report *report;
    struct slicing slicing;
    int group_size;
    struct group *groups, all;
    bool *is_openmp_wait; /* by node; NULL if none is */
};

static bool *find_openmp_waits(const struct profile_code *code)
{
    bool *waits = memory_array(code->node_count, sizeof *waits), has_any = false;
    for (size_t i = 1; i < code->node_count; i++) {
        const char *name = code->functions[code->nodes[i].function].name;
        has_any |= waits[i] = waits[code->nodes[i].parent] || strcmp(name, MARKER_IDLE) == 0 ||
                              strcmp(name, MARKER_LOCK) == 0;
    }
    if (has_any)
        return waits;
    free(waits);
    return NULL;
}

/* The part of a rank's CPU time outside MPI that went on spinning in an OpenMP runtime. The merge
 * slices the time before it knows any names, so this comes from the samples that it kept. */
static void find_spinning(const struct activity *self, int rank, double shares[MOST_SLICES])
{
    profile *run = self->report->profile;
    const struct profile_code *code = profile_code(run);
    struct table *log = profile_rank_table(run, TABLE_SAMPLER_SAMPLES, rank);
    int time = table_column(log, "time"), event = table_column(log, "event");
    int stack = table_column(log, "stack"), call = table_column(log, "mpi_function");
    int weight = table_column(log, "weight");
    int64_t clock = string_id(profile_time_event(run));
    double slices[2][MOST_SLICES] = {0}, sums[2] = {0};
    for (size_t row = 0; row < table_rows(log); row++) {
        int64_t end = table_cell(log, row, time), length = table_cell(log, row, weight);
        uint64_t path = (uint64_t)table_cell(log, row, stack);
        if (table_cell(log, row, event) != clock || table_cell(log, row, call) > 0 || end < 0 ||
            length <= 0 || path >= code->stack_count)
            continue;
        bool spins = self->is_openmp_wait[code->stacks[path].node];
        slices_add(slices[spins], self->slicing, end - length, end, 1);
        sums[spins] += (double)length;
    }
    for (int i = 0; i < self->slicing.count; i++) {
        double all = slices[0][i] + slices[1][i];
        shares[i] = all > 0 ? slices[1][i] / all : fmax(ratio_of(sums[1], sums[0] + sums[1]), 0);
    }
    table_destroy(log);
}

static void find_open_calls(const struct activity *self, int rank, double slices[MOST_SLICES])
{
    struct table *calls = profile_rank_table(self->report->profile, TABLE_MPI_OPEN_CALLS, rank);
    int64_t wall = self->report->run->rank[rank].wall;
    EACH_ROW (call, calls)
        if (*row_text(call, "function") && row_cell(call, "duration") > 0 && wall > 0)
            slices_add(slices, self->slicing, wall - row_cell(call, "duration"), wall, 1);
    table_destroy(calls);
}

/* Waiting is estimated for a rank's whole run, so all its slices get one proportion. */
static void split_mpi(struct report *report, int rank, double shares[PART_COUNT])
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    struct waiting waiting = diagnosis ? diagnosis->rank_waits[rank] : WAITING_NOT_MEASURED;
    double whole = fmax(cell_value(report->run->rank[rank].mpi_time) + (double)waiting.polling,
                        (double)waiting.examined);
    double known = fmax(ratio_of((double)waiting.examined, whole), 0);
    shares[WAITING] = fmin(fmax(ratio_of(cell_value(waiting.ns), whole), 0), known);
    shares[TRANSFER] = known - shares[WAITING];
    shares[UNSPLIT] = 1 - known;
}

static int add_rank(const struct table *rows, int rank, void *user)
{
    struct activity *self = user;
    double alive[MOST_SLICES] = {0}, cpu[MOST_SLICES] = {0}, mpi[MOST_SLICES] = {0};
    double spinning[MOST_SLICES] = {0}, open[MOST_SLICES] = {0}, shares[PART_COUNT] = {0};
    int starts = table_column(rows, "start"), ends = table_column(rows, "end");
    int computes = table_column(rows, "compute"), mpis = table_column(rows, "mpi");
    for (size_t row = 0; row < table_rows(rows); row++) {
        int64_t start = table_cell(rows, row, starts), end = table_cell(rows, row, ends);
        int64_t outside = table_cell(rows, row, computes), inside = table_cell(rows, row, mpis);
        if (start < 0 || end <= start || outside < 0 || inside < 0)
            continue;
        slices_add(alive, self->slicing, start, end, 1);
        slices_add(cpu, self->slicing, start, end, (double)outside / (double)(end - start));
        slices_add(mpi, self->slicing, start, end, (double)inside / (double)(end - start));
    }
    if (self->is_openmp_wait)
        find_spinning(self, rank, spinning);
    if (!self->report->run->complete)
        find_open_calls(self, rank, open);
    split_mpi(self->report, rank, shares);
    for (int i = 0; i < self->slicing.count; i++) {
        /* Samples in an open call add up to its time only on average. */
        double returned = open[i] < alive[i] * 0.999 ? fmax(mpi[i] - open[i], 0) : 0;
        double parts[PART_COUNT] = {[COMPUTE] = cpu[i] * (1 - spinning[i]),
                                    [OPENMP] = cpu[i] * spinning[i],
                                    [OPEN] = open[i],
                                    [OFF_CPU] = alive[i] - cpu[i] - returned - open[i]};
        for (int part = 0; part < PART_COUNT; part++) {
            double time = parts[part] + shares[part] * returned;
            self->groups[rank / self->group_size].parts[i][part] += time;
            self->all.parts[i][part] += time;
        }
    }
    return 0;
}

/* Percentages of the group's time, or of its CPU time where threads make that the greater. A part
 * that is never there is left out. */
static json_t *group_json(const struct group *group, int count)
{
    json_t *lists = json_object();
    for (int part = 0; part < PART_COUNT; part++) {
        json_t *list = json_array();
        bool is_there = part == COMPUTE;
        for (int i = 0; i < count; i++) {
            double whole = 0;
            for (int other = 0; other < PART_COUNT; other++)
                whole += fmax(group->parts[i][other], 0);
            long percent = whole > 0 ? lround(100 * fmax(group->parts[i][part], 0) / whole) : 0;
            json_array_append_new(list, whole > 0 ? json_integer(percent) : json_null());
            is_there |= percent > 0;
        }
        if (is_there)
            json_object_set(lists, part_names[part], list);
        json_decref(list);
    }
    return lists;
}

json_t *data_activity(struct report *report, int group_size)
{
    if (profile_row_count(report->profile, "profile/activity") <= 0)
        return json_null();
    size_t count = (size_t)((report->run->ranks + group_size - 1) / group_size);
    struct activity self = {report, slicing_of(report->run), group_size,
                            memory_array(count, sizeof *self.groups),
                            .is_openmp_wait = find_openmp_waits(profile_code(report->profile))};
    profile_each_rank(report->profile, "profile/activity", add_rank, &self);
    json_t *groups = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(groups, group_json(&self.groups[i], self.slicing.count));
    free(self.groups);
    free(self.is_openmp_wait);
    return JSON_OBJECT({"all", group_json(&self.all, self.slicing.count)}, {"groups", groups});
}
