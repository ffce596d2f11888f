/* Chrome's trace JSON, which Perfetto reads: a process for each rank, in which each thread has a
 * track of MPI calls, one of regions, one for each sampled event and one of blocked time, followed
 * by the rank's counters. Messages are arrows between calls. */
#include "export/calls.h"
#include "present/json.h"
#include "report/series.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct writer {
    FILE *output;
    profile *run;
    const struct profile_code *code;
    const char **names; /* of the functions met so far */
    uint32_t *path;     /* room for the nodes of any call path */
    struct series_set series;
    const char *separator;
    int rank;
    int64_t thread;
    struct export_calls calls;
    int *call_tracks;  /* by the timeline's thread */
    char **call_texts; /* by the timeline's site, as far as they have been met */
    int track;         /* counts on through the ranks, since Perfetto wants thread ids distinct */
};

/* A row of a log. Sorting by `rest` puts an enclosing region before those that start with it. */
struct item {
    int64_t thread, kind, time, rest;
    size_t row;
};

static void write_text(FILE *output, const char *text)
{
    json_t *value = json_text(text);
    json_write(output, value);
    json_decref(value);
}

static void write_time(FILE *output, const char *field, int64_t nanoseconds)
{
    fprintf(output, ",\"%s\":%" PRId64 ".%03d", field, nanoseconds / 1000,
            abs((int)(nanoseconds % 1000)));
}

/* Leaves the event open for more fields. Process 0 is the kernel's idle task to Perfetto. */
static void open_event(struct writer *writer, char phase, int rank, int track, int64_t time)
{
    fprintf(writer->output, "%s{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", writer->separator, phase,
            rank + 1, track);
    writer->separator = ",\n";
    write_time(writer->output, "ts", time);
}

static int64_t time_of(const struct writer *writer, int64_t since_start)
{
    return export_rank_time(&writer->calls, writer->rank, writer->thread, since_start);
}

/* On the track in hand, at a time since its rank's start. */
static void begin_event(struct writer *writer, char phase, int64_t time, const char *name)
{
    open_event(writer, phase, writer->rank, writer->track, time_of(writer, time));
    fputs(",\"name\":", writer->output);
    write_text(writer->output, name);
}

static void write_title(struct writer *writer, const char *kind, const char *title, int position)
{
    begin_event(writer, 'M', 0, memory_format("%s_name", kind));
    fputs(",\"args\":{\"name\":", writer->output);
    write_text(writer->output, title);
    fputs("}}", writer->output);
    begin_event(writer, 'M', 0, memory_format("%s_sort_index", kind));
    fprintf(writer->output, ",\"args\":{\"sort_index\":%d}}", position);
}

static void begin_track(struct writer *writer, const struct table *log, int64_t thread,
                        const char *what)
{
    const char *thinned = "";
    if (log && log->kept_level > 0)
        thinned = memory_format(" (1 in %.0f kept)", ldexp(1, log->kept_level));
    writer->track++;
    writer->thread = thread;
    write_title(writer, "thread", memory_format("thread %" PRId64 " %s%s", thread, what, thinned),
                writer->track);
}

static int by_track_and_time(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->kind != b->kind)
        return strcmp(string_text(a->kind), string_text(b->kind));
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->rest < b->rest) - (a->rest > b->rest);
}

typedef void track_writer(struct writer *, const struct table *, const struct item *, size_t);

/* Hands `write_track` the rows of each thread and `kind`, in order of `time`. Destroys `log`. */
static void write_tracks(struct writer *writer, struct table *log, const char *kind,
                         const char *time, const char *rest, track_writer *write_track)
{
    int columns[] = {table_column(log, "thread"), table_column(log, kind), table_column(log, time),
                     table_column(log, rest)};
    struct item *items = memory_array(table_rows(log), sizeof *items);
    size_t count = 0;
    for (size_t row = 0; row < table_rows(log); row++) {
        items[count] =
            (struct item){table_cell(log, row, columns[0]), table_cell(log, row, columns[1]),
                          table_cell(log, row, columns[2]), table_cell(log, row, columns[3]), row};
        count += items[count].time >= 0 && items[count].rest >= 0;
    }
    qsort(items, count, sizeof *items, by_track_and_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].thread == items[first].thread &&
               items[end].kind == items[first].kind)
            end++;
        write_track(writer, log, items + first, end - first);
    }
    free(items);
    table_destroy(log);
}

