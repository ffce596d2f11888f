/* Reads the ranks' windows, as many as memory allows. */
#include "diagnose/function_class.h"
#include "diagnose/matching/loading.h"
#include "schema/mpi.h"
#include "schema/waits.h"
#include "store/memory.h"

#include <stdlib.h>

enum { MOST_ROWS = 1500000, LEVELS = 64 };

/* Besides those of the schema. */
enum { THREAD = WINDOWS_COLUMN_COUNT, LEVEL, COLUMN_COUNT };

struct loader {
    struct timeline *timeline;
    const bool *wanted;
    int columns[COLUMN_COUNT];
    size_t rows_by_level[LEVELS], most_of_a_rank;
    int least_level;
};

struct row_place {
    int64_t thread, number;
    size_t index;
};

static int level_of(const struct loader *self, const struct table *rows, size_t row)
{
    return (int)(table_cell(rows, row, self->columns[LEVEL]) & (LEVELS - 1));
}

static int count_levels(const struct table *rows, int rank, void *user)
{
    (void)rank;
    struct loader *self = user;
    for (size_t row = 0; row < table_rows(rows); row++)
        self->rows_by_level[level_of(self, rows, row)]++;
    return 0;
}

static int compare_places(const void *left, const void *right)
{
    const struct row_place *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Off-CPU time with a sleep in it is taken for preemption as far as the thread's blocked time
 * cannot account for it, even twice over. */
static void resolve_sleeps(struct timeline *timeline, const struct thread *thread)
{
    const struct rank_times *times = &timeline->job->rank[thread->rank];
    double slept = 0, covered = 0;
    int32_t end = thread->first_call + thread->call_count;
    for (int32_t i = thread->first_call; i < end; i++) {
        slept += timeline->calls[i].slept;
        covered += timeline->calls[i].end - segment_start(timeline, i);
    }
    double share = clamp_share(1 - ratio_of(2 * times->blocked * covered, slept * times->time));
    for (int32_t i = thread->first_call; i < end; i++) {
        struct call *call = &timeline->calls[i];
        if (thread->index == times->thread && times->preempted > 0)
            call->preempted += (float)(share * call->slept);
        double length = call->start - segment_start(timeline, i);
        call->suspended = (float)fmin(call->suspended, length);
        call->preempted = (float)fmax(fmin(call->preempted, length - call->suspended), 0);
    }
}

static void add_call(struct timeline *timeline, struct pending *pending, struct call call)
{
    int32_t index = (int32_t)timeline->call_count;
    call.thread = (int32_t)timeline->thread_count - 1;
    call.window = pending->begins_window ? index : timeline->calls[index - 1].window;
    call.start =
        pending->begins_window ? call.start : fmax(call.start, timeline->calls[index - 1].end);
    call.end = fmax(call.end, call.start);
    call.release = call.start;
    call.collective = NONE;
    call.first_operation = (int32_t)pending->first_operation;
    call.operation_count =
        (uint16_t)fmin((double)(timeline->operation_count - pending->first_operation), UINT16_MAX);
    for (size_t i = 0; i < pending->note_count; i++) {
        float time = (float)pending->notes[i].time;
        bool is_inside = pending->notes[i].start >= call.start;
        if (pending->notes[i].operation == INSTR_OP_SUSPENDED)
            call.suspended += time;
        else if (pending->notes[i].operation == INSTR_OP_PREEMPTED)
            *(is_inside ? &call.stalled : &call.preempted) += time;
        else if (!is_inside)
            call.slept += time;
    }
    *APPEND(timeline->calls, timeline->call_count) = call;
    timeline->threads[call.thread].call_count++;
    *pending = (struct pending){.first_operation = timeline->operation_count};
}

static void add_operation(struct timeline *timeline, struct operation done, const int64_t *bytes)
{
    *APPEND(timeline->operations, timeline->operation_count) = done;
    if (!timeline->is_for_export)
        return;
    timeline->recorded_operations =
        memory_reserve(timeline->recorded_operations, &timeline->recorded_room,
                       timeline->operation_count, sizeof *timeline->recorded_operations);
    int64_t size = (int64_t)done.size;
    timeline->recorded_operations[timeline->operation_count - 1] =
        (struct recorded_operation){done.posted, bytes ? bytes[0] : size, bytes ? bytes[1] : size};
}

/* Where the program works between its tests, a loop of them is work. */
static void adjust_row(const struct timeline *timeline, const struct thread *thread, int64_t *cells)
{
    if (cells[WINDOWS_FLAGS] & WAITS_ROW_STOP)
        cells[WINDOWS_START] = timeline->job->run->rank[thread->rank].wall;
    const struct rank_times *times = &timeline->job->rank[thread->rank];
    if (times->works_between_tests && thread->index == times->thread &&
        cells[WINDOWS_FLAGS] & INSTR_RECORD_CALL &&
        mpi_function_is_test(string_text(cells[WINDOWS_FUNCTION]))) {
        cells[WINDOWS_START] = cell_merge(INSTR_SUM, cells[WINDOWS_START], cells[WINDOWS_DURATION]);
        cells[WINDOWS_DURATION] = 0;
    }
}

void timeline_add_row(struct timeline *timeline, struct pending *pending, int64_t *cells,
                      const int64_t *bytes)
{
    const struct thread *thread = &timeline->threads[timeline->thread_count - 1];
    adjust_row(timeline, thread, cells);
    double origin = rank_origin(timeline->job->run, thread->rank);
    double start = origin + amount_of(cells[WINDOWS_START]),
           duration = amount_of(cells[WINDOWS_DURATION]);
    int64_t operation = cells[WINDOWS_OPERATION], flags = cells[WINDOWS_FLAGS];
    struct call call = {start, start + duration};
    if (operation == INSTR_OP_RESUMED) {
        pending->begins_window = call.is_resume = true;
        call.end = start;
        call.site = (int32_t)keyset_add(&timeline->sites, (int64_t[]){0, 0});
        add_call(timeline, pending, call);
        return;
    }
    if (operation >= INSTR_OP_BLOCKED) {
        if (pending->note_count < sizeof pending->notes / sizeof *pending->notes)
            pending->notes[pending->note_count++] =
                (__typeof__(*pending->notes)){start, duration, operation};
        return;
    }
    struct operation done = {start,
                             cells[WINDOWS_COMM],
                             (int32_t)timeline->call_count,
                             (int32_t)cells[WINDOWS_PEER],
                             (int32_t)cells[WINDOWS_TAG],
                             (int32_t)cells[WINDOWS_MEMBERS],
                             (uint32_t)cells[WINDOWS_NUMBER],
                             (int32_t)timeline->call_count,
                             NONE,
                             (float)amount_of(cells[WINDOWS_SIZE]),
                             (uint8_t)(operation > 0 ? operation : 0),
                             (uint8_t)flags};
    /* All ranks take part in the end, as in a collective on a communicator of their own. */
    if (flags & WAITS_ROW_STOP)
        done = (struct operation){start,
                                  END_COMM,
                                  done.call,
                                  INSTR_MPI_NO_PEER,
                                  0,
                                  timeline->job->run->ranks,
                                  1,
                                  done.call,
                                  NONE,
                                  0,
                                  INSTR_OP_COLLECTIVE,
                                  INSTR_RECORD_POSTS | INSTR_RECORD_COMPLETES};
    if (done.operation || done.flags & INSTR_RECORD_COMPLETES)
        add_operation(timeline, done, bytes);
    if (flags & INSTR_RECORD_CALL) {
        call.site = (int32_t)keyset_add(&timeline->sites,
                                        (int64_t[]){cells[WINDOWS_FUNCTION], cells[WINDOWS_SITE]});
        add_call(timeline, pending, call);
    }
}

/* The call in which the last thread was cut off has no row, but is what a viewer must show. */
static void add_open_call(struct timeline *timeline)
{
    const struct thread *thread = &timeline->threads[timeline->thread_count - 1];
    const struct profile_run *run = timeline->job->run;
    struct table *calls =
        profile_rank_table(timeline->job->profile, TABLE_MPI_OPEN_CALLS, thread->rank);
    struct row open = row_where(calls, "thread", thread->index);
    double end = rank_origin(run, thread->rank) + amount_of(run->rank[thread->rank].wall);
    double start = end - row_amount(open, "duration");
    double reached = thread->call_count ? timeline->calls[timeline->call_count - 1].end : 0;
    /* A trace may go on past the last flush. */
    if (*row_text(open, "function") && reached < (start + end) / 2)
        add_call(
            timeline,
            &(struct pending){.first_operation = timeline->operation_count, .begins_window = true},
            (struct call){fmax(start, reached), end,
                          .site = (int32_t)keyset_add(
                              &timeline->sites,
                              (int64_t[]){row_cell(open, "function"), row_cell(open, "site")})});
    table_destroy(calls);
}

void timeline_end_thread(struct timeline *timeline, const struct pending *pending)
{
    timeline->operation_count = pending->first_operation;
    if (timeline->is_for_export && !timeline->job->run->complete)
        add_open_call(timeline);
    resolve_sleeps(timeline, &timeline->threads[timeline->thread_count - 1]);
}

/* Sorted, without repeats. If they are too many, those nearest the last anchor. */
static struct row_place *choose_rows(const struct loader *self, const struct table *rows,
                                     size_t *first, size_t *end)
{
    struct row_place *places = memory_array(table_rows(rows), sizeof *places);
    size_t count = 0;
    for (size_t row = 0; row < table_rows(rows); row++)
        if (level_of(self, rows, row) >= self->least_level)
            places[count++] =
                (struct row_place){table_cell(rows, row, self->columns[THREAD]),
                                   table_cell(rows, row, self->columns[WINDOWS_ROW]), row};
    qsort(places, count, sizeof *places, compare_places);
    *first = *end = 0;
    for (size_t i = 0; i < count; i++)
        if (!*end || compare_places(&places[i], &places[*end - 1]))
            places[(*end)++] = places[i];
    if (*end > self->most_of_a_rank) {
        size_t spare =
            WAITS_ROWS_AFTER - (size_t)fmin(WAITS_ROWS_AFTER, (double)self->most_of_a_rank / 4);
        *end -= spare < *end - self->most_of_a_rank ? spare : *end - self->most_of_a_rank;
        *first = *end - self->most_of_a_rank;
    }
    return places;
}

static int load_rank(const struct table *rows, int rank, void *user)
{
    const struct loader *self = user;
    struct timeline *timeline = self->timeline;
    if (self->wanted && !self->wanted[rank])
        return 0;
    size_t first, end;
    struct row_place *places = choose_rows(self, rows, &first, &end);
    struct pending pending = {.first_operation = timeline->operation_count};
    for (size_t i = first; i < end; i++) {
        bool is_new = i == first || places[i].thread != places[i - 1].thread;
        if (is_new)
            *APPEND(timeline->threads, timeline->thread_count) =
                (struct thread){rank, places[i].thread, (int32_t)timeline->call_count};
        if (is_new || places[i].number - 1 != places[i - 1].number) {
            timeline->operation_count = pending.first_operation;
            pending =
                (struct pending){.first_operation = pending.first_operation, .begins_window = true};
        }
        int64_t cells[WINDOWS_COLUMN_COUNT];
        for (int column = 0; column < WINDOWS_COLUMN_COUNT; column++)
            cells[column] = table_cell(rows, places[i].index, self->columns[column]);
        timeline_add_row(timeline, &pending, cells, NULL);
        if (i + 1 == end || places[i + 1].thread != places[i].thread)
            timeline_end_thread(timeline, &pending);
    }
    free(places);
    return 0;
}

void timeline_load_windows(struct timeline *timeline, const bool *wanted)
{
    static const instr_column columns[] = SCHEMA_COLUMNS(WAITS_WINDOWS_COLUMNS);
    profile *run = timeline->job->profile;
    const struct table *schema = profile_schema(run, WAITS_WINDOWS);
    struct loader self = {timeline, wanted, .most_of_a_rank = SIZE_MAX};
    for (int i = 0; i < WINDOWS_COLUMN_COUNT; i++)
        if ((self.columns[i] = table_column(schema, columns[i].name)) < 0 ||
            schema->columns[self.columns[i]].type != columns[i].type)
            return;
    self.columns[THREAD] = table_column(schema, "thread");
    self.columns[LEVEL] = table_column(schema, "level");
    size_t left = (size_t)profile_row_count(run, WAITS_WINDOWS);
    if (left > MOST_ROWS) {
        size_t ranks = (size_t)timeline->job->run->ranks_measured;
        profile_each_rank(run, WAITS_WINDOWS, count_levels, &self);
        while (left > MOST_ROWS &&
               left - self.rows_by_level[self.least_level] >= ranks * WAITS_ROWS_BEFORE)
            left -= self.rows_by_level[self.least_level++];
        self.most_of_a_rank = left > MOST_ROWS ? MOST_ROWS / ranks : SIZE_MAX;
    }
    profile_each_rank(run, WAITS_WINDOWS, load_rank, &self);
}
