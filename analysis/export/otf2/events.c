/* A rank's events, as Score-P would write them. What a call posts is at its start, and what it
 * completes at its end. A request's id is the index of its first operation. */
#include "export/otf2/archive.h"
#include "export/otf2/kinds.h"
#include "export/otf2/requests.h"
#include "store/memory.h"

#include <stdlib.h>

struct pass {
    int64_t thread, start, end, name;
    size_t row;
};

/* What its function's name says of a call. */
struct site {
    OTF2_RegionRef region;
    OTF2_SourceCodeLocationRef location;
    int collective, atomic;
    bool is_known, is_get, is_of_window;
};

struct writer {
    struct archive *archive;
    const struct timeline *timeline;
    struct requests requests;
    struct groups sites; /* by the timeline's */
    OTF2_AttributeList *attributes;

    /* The thread in hand. */
    OTF2_EvtWriter *events;
    uint64_t now; /* which never goes back */
    const struct pass *pass, *passes_end, *open[INSTR_MAX_REGION_DEPTH];
    size_t depth;
    int32_t *accesses; /* that no call has completed yet */
    size_t access_count, access_room;
};

/* The first three arguments of every event. */
#define EVENT(self) (self)->events, NULL, (self)->now

static void advance(struct writer *self, int64_t time)
{
    self->now = (uint64_t)time > self->now ? (uint64_t)time : self->now;
}

static OTF2_RegionRef region_of(struct writer *self, int64_t name, OTF2_Paradigm paradigm,
                                OTF2_RegionRole role)
{
    struct groups *regions = &self->archive->regions;
    OTF2_RegionRole *known = groups_get(regions, (int64_t[]){name, paradigm});
    *known = *known && role == OTF2_REGION_ROLE_FUNCTION ? *known : role;
    return (OTF2_RegionRef)groups_number(regions, known);
}

static struct site site_of(struct writer *self, const struct call *call)
{
    struct site *site = groups_get(&self->sites, &(int64_t){call->site});
    if (site->is_known)
        return *site;
    const char *name = export_call_name(self->archive->calls, call);
    const struct profile_frame *frame = export_call_site(self->archive->calls, call);
    int operation =
        call->operation_count ? self->timeline->operations[call->first_operation].operation : 0;
    return *site = (struct site){
               region_of(self, string_id(name), OTF2_PARADIGM_MPI, role_of(name, operation)),
               frame->line ? (uint32_t)keyset_add(&self->archive->sites,
                                                  (int64_t[]){string_id(frame->file), frame->line})
                           : OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
               collective_of(name),
               atomic_of(name),
               true,
               strcasestr(name, "get") != NULL,
               strstr(name, "_Win_fence") || strstr(name, "_Win_free")};
}

/* ---- Regions ---- */