static void write_regions(struct writer *writer, const struct table *log, const struct item *items,
                          size_t count)
{
    begin_track(writer, log, items->thread, "regions");
    int name = table_column(log, "name");
    for (const struct item *item = items; item < items + count; item++) {
        begin_event(writer, 'X', item->time, table_text(log, item->row, name));
        write_time(writer->output, "dur",
                   time_of(writer, cell_merge(INSTR_SUM, item->time, item->rest)) -
                       time_of(writer, item->time));
        fputs(",\"cat\":\"region\"}", writer->output);
    }
}

/* A call's name, and the start of its arguments. */
static const char *call_text(struct writer *writer, const struct call *call)
{
    char **text = &writer->call_texts[call->site];
    if (*text)
        return *text;
    const struct profile_frame *site = export_call_site(&writer->calls, call);
    const char *caller = export_brief_name(&writer->code->functions[site->function]);
    size_t size;
    FILE *memory = must(open_memstream(text, &size));
    write_text(memory, export_call_name(&writer->calls, call));
    fputs(",\"cat\":\"call\",\"args\":{\"from\":", memory);
    write_text(memory, site->line ? memory_format("%s at %s:%d", caller, name_of_file(site->file),
                                                  site->line)
                                  : caller);
    fclose(memory);
    return must(*text);
}

static void write_call(struct writer *writer, const struct call *call)
{
    const struct timeline *timeline = &writer->calls.timeline;
    int64_t start = export_time(&writer->calls, call->start), bytes = 0;
    open_event(writer, 'X', writer->rank, writer->track, start);
    write_time(writer->output, "dur", export_time(&writer->calls, call->end) - start);
    fprintf(writer->output, ",\"name\":%s", call_text(writer, call));
    for (int32_t i = call->first_operation; i < call->first_operation + call->operation_count; i++)
        cell_add(&bytes, cell_merge(INSTR_MAX, timeline->recorded_operations[i].sent,
                                    timeline->recorded_operations[i].received));
    if (bytes)
        fprintf(writer->output, ",\"%sbytes\":%" PRId64,
                timeline->threads[call->thread].is_traced ? "" : "at least ", bytes);
    const struct operation *only =
        call->operation_count == 1 ? &timeline->operations[call->first_operation] : NULL;
    if (only && only->peer >= 0)
        fprintf(writer->output, ",\"%s\":%d", is_collective(only) ? "root" : "peer", only->peer);
    if (only && only->tag >= 0 && only->operation <= INSTR_OP_PROBE)
        fprintf(writer->output, ",\"tag\":%d", only->tag);
    fputs("}}", writer->output);
}

static void write_calls(struct writer *writer)
{
    const struct timeline *timeline = &writer->calls.timeline;
    const struct export_rank *rank = &writer->calls.ranks[writer->rank];
    for (int32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
        const struct thread *thread = &timeline->threads[i];
        begin_track(writer, NULL, thread->index,
                    thread->is_traced ? "MPI calls" : "MPI calls (kept windows)");
        writer->call_tracks[i] = writer->track;
        for (int32_t j = thread->first_call; j < thread->first_call + thread->call_count; j++)
            if (*export_call_name(&writer->calls, &timeline->calls[j]))
                write_call(writer, &timeline->calls[j]);
    }
}

