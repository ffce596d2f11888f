/* Reads a rank's trace as one window. For the account, its records become the rows that the waits
 * plugin made of them; for an export, every call stays. */
#include "diagnose/matching/loading.h"
#include "schema/waits.h"
#include "store/memory.h"
#include "trace/find.h"

#include <stdlib.h>

struct loader {
    struct timeline *timeline;
    size_t most;
    struct groups sites; /* address cells, by id */

    /* The thread in hand. */
    struct pending pending;
    struct loop {
        int64_t start, end;
    } * loops;
    size_t loop_count, next_loop;
    int64_t last_end, preempted; /* the second in the loop so far */
    bool in_call;                /* some of its operations have come */
};

static bool has_room(const struct loader *self)
{
    return self->timeline->call_count + self->timeline->operation_count + self->loop_count <
           self->most;
}

static bool add_loop(const struct trace_record *record, void *user)
{
    struct loader *self = user;
    *APPEND(self->loops, self->loop_count) = (struct loop){record->start, record->end};
    return has_room(self);
}

static void add_row(struct loader *self, const struct trace_record *record)
{
    bool is_call = record->flags & INSTR_RECORD_CALL;
    const int64_t *site = is_call ? groups_find(&self->sites, &record->site) : NULL;
    int64_t cells[WINDOWS_COLUMN_COUNT] = {
        [WINDOWS_START] = record->start,
        [WINDOWS_DURATION] = record->operation >= INSTR_OP_BLOCKED ? record->sent
                             : is_call                             ? record->end - record->start
                                                                   : 0,
        [WINDOWS_FUNCTION] = record->name,
        [WINDOWS_SITE] = site ? *site : 0,
        [WINDOWS_OPERATION] = record->operation,
        [WINDOWS_FLAGS] = record->flags,
        [WINDOWS_COMM] = record->comm,
        [WINDOWS_PEER] = record->peer,
        [WINDOWS_TAG] = record->tag,
        [WINDOWS_NUMBER] = record->number,
        [WINDOWS_MEMBERS] = record->members,
        [WINDOWS_SIZE] = record->sent > record->received ? record->sent : record->received,
    };
    timeline_add_row(self->timeline, &self->pending, cells,
                     (int64_t[]){record->sent, record->received});
}

/* The loop of tests that has not ended before that moment, if it has begun. */
static const struct loop *loop_at(struct loader *self, int64_t time)
{
    while (self->next_loop < self->loop_count && self->loops[self->next_loop].end < time)
        self->next_loop++;
    return self->next_loop < self->loop_count && self->loops[self->next_loop].start < time
               ? &self->loops[self->next_loop]
               : NULL;
}

static void take_note(struct loader *self, const struct trace_record *note)
{
    if (note->operation == INSTR_OP_RESUMED)
        self->last_end = note->start;
    if (note->operation > INSTR_OP_PREEMPTED || !loop_at(self, note->end))
        add_row(self, note);
    else if (note->operation == INSTR_OP_PREEMPTED)
        cell_add(&self->preempted, note->sent);
}

/* A loop of tests is one call, and one that involves no other rank may be part of its segment. */
static bool needs_row(struct loader *self, struct trace_record *call, bool involves_others)
{
    const struct loop *loop = call->kind == INSTR_MPI_POLL ? loop_at(self, call->end) : NULL;
    if (loop && loop->end == call->end) {
        call->start = loop->start;
        if (self->preempted)
            add_row(self, &(struct trace_record){loop->start, loop->end, .sent = self->preempted,
                                                 .operation = INSTR_OP_PREEMPTED});
        self->preempted = 0;
        return true;
    }
    return involves_others || call->flags & WAITS_ROW_STOP ||
           (call->end - self->last_end >= WAITS_SHORTEST_NS && call->kind != INSTR_MPI_POLL &&
            call->kind != INSTR_MPI_FILE_IO);
}

static bool take(const struct trace_record *given, void *user)
{
    struct loader *self = user;
    struct trace_record record = *given;
    if (record.operation >= INSTR_OP_BLOCKED) {
        take_note(self, &record);
        return has_room(self);
    }
    bool is_call = record.flags & INSTR_RECORD_CALL;
    if (!is_call || self->timeline->is_for_export ||
        needs_row(self, &record, self->in_call || record.operation)) {
        add_row(self, &record);
        self->last_end = is_call ? record.end : self->last_end;
    }
    self->in_call = !is_call;
    return has_room(self);
}

static void load_thread(struct loader *self, struct trace_file *file, const struct trace_lane *lane)
{
    struct timeline *timeline = self->timeline;
    *APPEND(timeline->threads, timeline->thread_count) = (struct thread){
        (int)file->rank, lane->thread, (int32_t)timeline->call_count, .is_traced = true};
    *self = (struct loader){timeline,
                            self->most,
                            self->sites,
                            {.first_operation = timeline->operation_count, .begins_window = true}};
    if (!timeline->is_for_export)
        trace_read(file, trace_lane(file, lane->thread, TRACE_LOOPS), add_loop, self);
    trace_read(file, lane, take, self);
    if (has_room(self))
        timeline_end_thread(timeline, &self->pending);
    free(self->loops);
}

static void note_problem(struct timeline *timeline, int rank, const char *problem)
{
    if (!timeline->trace_problem)
        timeline->trace_problem = memory_format("the trace of rank %d %s", rank, problem);
}

enum trace_outcome timeline_load_trace(struct timeline *timeline, int rank, size_t most)
{
    profile *run = timeline->job->profile;
    struct trace_file file;
    if (trace_find(run, rank, &file) < 0) {
        note_problem(timeline, rank, instr_last_error());
        return TRACE_IS_ABSENT;
    }
    struct loader self = {timeline, most, GROUPS_OF(int64_t, 1)};
    struct table *sites = profile_rank_table(run, TRACE_SITES, rank);
    EACH_ROW (row, sites)
        *(int64_t *)groups_get(&self.sites, &(int64_t){row_cell(row, "id")}) =
            cell_is_known(row_cell(row, "site")) ? row_cell(row, "site") : 0;
    table_destroy(sites);
    for (size_t i = 0; i < file.lane_count && has_room(&self); i++)
        if (file.lanes[i].kind == TRACE_CALLS && (!file.cut || timeline->is_for_export))
            load_thread(&self, &file, &file.lanes[i]);
    if (file.cut)
        note_problem(timeline, rank, file.cut);
    groups_clear(&self.sites);
    trace_close(&file);
    return !has_room(&self) ? TRACE_IS_TOO_LONG : file.cut ? TRACE_IS_CUT : TRACE_IS_WHOLE;
}
