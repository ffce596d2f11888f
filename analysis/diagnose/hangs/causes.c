/* Puts the knots of the graph into words. A knot is a wait cycle, or one rank that waits for none
 * while others wait for it. Knots that read alike make one cause. */
#include "diagnose/hangs/parts.h"
#include "present/names.h"
#include "present/units.h"
#include "schema/mpi.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

enum { LINKS_SHOWN = 4, NONE = -1 };

struct draft {
    int knot;   /* the first, which stands for all */
    int waiter; /* the first rank that waits for it directly */
    size_t knot_count;
    int *blamed, *held;
    size_t blamed_count, held_count;
    int64_t waited;
};

struct context {
    profile *source;
    const struct hang_graph *graph;
    const struct hang *hang;
};

static const struct hang_call *call_of(const struct context *context, int rank)
{
    return context->hang->ranks[rank].calls;
}

/* The collective that a call is, or the first that it waits on; or NULL. */
static const struct hang_operation *awaited_collective(const struct hang_call *call)
{
    for (size_t i = 0; i < call->request_count; i++)
        if (call->requests[i].collective)
            return &call->requests[i];
    return call->operation.collective ? &call->operation : NULL;
}

/* "MPI_Recv at halo.c:88" */
static const char *place_of(const struct context *context, const struct hang_operation *operation)
{
    const struct profile_frame *site = profile_site(context->source, operation->site);
    const char *caller = profile_code(context->source)->functions[site->function].name;
    if (site->line > 0)
        return memory_format("%s at %s:%d", operation->function, name_of_file(site->file),
                             site->line);
    return memory_format("%s%s%s", operation->function, *caller ? " from " : "",
                         name_brief_kept(caller));
}

static const char *named_ranks(const char *noun, const int *ranks, size_t count)
{
    return memory_format("%s%s %s", noun, plural(count), units_ranks(ranks, count).text);
}

/* ---- Cycles ---- */

/* The rank that `rank` is taken to wait for; `is_any` says if any other would do. */
static int awaited_by(const struct hang_graph *graph, int rank, bool *is_any)
{
    int next = graph->nodes[rank].next[0];
    const struct hang_node *meeting = &graph->nodes[next];
    *is_any = meeting->is_any;
    if ((size_t)next < graph->rank_count)
        return next;
    return meeting->next[meeting->next[0] == rank && meeting->next_count > 1];
}

/* Following the waits from inside a knot must come round; Floyd's method finds where. */
static int lowest_on_cycle(const struct hang_graph *graph, int start)
{
    bool is_any;
    int slow = start, fast = start;
    do {
        slow = awaited_by(graph, slow, &is_any);
        fast = awaited_by(graph, awaited_by(graph, fast, &is_any), &is_any);
    } while (slow != fast);
    int lowest = slow;
    while ((fast = awaited_by(graph, fast, &is_any)) != slow)
        lowest = fast < lowest ? fast : lowest;
    return lowest;
}

static void describe_link(const struct context *context, int rank, char **text)
{
    bool is_any;
    int next = awaited_by(context->graph, rank, &is_any);
    const struct hang_call *call = call_of(context, rank);
    must_append(text, "%d waits for %s in %s", rank,
                is_any ? "any rank" : memory_format("%d", next),
                place_of(context, &call->operation));
    if (call->operation.tag >= 0)
        must_append(text, " (tag %lld)", (long long)call->operation.tag);
}

static const char *cure_for(const struct hang_call *first, const struct hang_call *second)
{
    if (awaited_collective(first) || awaited_collective(second))
        return "Every member of a communicator must call its collectives, in the same order.";
    if (first->operation.sends && second->operation.sends)
        return "A send may block until its receive is posted: use MPI_Sendrecv, or post MPI_Irecv "
               "first.";
    if (first->operation.sends || second->operation.sends)
        return "Check that the send and the receive agree in rank, tag and communicator.";
    return "Each expects a message before it sends its own: check ranks and tags, or use "
           "MPI_Sendrecv.";
}