/* A viewer gives each end to the call that is open at that moment, so it lies just inside. */
static void write_arrow_end(struct writer *writer, size_t id, int32_t index, bool is_head)
{
    const struct call *call = &writer->calls.timeline.calls[index];
    int64_t start = export_time(&writer->calls, call->start);
    int64_t end = export_time(&writer->calls, call->end), inset = end - start > 1;
    open_event(writer, is_head ? 'f' : 's', rank_of_call(&writer->calls.timeline, index),
               writer->call_tracks[call->thread], is_head ? end - inset : start + inset);
    fprintf(writer->output, ",\"name\":\"message\",\"cat\":\"message\",\"id\":%zu%s}", id + 1,
            is_head ? ",\"bp\":\"e\"" : "");
}

static void write_arrows(struct writer *writer)
{
    const struct timeline *timeline = &writer->calls.timeline;
    for (size_t i = 0; i < timeline->operation_count; i++) {
        const struct operation *receive = &timeline->operations[i];
        if (receive->operation != INSTR_OP_RECEIVE || receive->partner == NONE)
            continue;
        write_arrow_end(writer, i, timeline->operations[receive->partner].call, false);
        write_arrow_end(writer, i, receive->call, true);
    }
}

static void write_frame(struct writer *writer, char phase, int64_t time, uint32_t node)
{
    uint32_t function = writer->code->nodes[node].function;
    if (!writer->names[function])
        writer->names[function] = export_brief_name(&writer->code->functions[function]);
    begin_event(writer, phase, time, writer->names[function]);
    fprintf(writer->output, ",\"cat\":\"%s\"%s}",
            writer->code->functions[function].kind == PROFILE_MPI ? "mpi" : "sample",
            phase == 'i' ? ",\"s\":\"t\"" : "");
}

/* Ends the slices of the path to `from`, and begins those to `to`, but for what they share. */
static void change_path(struct writer *writer, int64_t time, uint32_t from, uint32_t to)
{
    const struct profile_node *nodes = writer->code->nodes;
    size_t entered = 0;
    while (from != to) {
        if (from > to) { /* a parent precedes its children, so the later one is no ancestor */
            write_frame(writer, 'E', time, from);
            from = nodes[from].parent;
        } else {
            writer->path[entered++] = to;
            to = nodes[to].parent;
        }
    }
    while (entered)
        write_frame(writer, 'B', time, writer->path[--entered]);
}

static uint32_t node_of(const struct writer *writer, const struct table *log, size_t row)
{
    int64_t stack = table_cell(log, row, table_column(log, "stack"));
    return stack > 0 ? writer->code->stacks[stack].node : 0;
}

/* A sample stands for time before it. Where the thread did something else, a gap stays. */
static void write_flame_chart(struct writer *writer, const struct table *log,
                              const struct item *items, size_t count)
{
    uint32_t open = 0;
    int64_t reached = 0;
    for (const struct item *item = items; item < items + count; item++) {
        double span = ldexp((double)item->rest, log->kept_level);
        if ((double)(item->time - reached) > 1.25 * span) {
            change_path(writer, reached, open, 0);
            open = 0;
            reached = item->time - (int64_t)span;
        }
        uint32_t node = node_of(writer, log, item->row);
        change_path(writer, reached, open, node);
        open = node;
        reached = item->time;
    }
    change_path(writer, reached, open, 0);
}

static void write_samples(struct writer *writer, const struct table *log, const struct item *items,
                          size_t count)
{
    const char *event = string_text(items->kind), *time_event = profile_time_event(writer->run);
    begin_track(writer, log, items->thread, memory_format("samples of %s", event));
    if (time_event && strcmp(event, time_event) == 0)
        write_flame_chart(writer, log, items, count);
    else
        for (const struct item *item = items; item < items + count; item++)
            write_frame(writer, 'i', item->time, node_of(writer, log, item->row));
}

static void write_looks(struct writer *writer, const struct table *log, const struct item *items,
                        size_t count)
{
    begin_track(writer, log, items->thread, "blocked");
    write_flame_chart(writer, log, items, count);
}

