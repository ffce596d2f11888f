/* Where the threads' time went, from their clocks and not from samples. */
#include "report/data/data.h"
#include "schema/core.h"
#include "schema/mpi.h"
#include "schema/sampler.h"

#include <stdlib.h>
#include <string.h>

enum clock {
    TOTAL,
    IN_MPI,
    IN_OPEN_CALL,
    USER,
    KERNEL,
    BLOCKED,
    PREEMPTED,
    SUSPENDED,
    OWN,
    BYPASSED,
    IN_OPENMP,
    CLOCK_COUNT
};

struct thread_times {
    int64_t rank, index, kind, name, count;
    int64_t ns[CLOCK_COUNT];
};

struct threads {
    struct keyset keys; /* rank, thread */
    struct thread_times *times;
    size_t count;
};

static struct thread_times no_times(void)
{
    struct thread_times times = {0};
    for (int clock = 0; clock < CLOCK_COUNT; clock++)
        times.ns[clock] = INSTR_NOT_MEASURED;
    return times;
}

static void add_times(struct thread_times *sum, const struct thread_times *times)
{
    cell_add(&sum->count, times->count);
    for (int clock = 0; clock < CLOCK_COUNT; clock++)
        cell_add(&sum->ns[clock], times->ns[clock]);
}

static struct thread_times *find_thread(const struct threads *threads, struct row row)
{
    int64_t key[] = {row_cell(row, "rank"), row_cell(row, "thread")};
    ptrdiff_t found = keyset_find(&threads->keys, key);
    return found < 0 ? NULL : &threads->times[found];
}

static void read_lives(struct report *report, struct threads *threads, const struct table *rows)
{
    EACH_ROW (row, rows) {
        int64_t key[] = {row_cell(row, "rank"), row_cell(row, "thread")};
        if (!report_shows(report, key[0], key[1]) ||
            keyset_add(&threads->keys, key) < threads->count)
            continue;
        struct thread_times *times = APPEND(threads->times, threads->count);
        *times = no_times();
        times->rank = key[0];
        times->index = key[1];
        times->kind = row_cell(row, "kind");
        times->name = row_cell(row, "name");
        times->count = row_cell(row, "threads");
        times->ns[TOTAL] = row_cell(row, "time");
        times->ns[IN_MPI] = row_cell(row, "mpi_time");
    }
}

static void read_clocks(const struct threads *threads, const struct table *rows)
{
    struct thread_times *times;
    EACH_ROW (row, rows) {
        if (!(times = find_thread(threads, row)))
            continue;
        times->ns[USER] = row_cell(row, "user_time");
        times->ns[KERNEL] = row_cell(row, "kernel_time");
        times->ns[BLOCKED] = row_cell(row, "blocked_time");
        times->ns[PREEMPTED] = row_cell(row, "preempted_time");
        times->ns[SUSPENDED] = row_cell(row, "suspended_time");
    }
}

static void read_open_calls(const struct threads *threads, const struct table *rows)
{
    struct thread_times *times;
    EACH_ROW (row, rows)
        if (*row_text(row, "function") && (times = find_thread(threads, row)))
            times->ns[IN_OPEN_CALL] = row_cell(row, "duration");
}

static struct threads read_threads(struct report *report)
{
    struct threads threads = {.keys = {.width = 2}};
    read_lives(report, &threads, profile_table(report->profile, TABLE_CORE_THREADS));
    read_clocks(&threads, profile_table(report->profile, TABLE_SAMPLER_CLOCKS));
    if (!report->run->complete)
        read_open_calls(&threads, profile_table(report->profile, TABLE_MPI_OPEN_CALLS));
    return threads;
}

static void release(struct threads *threads)
{
    keyset_clear(&threads->keys);
    free(threads->times);
}

static void put_clocks(json_t *row, const struct thread_times *times)
{
    json_put(row, "user_s", json_seconds(times->ns[USER]));
    json_put(row, "kernel_s", json_seconds(times->ns[KERNEL]));
    json_put(row, "blocked_s", json_seconds(times->ns[BLOCKED]));
    json_put(row, "preempted_s", json_seconds(times->ns[PREEMPTED]));
    json_put(row, "suspended_s", json_seconds(times->ns[SUSPENDED]));
}

static json_t *thread_group(const struct thread_times *times)
{
    json_t *row = JSON_OBJECT(
        {"threads", json_cell(times->count)}, {"time_s", json_seconds(times->ns[TOTAL])},
        {"mpi_s", json_seconds(cell_merge(INSTR_SUM, times->ns[IN_MPI], times->ns[IN_OPEN_CALL]))});
    put_clocks(row, times);
    return row;
}

