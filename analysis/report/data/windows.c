/* A kept window for each finding on waiting. html/page/data.js describes the members. */
#include "diagnose/windows/windows.h"
#include "present/names.h"
#include "report/data/data.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WINDOWS = 12, MOST_MESSAGES = 1000, MOST_SPANS = 400, MOST_CALLERS = 3 };

/* Of a late rank's functions, so many are listed, down to this part of its work. */
enum { MOST_LATE_FUNCTIONS = 4 };
static const double LEAST_SHARE = 0.03;

struct writer {
    struct report *report;
    struct windows *windows;
    const struct timeline *timeline;
    struct window window;
    struct keyset sites, nodes;
};

static json_t *length_json(double nanoseconds)
{
    return json_integer(llround(fmax(fmin(nanoseconds, 0x1p60), -0x1p60)));
}

static json_t *time_json(const struct writer *self, double time)
{
    return length_json(time - self->window.chain_start);
}

static json_int_t number_in(struct keyset *set, int64_t key)
{
    return (json_int_t)keyset_add(set, &key);
}

/* The row of a call's thread, or NONE if that is not shown. */
static int row_of(const struct writer *self, int32_t call)
{
    for (size_t row = 0; row < self->window.thread_count; row++)
        if (self->window.threads[row].thread == self->timeline->calls[call].thread)
            return (int)row;
    return NONE;
}

static json_t *calls_json(struct writer *self, const struct window_thread *thread)
{
    json_t *calls = json_array();
    for (int32_t i = thread->first; i < thread->end; i++) {
        const struct call *call = &self->timeline->calls[i];
        if (!call->is_resume)
            json_array_append_new(
                calls, json_pack("[ooooIoo]", time_json(self, segment_start(self->timeline, i)),
                                 time_json(self, call->start),
                                 call->is_matched ? time_json(self, call->release) : json_null(),
                                 time_json(self, call->end), number_in(&self->sites, call->site),
                                 length_json(call->preempted + call->suspended),
                                 length_json(call->stalled)));
    }
    return calls;
}

/* Where they are too many, the earliest go, as with the calls. */
static json_t *samples_json(struct writer *self, const struct window_thread *thread)
{
    size_t count, until = 0;
    struct work *work = windows_sampled_work(self->windows, thread, self->window.function, &count);
    while (until < count && (until < MOST_SPANS || work[until].start < self->window.chain_end))
        until++;
    json_t *spans = json_array();
    for (size_t i = until > MOST_SPANS ? until - MOST_SPANS : 0; i < until; i++)
        json_array_append_new(spans, json_pack("[ooI]", time_json(self, work[i].start),
                                               time_json(self, work[i].start + work[i].time),
                                               number_in(&self->nodes, work[i].node)));
    free(work);
    return spans;
}

static json_t *rows_json(struct writer *self)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < self->window.thread_count; i++) {
        const struct window_thread *shown = &self->window.threads[i];
        const struct thread *thread = &self->timeline->threads[shown->thread];
        json_array_append_new(
            rows, JSON_OBJECT(
                      {"rank", json_integer(thread->rank)}, {"thread", json_cell(thread->index)},
                      {"host", json_text(self->report->run->rank[thread->rank].host)},
                      {"calls", calls_json(self, shown)},
                      {"samples", shown->is_in_chain ? samples_json(self, shown) : json_array()}));
    }
    return rows;
}

static void add_message(const struct writer *self, json_t *messages,
                        const struct operation *receive)
{
    const struct timeline *timeline = self->timeline;
    bool is_receive =
        receive->operation == INSTR_OP_RECEIVE || receive->operation == INSTR_OP_NOTIFIED;
    if (!is_receive || receive->partner == NONE || !(receive->flags & INSTR_RECORD_COMPLETES))
        return;
    const struct operation *send = &timeline->operations[receive->partner];
    int from = row_of(self, send->call);
    if (from != NONE)
        json_array_append_new(
            messages, json_pack("[ioioo]", from, time_json(self, timeline->calls[send->call].start),
                                row_of(self, receive->call),
                                time_json(self, timeline->calls[receive->call].end),
                                length_json(fmaxf(send->size, receive->size))));
}

/* Those between the threads that are shown. Where they are too many, every row keeps its share. */
static json_t *messages_json(const struct writer *self, size_t *total)
{
    json_t *all = json_array(), *kept = json_array();
    for (size_t row = 0; row < self->window.thread_count; row++)
        for (int32_t i = self->window.threads[row].first; i < self->window.threads[row].end; i++)
            EACH_OPERATION(operation, self->timeline, &self->timeline->calls[i])
            {
                add_message(self, all, operation);
            }
    *total = json_array_size(all);
    for (size_t i = 0; i < *total; i += *total / (MOST_MESSAGES + 1) + 1)
        json_array_append(kept, json_array_get(all, i));
    json_decref(all);
    return kept;
}