static void write_counter(struct writer *writer, const struct series *series, int64_t time,
                          double value)
{
    const char *unit = memory_format("%s%s", series->unit, series->is_rate ? "/s" : "");
    begin_event(writer, 'C', time, series->name);
    fputs(",\"args\":{", writer->output);
    write_text(writer->output, *unit ? unit : "value");
    fprintf(writer->output, ":%.9g}}", value);
}

/* A viewer holds a counter's value until its next event: right for a rate from the start of its
 * step, and for a level from the end, where it was read. */
static void write_counters(struct writer *writer)
{
    size_t count;
    struct series_step *steps = series_steps(&writer->series, writer->run, writer->rank, &count);
    for (const struct series_step *step = steps; step < steps + count; step++) {
        const struct series *series = &writer->series.items[step->series];
        bool is_last = step + 1 == steps + count || step[1].series != step->series;
        if (series->is_rate)
            write_counter(writer, series, step->start, step->value);
        if (!series->is_rate || is_last)
            write_counter(writer, series, step->end, step->value);
    }
    free(steps);
}

static void write_rank(struct writer *writer, int number)
{
    const struct profile_run *run = profile_run(writer->run);
    const struct profile_rank *rank = &run->rank[number];
    if (!rank->measured)
        return;
    writer->rank = number;
    writer->thread = 0;
    writer->track++;
    const char *title = memory_format("rank %d on %s", number, rank->host);
    if (strcmp(rank->state, "finished") != 0)
        title = memory_format("%s (%s)", title, rank->state);
    write_title(writer, "process", title, number);
    write_counters(writer);
    write_calls(writer);
    write_tracks(writer, export_regions(&writer->calls, number), "", "start", "duration",
                 write_regions);
    write_tracks(writer, profile_rank_table(writer->run, TABLE_SAMPLER_SAMPLES, number), "event",
                 "time", "weight", write_samples);
    write_tracks(writer, profile_rank_table(writer->run, TABLE_SAMPLER_BLOCKED_SAMPLES, number), "",
                 "time", "weight", write_looks);
}

static void write_run(struct writer *writer, const struct export_request *request)
{
    FILE *output = writer->output;
    const struct timeline *timeline = &writer->calls.timeline;
    writer->call_tracks = memory_array(timeline->thread_count, sizeof *writer->call_tracks);
    writer->call_texts = memory_array(timeline->sites.count, sizeof *writer->call_texts);
    /* With "ms", Chrome's viewer rounds to microseconds, and nests short calls in each other. */
    fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":", output);
    write_text(output, profile_info(request->run, "command"));
    fputs(",\"ranks\":", output);
    write_text(output, export_summary(request));
    fputs(",\"calls\":", output);
    write_text(output, writer->calls.basis ? writer->calls.basis : "none recorded");
    fputs("},\"traceEvents\":[", output);
    for (size_t i = 0; i < request->rank_count; i++)
        write_rank(writer, request->ranks[i]);
    write_arrows(writer);
    fputs("\n]}\n", output);
    for (size_t i = 0; i < timeline->sites.count; i++)
        free(writer->call_texts[i]);
    free(writer->call_texts);
    free(writer->call_tracks);
}

int export_perfetto(const struct export_request *request, FILE *output)
{
    const struct profile_code *code = profile_code(request->run);
    struct writer writer = {.output = output,
                            .run = request->run,
                            .code = code,
                            .names = memory_array(code->function_count, sizeof *writer.names),
                            .path = memory_array(code->node_count, sizeof *writer.path),
                            .series = SERIES_SET_EMPTY,
                            .separator = "\n"};
    int status = export_calls_load(request, &writer.calls);
    if (status == 0)
        write_run(&writer, request);
    export_calls_clear(&writer.calls);
    series_set_clear(&writer.series);
    free(writer.path);
    free(writer.names);
    return status;
}
