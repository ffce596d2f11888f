#include "diagnose/account/own.h"

#include "diagnose/account/purposes.h"
#include "merge/tables.h"
#include "schema/core.h"
#include "schema/os.h"
#include "schema/sampler.h"

#include <stdlib.h>

/* Less of all ranks' time is not worth reading each rank's samples for. */
static const double LEAST_SHARE = 0.01;

/* A rank that computes for less of its time outside MPI is there to wait for work that is done
 * elsewhere, as on a device. */
static const double LEAST_COMPUTING = 0.1;

/* Giving a page back takes at least this part of the time that faulting it in does. */
static const double RELEASE_TO_FAULT = 0.02;

/* Larger pages make too many faults pass for first ones, never too few. */
enum { PAGE_BYTES = 4096 };

/* Generous bounds: for filling such a page, and for turning a number into one byte of text. */
enum { SLOWEST_FAULT_NS = 20000, SLOWEST_BYTE_NS = 2000 };

struct reader {
    struct account *account;
    struct stack_purpose *stacks;
    int64_t event;
    struct groups times; /* one rank's, by union own_key */
    double computing;
};

static void add_time(struct reader *self, enum loss_kind kind, const struct stack_purpose *stack,
                     int64_t detail, double time)
{
    const struct profile_frame *caller = stack->caller;
    union own_key key = {{kind, caller ? (int64_t)caller->function : NONE, detail,
                          caller ? string_id(caller->file) : 0, caller ? caller->line : 0}};
    if (time > 0)
        *(double *)groups_get(&self->times, key.cells) += time;
}

/* NULL for a row that is not of the program's own time in that thread. */
static const struct stack_purpose *purpose_in(const struct reader *self, struct row row,
                                              int64_t thread)
{
    const struct profile_code *code = self->account->job->code;
    int64_t stack = row_cell(row, "stack");
    if (stack <= 0 || (size_t)stack >= code->stack_count || row_cell(row, "mpi_function") > 0 ||
        row_cell(row, "samples") <= 0 || (thread != NONE && row_cell(row, "thread") != thread))
        return NULL;
    return self->stacks[stack].purpose == PURPOSE_FOREIGN ? NULL : &self->stacks[stack];
}

static void read_samples(struct reader *self, const struct table *running,
                         const struct table *blocked, int64_t thread)
{
    const struct stack_purpose *stack;
    groups_clear(&self->times);
    self->computing = 0;
    EACH_ROW (row, running) {
        if (row_cell(row, "event") != self->event || !(stack = purpose_in(self, row, thread)))
            continue;
        if (is_file_access(stack->purpose))
            add_time(self, LOSS_IO, stack, stack->purpose, row_amount(row, "weight"));
        else if (stack->purpose != PURPOSE_SYSTEM)
            add_time(self, LOSS_PAGE_FAULTS, stack, stack->purpose, row_amount(row, "kernel_time"));
        self->computing += row_amount(row, "weight");
    }
    const int64_t io = string_id("io"), lock = string_id("lock"), idle = string_id(WAIT_IDLE);
    EACH_ROW (row, blocked) {
        int64_t wait = row_cell(row, "wait");
        if (wait == lock || wait == idle || !(stack = purpose_in(self, row, thread)))
            continue;
        if (wait == io && is_file_access(stack->purpose))
            add_time(self, LOSS_IO, stack, stack->purpose, row_amount(row, "time"));
        else
            add_time(self, LOSS_BLOCKED, stack, wait, row_amount(row, "time"));
    }
}

static const union own_key *key_at(const struct reader *self, size_t number)
{
    return (const union own_key *)groups_key(&self->times, number);
}

static double *time_at(const struct reader *self, size_t number)
{
    return groups_at(&self->times, number);
}

/* `function` and `detail` may be NONE for any. */
static double sum_of(const struct reader *self, int64_t kind, int64_t function, int64_t detail)
{
    double sum = 0;
    for (size_t i = 0; i < groups_count(&self->times); i++) {
        const union own_key *key = key_at(self, i);
        if (key->kind == kind && (function == NONE || key->function == function) &&
            (detail == NONE || key->detail == detail))
            sum += *time_at(self, i);
    }
    return sum;
}

static bool gives_back(const struct groups *functions, int64_t function)
{
    const double *times = groups_find(functions, &function);
    return times[1] >= RELEASE_TO_FAULT * times[0];
}

static void scale(struct reader *self, int64_t kind, int64_t detail, double factor)
{
    for (size_t i = 0; i < groups_count(&self->times); i++)
        if (key_at(self, i)->kind == kind && (detail == NONE || key_at(self, i)->detail == detail))
            *time_at(self, i) *= clamp_share(factor);
}

/* A page's first fault is the price of having it. Faults beyond the peak of the resident set are
 * of pages that were given back; huge pages are few, and show that by their time. It goes first to
 * the functions that are seen to give pages back. */