/* The finding's own function comes first. */
static json_t *late_work_json(struct writer *self, const struct delay *delay)
{
    const struct profile_code *code = profile_code(self->report->profile);
    const char *named = self->window.function;
    size_t count;
    struct work *work = windows_late_work(self->windows, delay, named, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *name = code->functions[code->nodes[work[i].node].function].name;
        bool is_named = named && strcmp(name, named) == 0;
        if (is_named || (i < MOST_LATE_FUNCTIONS && work[i].time >= LEAST_SHARE * work->time))
            json_array_insert_new(list, is_named ? 0 : json_array_size(list),
                                  json_pack("[Io]", number_in(&self->nodes, work[i].node),
                                            length_json(work[i].time)));
    }
    free(work);
    return list;
}

static json_t *late_json(struct writer *self, const struct window_step *step)
{
    if (!step->delay || row_of(self, step->late) == NONE)
        return json_null();
    bool worked = strcmp(step->cause, "work") == 0;
    return JSON_OBJECT({"row", json_integer(row_of(self, step->late))},
                       {"since", time_json(self, step->since)}, {"cause", json_text(step->cause)},
                       {"functions", worked ? late_work_json(self, step->delay) : json_array()});
}

static json_t *chain_json(struct writer *self)
{
    json_t *chain = json_array();
    for (size_t i = 0; i < self->window.step_count; i++) {
        const struct window_step *step = &self->window.steps[i];
        const struct call *call = &self->timeline->calls[step->call];
        if (row_of(self, step->call) != NONE)
            json_array_append_new(
                chain, JSON_OBJECT({"row", json_integer(row_of(self, step->call))},
                                   {"site", json_integer(number_in(&self->sites, call->site))},
                                   {"start", time_json(self, call->start)},
                                   {"until", time_json(self, step->until)},
                                   {"late", late_json(self, step)}));
    }
    return chain;
}

static json_t *sites_json(const struct writer *self)
{
    json_t *sites = json_array();
    for (size_t i = 0; i < self->sites.count; i++) {
        const int64_t *key =
            keyset_key(&self->timeline->sites, (size_t)*keyset_key(&self->sites, i));
        json_t *site = JSON_OBJECT({"function", json_text_or_null(string_text(key[0]))});
        data_put_site(self->report, site, key[1]);
        json_put(site, "caller", json_text_or_null(name_brief_kept(text_at(site, "caller"))));
        json_array_append_new(sites, site);
    }
    return sites;
}

static json_t *functions_json(const struct writer *self)
{
    const struct profile_code *code = profile_code(self->report->profile);
    json_t *functions = json_array();
    for (size_t i = 0; i < self->nodes.count; i++) {
        const struct profile_node *node = &code->nodes[*keyset_key(&self->nodes, i)];
        const char *name = code->functions[node->function].name;
        json_t *callers = json_array();
        for (uint32_t at = node->parent; at && json_array_size(callers) < MOST_CALLERS;
             at = code->nodes[at].parent)
            json_array_insert_new(
                callers, 0,
                json_text(name_brief_kept(code->functions[code->nodes[at].function].name)));
        json_array_append_new(functions, JSON_OBJECT({"name", json_text(name)},
                                                     {"brief", json_text(name_brief_kept(name))},
                                                     {"callers", callers}));
    }
    return functions;
}

static json_t *window_json(struct writer *self)
{
    const struct window *window = &self->window;
    size_t message_count;
    json_t *messages = messages_json(self, &message_count);
    json_t *result = JSON_OBJECT(
        {"at_s", json_figure(fmax(window->chain_start, 0) / 1e9)},
        {"length", time_json(self, window->chain_end)}, {"start", time_json(self, window->start)},
        {"end", time_json(self, window->end)},
        {"messages",
         JSON_OBJECT({"rows", messages}, {"total", json_cell((int64_t)message_count)})});
    json_put(result, "rows", rows_json(self));
    json_put(result, "chain", chain_json(self));
    json_put(result, "sites", sites_json(self));
    json_put(result, "functions", functions_json(self));
    keyset_clear(&self->sites);
    keyset_clear(&self->nodes);
    return result;
}

json_t *data_windows(struct report *report)
{
    const struct diagnosis *diagnosis = report_diagnosis(report);
    struct writer self = {report, .sites.width = 1, .nodes.width = 1};
    json_t *rows = json_array();
    for (size_t i = 0; diagnosis && i < diagnosis->finding_count; i++) {
        const struct finding *finding = &diagnosis->findings[i];
        if (report->run->ranks < 2 || !finding_is_of_waiting(finding) ||
            json_array_size(rows) == MOST_WINDOWS)
            continue;
        self.windows = self.windows ? self.windows : windows_create(report->profile);
        self.timeline = windows_timeline(self.windows);
        bool is_found = windows_choose(self.windows, finding, &self.window);
        json_array_append_new(rows,
                              JSON_OBJECT({"finding", json_integer((json_int_t)i)},
                                          {"window", is_found ? window_json(&self) : json_null()}));
    }
    windows_destroy(self.windows);
    return rows;
}