json_t *data_threads(struct report *report)
{
    struct threads threads = read_threads(report);
    struct threads groups = {.keys = {.width = 2}};
    for (size_t i = 0; i < threads.count; i++) {
        const struct thread_times *times = &threads.times[i];
        size_t group = keyset_add(&groups.keys, (int64_t[]){times->index, times->kind});
        if (group == groups.count)
            *APPEND(groups.times, groups.count) = *times;
        else
            add_times(&groups.times[group], times);
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < groups.count; i++) {
        const struct thread_times *times = &groups.times[i];
        json_t *row = JSON_OBJECT({"thread", json_cell(times->index)},
                                  {"kind", json_text(string_text(times->kind))},
                                  {"name", json_text_or_null(string_text(times->name))});
        json_object_update_new(row, thread_group(times));
        json_array_append_new(rows, row);
    }
    release(&groups);
    release(&threads);
    return rows;
}

static struct waiting waiting_of(struct report *report, int rank)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    if (!diagnosis || report->thread != PROFILE_ALL)
        return WAITING_NOT_MEASURED;
    return rank == PROFILE_ALL ? diagnosis->waiting : diagnosis->rank_waits[rank];
}

/* Threads that never call MPI are kept apart: a few idle helpers would drown the split. */
struct roles {
    struct thread_times callers, workers, progress;
};

/* Releases the threads. */
static struct roles sum_by_role(struct report *report, struct threads threads)
{
    struct roles roles = {no_times(), no_times(), no_times()};
    for (size_t i = 0; i < threads.count; i++) {
        struct thread_times *times = &threads.times[i];
        const char *kind = string_text(times->kind);
        bool is_caller = strcmp(kind, "main") == 0 || times->ns[IN_MPI] > 0 ||
                         times->ns[IN_OPEN_CALL] > 0 || report->thread != PROFILE_ALL;
        if (is_caller && profile_time_event(report->profile)) {
            struct profile_foreign_time foreign =
                profile_foreign_time(report->profile, (int)times->rank, (int)times->index);
            times->ns[OWN] = foreign.own;
            times->ns[BYPASSED] = foreign.bypassed;
            times->ns[IN_OPENMP] = foreign.openmp;
        }
        add_times(is_caller             ? &roles.callers
                  : strcmp(kind, "mpi") ? &roles.workers
                                        : &roles.progress,
                  times);
    }
    release(&threads);
    return roles;
}

/* Keeps NAN, as fmax would not. */
static json_t *at_least_0(double seconds)
{
    return json_figure(seconds < 0 ? 0 : seconds);
}

static void put_split(json_t *row, const struct thread_times *times, struct waiting waiting)
{
    int64_t in_mpi = times->ns[IN_MPI];
    if (cell_is_known(in_mpi))
        cell_add(&in_mpi, waiting.polling);
    double total = cell_seconds(times->ns[TOTAL]), mpi = cell_seconds(in_mpi);
    double open = isnan(total) ? NAN : fmax(cell_seconds(times->ns[IN_OPEN_CALL]), 0);
    double unsplit = cell_seconds(waiting_unsplit(waiting, in_mpi));
    double elsewhere =
        fmax(cell_seconds(times->ns[SUSPENDED]), 0) + fmax(cell_seconds(times->ns[OWN]), 0) +
        fmax(cell_seconds(times->ns[BYPASSED]), 0) + fmax(cell_seconds(times->ns[IN_OPENMP]), 0);
    json_put(row, "compute_s", at_least_0(total - mpi - open - elsewhere));
    json_put(row, "mpi_s", json_seconds(in_mpi));
    json_put(row, "polling_s", json_seconds(waiting.polling));
    json_put(row, "transfer_s", at_least_0(mpi - unsplit - cell_seconds(waiting.ns)));
    json_put(row, "wait_s", json_seconds(waiting.ns));
    json_put(row, "unsplit_s", json_figure(unsplit));
    json_put(row, "open_calls_s", json_figure(open));
    json_put(row, "bypassed_mpi_s", json_seconds(times->ns[BYPASSED]));
    json_put(row, "openmp_wait_s", json_seconds(times->ns[IN_OPENMP]));
    json_put(row, "instr_s", json_seconds(times->ns[OWN]));
    json_put(row, "suspended_s", json_seconds(times->ns[SUSPENDED]));
}