static void write_passes_until(struct writer *self, int64_t time)
{
    for (;;) {
        const struct pass *inner = self->depth ? self->open[self->depth - 1] : NULL;
        const struct pass *next = self->pass < self->passes_end ? self->pass : NULL;
        bool leaves =
            inner && (!next || inner->end <= next->start || self->depth == INSTR_MAX_REGION_DEPTH);
        const struct pass *pass = leaves ? inner : next;
        if (!pass || (leaves ? pass->end : pass->start) > time)
            return;
        OTF2_RegionRef region =
            region_of(self, pass->name, OTF2_PARADIGM_USER, OTF2_REGION_ROLE_CODE);
        advance(self, leaves ? pass->end : pass->start);
        if (leaves) {
            OTF2_EvtWriter_Leave(EVENT(self), region);
            self->depth--;
        } else {
            OTF2_EvtWriter_Enter(EVENT(self), region);
            self->open[self->depth++] = self->pass++;
        }
    }
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct pass *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static struct pass *read_passes(const struct export_calls *calls, int rank, size_t *count)
{
    struct table *rows = export_regions(calls, rank);
    struct pass *passes = memory_array(table_rows(rows), sizeof *passes);
    EACH_ROW (row, rows) {
        int64_t thread = row_cell(row, "thread"), start = (int64_t)row_amount(row, "start");
        int64_t end = start + (int64_t)row_amount(row, "duration");
        if (thread >= 0 && thread <= INT32_MAX)
            passes[(*count)++] = (struct pass){thread, export_rank_time(calls, rank, thread, start),
                                               export_rank_time(calls, rank, thread, end),
                                               row_cell(row, "name"), row.index};
    }
    table_destroy(rows);
    qsort(passes, *count, sizeof *passes, by_thread_and_time);
    return passes;
}

/* ---- Operations ---- */

/* One, as OTF2 wants it. */
struct view {
    const struct operation *operation;
    struct communicator *comm; /* NULL if OTF2 cannot show it */
    int32_t index, other;      /* see requests.h */
    uint32_t peer;
    uint64_t sent, received;
};

static struct view view_of(const struct writer *self, int32_t index)
{
    const struct operation *operation = &self->timeline->operations[index];
    const struct recorded_operation *recorded = &self->timeline->recorded_operations[index];
    struct communicator *comm = groups_find(&self->archive->communicators, &operation->comm);
    uint32_t peer = archive_position(self->archive, operation->comm, operation->peer);
    bool needs_peer =
        operation->operation <= INSTR_OP_NOTIFIED || operation->operation == INSTR_OP_ACCESS;
    bool is_shown =
        comm && comm->ref != OTF2_UNDEFINED_COMM && (!needs_peer || peer != OTF2_UNDEFINED_UINT32);
    return (struct view){operation,
                         is_shown ? comm : NULL,
                         index,
                         request_link(&self->requests, index)->other,
                         peer,
                         (uint64_t)recorded->sent,
                         (uint64_t)recorded->received};
}

static OTF2_RmaWinRef window_of(struct writer *self, const struct view *view)
{
    if (view->comm->window == OTF2_UNDEFINED_RMA_WIN)
        view->comm->window = self->archive->window_count++;
    return view->comm->window;
}

static void begin_access(struct writer *self, const struct view *view, const struct site *site)
{
    OTF2_RmaWinRef window = window_of(self, view);
    uint64_t id = (uint64_t)view->index;
    if (site->atomic >= 0)
        OTF2_EvtWriter_RmaAtomic(EVENT(self), window, view->peer, (OTF2_RmaAtomicType)site->atomic,
                                 view->sent, view->received, id);
    else if (site->is_get)
        OTF2_EvtWriter_RmaGet(EVENT(self), window, view->peer, view->received, id);
    else
        OTF2_EvtWriter_RmaPut(EVENT(self), window, view->peer, view->sent, id);
    if (view->other != NONE)
        return;
    self->accesses = memory_reserve(self->accesses, &self->access_room, self->access_count + 1,
                                    sizeof *self->accesses);
    self->accesses[self->access_count++] = view->index;
}

/* Those to the peer of a call that synchronises, or to any if it has none. */
static void complete_accesses(struct writer *self, const struct view *view)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->access_count; i++) {
        const struct operation *access = &self->timeline->operations[self->accesses[i]];
        if (access->comm == view->operation->comm &&
            (view->operation->peer < 0 || access->peer == view->operation->peer))
            OTF2_EvtWriter_RmaOpCompleteBlocking(EVENT(self), window_of(self, view),
                                                 (uint64_t)self->accesses[i]);
        else
            self->accesses[kept++] = self->accesses[i];
    }
    self->access_count = kept;
}

static OTF2_LockType lock_of(const struct view *view)
{
    return view->operation->tag == 1 ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED;
}

static void write_posting(struct writer *self, const struct view *view, const struct site *site)
{
    const struct operation *operation = view->operation;
    if (operation->operation == INSTR_OP_SEND && only_posts(operation))
        OTF2_EvtWriter_MpiIsend(EVENT(self), view->peer, view->comm->ref, (uint32_t)operation->tag,
                                view->sent, (uint64_t)view->index);
    else if (operation->operation == INSTR_OP_SEND)
        OTF2_EvtWriter_MpiSend(EVENT(self), view->peer, view->comm->ref, (uint32_t)operation->tag,
                               view->sent);
    else if (operation->operation == INSTR_OP_ACCESS)
        begin_access(self, view, site);
    else if (operation->operation == INSTR_OP_LOCK)
        OTF2_EvtWriter_RmaRequestLock(EVENT(self), window_of(self, view), view->peer, 0,
                                      lock_of(view));
    else if (!is_collective(operation) || site->collective < 0)
        return;
    else if (only_posts(operation))
        OTF2_EvtWriter_NonBlockingCollectiveRequest(EVENT(self), (uint64_t)view->index);
    else if (site->is_of_window)
        OTF2_EvtWriter_RmaCollectiveBegin(EVENT(self));
    else
        OTF2_EvtWriter_MpiCollectiveBegin(EVENT(self));
}