static void describe_cycle(const struct context *context, const struct draft *draft,
                           struct hang_cause *cause)
{
    bool is_any;
    int start = lowest_on_cycle(context->graph, draft->knot), rank = start;
    int second = awaited_by(context->graph, start, &is_any);
    must_append(&cause->text, "Deadlock: ");
    for (size_t links = 1;; links++) {
        int next = awaited_by(context->graph, rank, &is_any);
        if (links < LINKS_SHOWN || next == start) {
            if (links > LINKS_SHOWN)
                must_append(&cause->text, ", and so on round %s ranks until ",
                            units_exact((int64_t)links).text);
            else if (links > 1)
                must_append(&cause->text, ", ");
            describe_link(context, rank, &cause->text);
        }
        if ((rank = next) == start)
            break;
    }
    must_append(&cause->text, ".");
    if (draft->knot_count > 1)
        must_append(&cause->text, " There are %s such cycles, among %s.",
                    units_exact((int64_t)draft->knot_count).text,
                    named_ranks("rank", draft->blamed, draft->blamed_count));
    if (draft->held_count > 0)
        must_append(&cause->text, " This holds up %s too.",
                    named_ranks("rank", draft->held, draft->held_count));
    must_append(&cause->text, " %s", cure_for(call_of(context, start), call_of(context, second)));
    cause->function = call_of(context, start)->operation.function;
}

/* ---- Ranks that others wait for ---- */

/* Completes "rank 2 ...", in words that do for one rank or several. */
static const char *doing(const struct context *context, int rank, bool with_line)
{
    const struct profile_rank *facts = &profile_run(context->source)->rank[rank];
    const struct hang_activity *activity = &context->hang->ranks[rank].activity;
    if (!facts->measured || !strcmp(facts->state, "truncated"))
        return "left no record of that time";
    if (strcmp(facts->state, "killed") != 0 && strcmp(facts->state, "running") != 0)
        return memory_format("had already %s", facts->state);
    if (context->graph->nodes[rank].is_silent)
        return "left no record of that time";
    if (!activity->function && context->hang->ranks[rank].call_count > 0)
        return memory_format("stood in %s", place_of(context, &call_of(context, rank)->operation));
    if (!activity->function)
        return "stayed outside MPI";
    const char *line = with_line && activity->line > 0
                           ? memory_format(" (%s:%d)", name_of_file(activity->file), activity->line)
                           : "";
    return memory_format(activity->is_blocked_there ? "used no CPU, asleep or blocked in %s%s"
                         : activity->idle ? "used no CPU, asleep or blocked, after running %s%s"
                                          : "kept running %s%s",
                         name_brief_kept(activity->function), line);
}

static void describe_absence(const struct context *context, const struct draft *draft,
                             struct hang_cause *cause)
{
    const struct hang_call *call = call_of(context, draft->waiter);
    struct figure waited = units_seconds(cell_seconds(call->duration));
    const struct hang_operation *collective = awaited_collective(call);
    const char *blamed = named_ranks("Rank", draft->blamed, draft->blamed_count);
    if (collective)
        must_append(&cause->text, "%s never entered %s, where rank %d had waited %s", blamed,
                    place_of(context, collective), draft->waiter, waited.text);
    else
        must_append(&cause->text, "%s left rank %d waiting in %s for %s", blamed, draft->waiter,
                    place_of(context, &call->operation), waited.text);
    must_append(&cause->text, "; %s %s.", draft->blamed_count == 1 ? "it" : "they",
                doing(context, draft->knot, true));
    if (draft->held_count > 1)
        must_append(&cause->text, " This holds up %s.",
                    named_ranks("rank", draft->held, draft->held_count));
    must_append(&cause->text, " Check that every path through the code reaches the matching call.");
    cause->function = context->hang->ranks[draft->knot].activity.function;
}

/* ---- From knots to causes ---- */

static bool is_cycle(const struct hang_graph *graph, int knot)
{
    return graph->nodes[knot].next_count > 0;
}

/* A wait no longer than some that ended at the same place is the program's usual imbalance. */
static bool is_unusual(const struct context *context, const struct hang_call *call)
{
    int64_t function = string_id(call->operation.function);
    EACH_ROW (row, profile_totals(context->source, TABLE_MPI_SITES))
        if (row_cell(row, "site") == call->operation.site && row_cell(row, "function") == function)
            return call->duration / 2 > row_cell(row, "max_time");
    return true;
}

/* How many of those that a node waits for are themselves held up. */
static size_t detours(const struct hang_graph *graph, size_t node)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->nodes[node].next_count; i++)
        count += !graph->nodes[graph->nodes[node].next[i]].in_knot;
    return count;
}