void data_put_rank_split(struct report *report, json_t *row, int rank)
{
    struct table *lives = profile_rank_table(report->profile, TABLE_CORE_THREADS, rank);
    struct table *calls = report->run->complete
                              ? NULL
                              : profile_rank_table(report->profile, TABLE_MPI_OPEN_CALLS, rank);
    struct threads threads = {.keys = {.width = 2}};
    read_lives(report, &threads, lives);
    struct table *clocks = profile_rank_table(report->profile, TABLE_SAMPLER_CLOCKS, rank);
    read_clocks(&threads, clocks);
    table_destroy(clocks);
    read_open_calls(&threads, calls);
    struct roles roles = sum_by_role(report, threads);
    put_split(row, &roles.callers, waiting_of(report, rank));
    table_destroy(lives);
    table_destroy(calls);
}

json_t *data_time(struct report *report)
{
    struct roles roles = sum_by_role(report, read_threads(report));
    struct waiting waiting = waiting_of(report, report->rank);
    json_t *section = JSON_OBJECT({"threads", json_cell(roles.callers.count)},
                                  {"total_s", json_seconds(roles.callers.ns[TOTAL])});
    put_split(section, &roles.callers, waiting);
    const struct diagnosis *diagnosis = report_shows_all(report) ? report_diagnosis(report) : NULL;
    int64_t lost = diagnosis ? 0 : INSTR_NOT_MEASURED;
    for (size_t i = 0; diagnosis && i < diagnosis->loss_count; i++)
        cell_add(&lost, diagnosis->losses[i].cost_ns);
    json_put(section, "lost_s", json_seconds(lost));
    json_put(section, "serial_s", json_figure(diagnosis ? data_serial_seconds(report) : NAN));
    json_put(section, "wait_instances", json_cell(waiting.instances));
    json_put(section, "wait_exact", json_boolean(report_waiting_is_exact(report)));
    put_clocks(section, &roles.callers);
    struct row process = row_first(report_totals(report, TABLE_CORE_PROCESS));
    static const char *const outside[] = {"before_init",  "init",           "finalize",
                                          "children_cpu", "unmeasured_cpu", NULL};
    for (const char *const *name = outside; *name; name++)
        json_put(section, memory_format("%s_s", *name), json_seconds(row_cell(process, *name)));
    json_put(section, "other_threads",
             roles.workers.count ? thread_group(&roles.workers) : json_null());
    json_put(section, "mpi_threads",
             roles.progress.count ? thread_group(&roles.progress) : json_null());
    return section;
}

static void add_part(json_t *parts, const char *name, int64_t count, int64_t time)
{
    json_array_append_new(parts, JSON_OBJECT({"part", json_text(name)}, {"count", json_cell(count)},
                                             {"time_s", json_seconds(time)}));
}

static int64_t own_part(struct report *report, const char *column)
{
    return profile_foreign_part(report->profile,
                                report_time_costs(report, column, PROFILE_ANYWHERE))
        .own;
}

json_t *data_overhead(struct report *report)
{
    const struct table *costs = report_totals(report, TABLE_CORE_COST);
    if (table_rows(costs) == 0)
        return json_null();
    json_t *parts = json_array();
    int64_t sum = INSTR_NOT_MEASURED, visible = 0;
    EACH_ROW (row, costs) {
        static const char *const unsampled[] = {"samples", "flushes", "start", NULL};
        cell_add(&sum, row_cell(row, "time"));
        if (!string_starts_with_any(row_text(row, "part"), unsampled))
            cell_add(&visible, row_cell(row, "time"));
        add_part(parts, row_text(row, "part"), row_cell(row, "count"), row_cell(row, "time"));
    }
    /* The estimate is never below what the samples show. */
    int64_t sampled = own_part(report, "weight");
    cell_add(&sampled, own_part(report, PROFILE_BLOCKED));
    if (sampled > visible && visible >= 0) {
        cell_add(&sum, sampled - visible);
        add_part(parts, "more that samples show", own_part(report, "samples"), sampled - visible);
    }
    int64_t whole = INSTR_NOT_MEASURED; /* with its pauses, in which flushes go on */
    for (int rank = 0; rank < report->run->ranks; rank++)
        if (report_shows(report, rank, PROFILE_ALL))
            cell_add(&whole, report->run->rank[rank].wall);
    return JSON_OBJECT({"time_s", json_seconds(sum)},
                       {"share", json_figure(ratio_of(cell_value(sum), cell_value(whole)))},
                       {"parts", data_sort(parts, "time_s")});
}