/* Given its posting. */
static void complete_request(struct writer *self, const struct view *view)
{
    const struct operation *operation = view->operation;
    int collective = site_of(self, &self->timeline->calls[operation->call]).collective;
    if (operation->operation == INSTR_OP_SEND)
        OTF2_EvtWriter_MpiIsendComplete(EVENT(self), (uint64_t)view->index);
    else if (operation->operation == INSTR_OP_ACCESS && view->other != NONE)
        OTF2_EvtWriter_RmaOpCompleteNonBlocking(EVENT(self), window_of(self, view),
                                                (uint64_t)view->index);
    else if (is_collective(operation) && collective >= 0)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(EVENT(self), (OTF2_CollectiveOp)collective,
                                                     view->comm->ref, view->peer, view->sent,
                                                     view->received, (uint64_t)view->index);
}

static void end_collective(struct writer *self, const struct view *view, const struct site *site)
{
    if (site->is_of_window) {
        complete_accesses(self, view);
        OTF2_EvtWriter_RmaCollectiveEnd(EVENT(self), (OTF2_CollectiveOp)site->collective,
                                        OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY,
                                        window_of(self, view), view->peer, 0, 0);
    } else {
        OTF2_EvtWriter_MpiCollectiveEnd(EVENT(self), (OTF2_CollectiveOp)site->collective,
                                        view->comm->ref, view->peer, view->sent, view->received);
    }
}

static void write_synchronisation(struct writer *self, const struct view *view)
{
    OTF2_RmaWinRef window = window_of(self, view);
    int kind = view->operation->operation;
    if (kind == INSTR_OP_FLUSH || kind == INSTR_OP_UNLOCK ||
        (kind == INSTR_OP_NOTIFY && view->operation->tag == INSTR_MPI_CLOSING_TAG))
        complete_accesses(self, view);
    if (kind == INSTR_OP_LOCK)
        OTF2_EvtWriter_RmaAcquireLock(EVENT(self), window, view->peer, 0, lock_of(view));
    else if (kind == INSTR_OP_UNLOCK)
        OTF2_EvtWriter_RmaReleaseLock(EVENT(self), window, view->peer, 0);
    else
        OTF2_EvtWriter_RmaSync(EVENT(self), window, view->peer,
                               kind == INSTR_OP_FLUSH    ? OTF2_RMA_SYNC_TYPE_MEMORY
                               : kind == INSTR_OP_NOTIFY ? OTF2_RMA_SYNC_TYPE_NOTIFY_OUT
                                                         : OTF2_RMA_SYNC_TYPE_NOTIFY_IN);
}

static void write_completion(struct writer *self, const struct view *view, const struct site *site)
{
    const struct operation *operation = view->operation;
    int kind = operation->operation;
    if (kind == INSTR_OP_RECEIVE && view->other != NONE) {
        OTF2_EvtWriter_MpiIrecv(EVENT(self), view->peer, view->comm->ref, (uint32_t)operation->tag,
                                view->received, (uint64_t)view->index);
    } else if (kind == INSTR_OP_RECEIVE) {
        OTF2_EvtWriter_MpiRecv(EVENT(self), view->peer, view->comm->ref, (uint32_t)operation->tag,
                               view->received);
    } else if (kind == INSTR_OP_NOTIFY || kind == INSTR_OP_NOTIFIED ||
               (kind >= INSTR_OP_FLUSH && kind <= INSTR_OP_UNLOCK)) {
        write_synchronisation(self, view);
    } else if (only_completes(operation) && view->other != NONE) {
        struct view posting = view_of(self, view->other);
        complete_request(self, &posting);
    } else if (only_posts(operation) && view->other == NONE && self->timeline->is_traced) {
        /* MPI finished it at once, or the program gave up its request. */
        complete_request(self, view);
    } else if (is_collective(operation) && site->collective >= 0 && !only_posts(operation) &&
               !only_completes(operation)) {
        end_collective(self, view, site);
    }
}

/* ---- Calls ---- */