static void leave_out_first_faults(struct reader *self, struct row process)
{
    double all = sum_of(self, LOSS_PAGE_FAULTS, NONE, NONE),
           pages = row_value(process, "peak_memory") / PAGE_BYTES;
    double again = all * clamp_share(1 - fmin(ratio_of(pages, row_value(process, "minor_faults")),
                                              ratio_of(pages * SLOWEST_FAULT_NS, all)));
    struct groups functions = GROUPS_OF(double[2], 1);
    for (size_t i = 0; i < groups_count(&self->times); i++)
        if (key_at(self, i)->kind == LOSS_PAGE_FAULTS)
            ((double *)groups_get(
                &functions, &key_at(self, i)->function))[key_at(self, i)->detail != PURPOSE_WORK] +=
                *time_at(self, i);
    double sums[2] = {0};
    for (size_t i = 0; i < groups_count(&functions); i++) {
        const double *times = groups_at(&functions, i);
        sums[gives_back(&functions, *groups_key(&functions, i))] += times[0] + times[1];
    }
    double shares[] = {ratio_of(again - sums[1], sums[0]), ratio_of(again, sums[1])};
    for (size_t i = 0; i < groups_count(&self->times); i++)
        if (key_at(self, i)->kind == LOSS_PAGE_FAULTS)
            *time_at(self, i) *=
                clamp_share(shares[gives_back(&functions, key_at(self, i)->function)]);
    groups_clear(&functions);
}

/* The same functions write to strings. */
static void leave_out_formatting_for_no_file(struct reader *self, struct row process)
{
    double bytes = fmax(row_value(process, "written_bytes"), row_value(process, "read_bytes"));
    if (bytes * SLOWEST_BYTE_NS < sum_of(self, LOSS_IO, NONE, PURPOSE_FORMATTING))
        scale(self, LOSS_IO, PURPOSE_FORMATTING, 0);
}

/* The CPU time of the rank's other threads and of its children, which this one may wait for. */
static double work_of_others(const struct job *job, int rank)
{
    struct table *clocks = profile_rank_table(job->profile, TABLE_SAMPLER_CLOCKS, rank);
    struct table *process = profile_rank_table(job->profile, TABLE_CORE_PROCESS, rank);
    double sum = row_amount(row_first(process), "children_cpu");
    EACH_ROW (row, clocks)
        if (row_cell(row, "thread") != job->rank[rank].thread)
            sum += row_amount(row, "user_time") + row_amount(row, "kernel_time") +
                   row_amount(row, "preempted_time");
    table_destroy(clocks);
    table_destroy(process);
    return sum;
}

static void leave_out_waiting_for_work(struct reader *self, int rank)
{
    const struct job *job = self->account->job;
    const struct rank_times *times = &job->rank[rank];
    int64_t sleep = string_id("sleep"), event = string_id("event");
    /* Sleep between the tests of a loop is in the account as MPI time. */
    scale(self, LOSS_BLOCKED, sleep,
          1 - ratio_of(self->account->leftovers[rank].polling,
                       sum_of(self, LOSS_BLOCKED, NONE, sleep)));
    double waiting =
        sum_of(self, LOSS_BLOCKED, NONE, sleep) + sum_of(self, LOSS_BLOCKED, NONE, event);
    double lost = self->computing < LEAST_COMPUTING * times->useful
                      ? 0
                      : 1 - ratio_of(work_of_others(job, rank), waiting);
    scale(self, LOSS_BLOCKED, sleep, lost);
    scale(self, LOSS_BLOCKED, event, lost);
}

static double sum_of_all(const struct reader *self)
{
    double sum = 0;
    for (size_t i = 0; i < groups_count(&self->times); i++)
        sum += *time_at(self, i);
    return sum;
}

static void charge_rank(struct reader *self, int rank)
{
    struct account *account = self->account;
    const struct rank_times *times = &account->job->rank[rank];
    struct table *running = profile_rank_table(account->job->profile, TABLE_SAMPLER_PROFILE, rank);
    struct table *blocked = profile_rank_table(account->job->profile, TABLE_SAMPLER_BLOCKED, rank);
    read_samples(self, running, blocked, times->thread);
    table_destroy(running);
    table_destroy(blocked);
    struct table *process = profile_rank_table(account->job->profile, TABLE_OS_PROCESS, rank);
    leave_out_first_faults(self, row_first(process));
    leave_out_formatting_for_no_file(self, row_first(process));
    table_destroy(process);
    leave_out_waiting_for_work(self, rank);
    /* Samples are estimates, and the clocks are exact. */
    double factor =
        clamp_share(ratio_of(times->useful - times->preempted_working, sum_of_all(self)));
    for (size_t i = 0; i < groups_count(&self->times); i++) {
        const union own_key *key = key_at(self, i);
        double time = factor * *time_at(self, i);
        if (time > 0) {
            account_add(account, (union loss_key){{key->kind, NONE, key->function, rank}},
                        (struct cost){time});
            *(double *)groups_get(&account->own_details, key->cells) += time;
        }
    }
}

void account_charge_own_losses(struct account *account)
{
    const struct job *job = account->job;
    struct reader self = {account, purposes_of_stacks(job->code),
                          string_id(profile_time_event(job->profile)), GROUPS_OF(double, 5)};
    read_samples(&self, profile_totals(job->profile, TABLE_SAMPLER_PROFILE),
                 profile_totals(job->profile, TABLE_SAMPLER_BLOCKED), NONE);
    bool matters = sum_of_all(&self) >= LEAST_SHARE * job->rank_time;
    for (int rank = 0; matters && rank < job->run->ranks; rank++)
        if (job->rank[rank].measured)
            charge_rank(&self, rank);
    groups_clear(&self.times);
    free(self.stacks);
}