/* For each node, a rank whose unusual wait leads straight to it; or NONE. One that waits for
 * nothing else is preferred: it stands where the absent rank is needed first. */
static int *find_waiters(const struct context *context)
{
    const struct hang_graph *graph = context->graph;
    int *waiters = memory_array(graph->count, sizeof *waiters);
    size_t *fewest = memory_array(graph->count, sizeof *fewest);
    memset(waiters, NONE, graph->count * sizeof *waiters);
    for (size_t from = 0; from < graph->count; from++) {
        const struct hang_node *node = &graph->nodes[from];
        int waiter = from < graph->rank_count ? (int)from : waiters[from];
        if (waiter == NONE || !node->next_count || !is_unusual(context, call_of(context, waiter)))
            continue;
        size_t count = detours(graph, from);
        for (size_t i = 0; i < node->next_count; i++) {
            int next = node->next[i];
            if (waiters[next] == NONE || count < fewest[next]) {
                waiters[next] = waiter;
                fewest[next] = count;
            }
        }
    }
    free(fewest);
    return waiters;
}

/* Returns, for each knot, the index of its draft; or NONE. */
static int *start_drafts(const struct context *context, struct draft **drafts, size_t *count)
{
    const struct hang_graph *graph = context->graph;
    int *waiters = find_waiters(context), *draft_of = memory_array(graph->count, sizeof *draft_of);
    struct keyset alike = {.width = 2};
    for (int knot = 0; (size_t)knot < graph->rank_count; knot++) {
        int waiter = is_cycle(graph, knot) ? knot : waiters[knot];
        draft_of[knot] = NONE;
        if (graph->nodes[knot].knot != knot || waiter == NONE)
            continue;
        int64_t reading[] = {string_id(place_of(context, &call_of(context, waiter)->operation)),
                             is_cycle(graph, knot) ? 0 : string_id(doing(context, knot, false))};
        draft_of[knot] = (int)keyset_add(&alike, reading);
        if ((size_t)draft_of[knot] >= *count)
            *APPEND(*drafts, *count) = (struct draft){knot, waiter};
        (*drafts)[draft_of[knot]].knot_count++;
    }
    keyset_clear(&alike);
    free(waiters);
    return draft_of;
}

static void add_rank(const struct context *context, struct draft *draft, int rank)
{
    const struct hang_node *node = &context->graph->nodes[rank];
    if (node->in_knot)
        *APPEND(draft->blamed, draft->blamed_count) = rank;
    else
        *APPEND(draft->held, draft->held_count) = rank;
    if (node->next_count > 0)
        cell_add(&draft->waited, call_of(context, rank)->duration);
}

static struct hang_cause describe(const struct context *context, const struct draft *draft)
{
    const struct hang_call *call = call_of(context, draft->waiter);
    const struct profile_frame *site = profile_site(context->source, call->operation.site);
    struct hang_cause cause = {.ranks = draft->blamed,
                               .rank_count = draft->blamed_count,
                               .file = *site->file ? site->file : NULL,
                               .line = site->line,
                               .waited_ns = draft->waited ? draft->waited : call->duration};
    (is_cycle(context->graph, draft->knot) ? describe_cycle : describe_absence)(context, draft,
                                                                                &cause);
    return cause;
}

static int compare_causes(const void *first, const void *second)
{
    const struct hang_cause *a = first, *b = second;
    if (a->waited_ns != b->waited_ns)
        return a->waited_ns > b->waited_ns ? -1 : 1;
    return a->ranks[0] - b->ranks[0];
}

void hang_explain(profile *source, const struct hang_graph *graph, struct hang *hang)
{
    struct context context = {source, graph, hang};
    struct draft *drafts = NULL;
    size_t count = 0;
    int *draft_of = start_drafts(&context, &drafts, &count);
    for (int rank = 0; drafts && (size_t)rank < graph->rank_count; rank++)
        if (draft_of[graph->nodes[rank].knot] != NONE)
            add_rank(&context, &drafts[draft_of[graph->nodes[rank].knot]], rank);
    hang->causes = memory_array(count, sizeof *hang->causes);
    for (size_t i = 0; i < count; i++) {
        hang->causes[hang->cause_count++] = describe(&context, &drafts[i]);
        free(drafts[i].held);
    }
    qsort(hang->causes, count, sizeof *hang->causes, compare_causes);
    free(drafts);
    free(draft_of);
}