static void write_call(struct writer *self, int32_t index)
{
    const struct call *call = &self->timeline->calls[index];
    const struct site site = site_of(self, call);
    int32_t end = call->first_operation + call->operation_count;
    if (site.location != OTF2_UNDEFINED_SOURCE_CODE_LOCATION)
        OTF2_AttributeList_AddSourceCodeLocationRef(self->attributes, SITE_ATTRIBUTE,
                                                    site.location);
    OTF2_EvtWriter_Enter(self->events, self->attributes, self->now, site.region);
    for (int32_t i = self->requests.receives[index - self->requests.first_call]; i != NONE;
         i = request_link(&self->requests, i)->next)
        OTF2_EvtWriter_MpiIrecvRequest(EVENT(self), (uint64_t)i);
    for (int32_t i = call->first_operation; i < end; i++) {
        struct view view = view_of(self, i);
        if (view.comm && view.operation->flags & INSTR_RECORD_POSTS)
            write_posting(self, &view, &site);
    }
    advance(self, export_time(self->archive->calls, call->end));
    for (int32_t i = call->first_operation; i < end; i++) {
        struct view view = view_of(self, i);
        if (view.comm)
            write_completion(self, &view, &site);
    }
    OTF2_EvtWriter_Leave(EVENT(self), site.region);
}

/* Measurement is off wherever calls may be missing: in pauses, between windows, and after a cut. */
static void write_calls(struct writer *self, const struct thread *thread)
{
    const struct export_calls *calls = self->archive->calls;
    const struct call *call = NULL;
    for (int32_t i = thread->first_call; i < thread->first_call + thread->call_count; i++) {
        bool follows_gap =
            self->timeline->calls[i].window == i && (call || !self->timeline->calls[i].is_resume);
        call = &self->timeline->calls[i];
        if (follows_gap)
            OTF2_EvtWriter_MeasurementOnOff(EVENT(self), OTF2_MEASUREMENT_OFF);
        write_passes_until(self, export_time(calls, call->start));
        advance(self, export_time(calls, call->start));
        if (follows_gap)
            OTF2_EvtWriter_MeasurementOnOff(EVENT(self), OTF2_MEASUREMENT_ON);
        if (*export_call_name(calls, call))
            write_call(self, i);
    }
    if (call && *export_call_name(calls, call) && (!self->timeline->is_traced || !thread->index))
        OTF2_EvtWriter_MeasurementOnOff(EVENT(self), OTF2_MEASUREMENT_OFF);
}

/* `thread` is NULL if it made no call. */
static void write_location(struct writer *self, struct location location,
                           const struct thread *thread)
{
    struct archive *archive = self->archive;
    self->events =
        OTF2_Archive_GetEvtWriter(archive->handle, location_ref(location.rank, location.thread));
    self->now = self->access_count = 0;
    if (!self->events)
        return;
    if (thread)
        write_calls(self, thread);
    write_passes_until(self, INT64_MAX);
    OTF2_EvtWriter_GetNumberOfEvents(self->events, &location.events);
    OTF2_Archive_CloseEvtWriter(archive->handle, self->events);
    *APPEND(archive->locations, archive->location_count) = location;
    archive->last_time = cell_merge(INSTR_MAX, archive->last_time, (int64_t)self->now);
}

void archive_write_rank(struct archive *archive, int rank, bool is_chosen)
{
    const struct export_calls *calls = archive->calls;
    struct writer self = {archive, &calls->timeline, requests_link(calls, rank),
                          GROUPS_OF(struct site, 1), must(OTF2_AttributeList_New())};
    size_t pass_count = 0, next_pass = 0;
    struct pass *passes =
        is_chosen ? read_passes(calls, rank, &pass_count) : memory_array(0, sizeof *passes);
    int32_t next = calls->ranks[rank].first_thread, end = next + calls->ranks[rank].thread_count;
    const struct thread *threads = calls->timeline.threads;
    for (int64_t index = 0; index <= INT32_MAX;) {
        while (next < end && threads[next].index < index)
            next++;
        bool has_calls = next < end && threads[next].index == index;
        self.pass = passes + next_pass;
        while (next_pass < pass_count && passes[next_pass].thread == index)
            next_pass++;
        self.passes_end = passes + next_pass;
        write_location(&self, (struct location){rank, index}, has_calls ? &threads[next++] : NULL);
        index = cell_merge(INSTR_MIN, next < end ? threads[next].index : INT64_MAX,
                           next_pass < pass_count ? passes[next_pass].thread : INT64_MAX);
    }
    free(passes);
    free(self.accesses);
    groups_clear(&self.sites);
    requests_clear(&self.requests);
    OTF2_AttributeList_Delete(self.attributes);
}
