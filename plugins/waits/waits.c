/* The waits plugin: what the account needs to trace each wait to its cause. It turns a thread's
 * records into rows, in which a loop of fruitless tests is one call. The time between two rows'
 * calls is a segment. */
#include "common/loop_service.h"
#include "common/mpi_cells.h"
#include "waits/windows.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define COLD static __attribute__((noinline))

enum { TOTALS_ROWS = 4096, SEGMENT_ROWS = 16384, CACHE_BITS = 9, MOST_NOTES = 6, SITE_BITS = 3 };

/* More calls than can be waiting in the thread's buffer. */
enum { MARKS = 2 * INSTR_MPI_BATCH };

/* Two tests are of one loop if this little lies between them. A sleep takes some more CPU time. So
 * do samples and interrupts, which may have a tenth of the loop's time. */
enum { IDLE_GAP_NS = 1000, SLEEP_COST_NS = 40000, PATH_COST_NS = 10000, INTERRUPTION_NS = 200000 };

/* A loop has not waited for what it tested in fewer than one of so many tests. */
enum { RAREST_TEST = 32 };

struct loop {
    instr_mpi_record whole; /* from the first test's start to the latest one's end */
    int64_t tests, between, interrupted, preempted;
    int64_t tests_by_site[1 << SITE_BITS];
};

struct state {
    uint64_t last_end;                /* of the latest row's call */
    bool in_call;                     /* some of its operations have come */
    int segment_mark;                 /* as in `marks`, for the segment in progress */
    uint64_t excused_until;           /* instr itself was busy until then */
    uint64_t path_taken, path_before; /* and just after the calls that ended then */
    struct loop loop;                 /* none while `tests` is 0 */
    int note_count;                   /* held until it is known whether the loop goes on */
    instr_mpi_record notes[MOST_NOTES];
    /* By a call's sequence number: 1 plus the highest level of the samples just before it. */
    uint8_t marks[MARKS];
    struct {
        uint64_t key;
        int64_t *cells;
    } cache[1 << CACHE_BITS];
    struct windows windows;
};

static const instr_column total_columns[] = SCHEMA_COLUMNS(WAITS_TOTALS_COLUMNS);
static const instr_column segment_columns[] = SCHEMA_COLUMNS(WAITS_SEGMENTS_COLUMNS);

static const instr_host *host;
static instr_table *totals, *segments;
static const struct loop_service *traced_loops; /* NULL without a trace */
static double ticks_per_ns, ns_per_tick;
static uint64_t shortest_ticks;
static int anchoring_members; /* of the collectives that are anchors; -1 on one host */
static bool paused;

static uint64_t ticks_in(int64_t ns)
{
    return (uint64_t)((double)ns * ticks_per_ns);
}

/* ---- Rows ---- */

COLD void add_to_totals(const instr_thread *thread, struct state *state,
                        const instr_mpi_record *call, bool in_vain)
{
    int64_t time = (int64_t)(call->end - call->start);
    int64_t length = bin_of((int64_t)((double)time * ns_per_tick));
    uint64_t key = place_of(call) ^ (uint64_t)(__builtin_clzll(length | 1) << 1 | in_vain) << 45;
    __typeof__(*state->cache) *cached = &state->cache[hash_to_bits(key ^ key >> 32, CACHE_BITS)];
    if (cached->key != key || !cached->cells) {
        int64_t keys[] = {function_cell(host, call->function), site_cell(host, call->site), length,
                          in_vain};
        cached->key = key;
        cached->cells = host->row(totals, thread, keys);
    }
    instr_cell_add(&cached->cells[TOTALS_CALLS], 1);
    instr_cell_add(&cached->cells[TOTALS_TIME], time);
    instr_cell_add(&cached->cells[TOTALS_TESTS], state->loop.tests);
    instr_cell_add(&cached->cells[TOTALS_BETWEEN], state->loop.between);
}

COLD void add_segment(const instr_thread *thread, struct state *state, const instr_mpi_record *call)
{
    int64_t cells[] = {[SEGMENTS_START] = (int64_t)state->last_end,
                       [SEGMENTS_DURATION] = (int64_t)(call->start - state->last_end),
                       [SEGMENTS_SITE] = site_cell(host, call->site)};
    host->append(segments, thread, state->segment_mark - 1, cells);
    state->segment_mark = 0;
}

static inline void add_call(const instr_thread *thread, struct state *state,
                            const instr_mpi_record *call, bool in_vain)
{
    windows_add(&state->windows, thread, call);
    if (state->loop.tests && traced_loops)
        traced_loops->add(thread, call->start, call->end);
    if (call->end - call->start >= shortest_ticks && call->kind != INSTR_MPI_POST)
        add_to_totals(thread, state, call, in_vain);
    if (!LIKELY(!state->segment_mark))
        add_segment(thread, state, call);
    if (!LIKELY(call->end < state->windows.next_anchor))
        instr_windows_pass_time(&state->windows, state->last_end, call->end);
    state->last_end = call->end;
}

/* A call that involves no other rank, and marks no point worth knowing, stays part of its segment.
 * So does a rank's own file access, for which others may wait. */
static inline bool needs_no_row(const struct state *state, const instr_mpi_record *call)
{
    return call->end - state->last_end < shortest_ticks || call->kind == INSTR_MPI_FILE_IO ||
           (call->kind == INSTR_MPI_POLL && call->end - call->start < shortest_ticks);
}

/* ---- Loops of tests ---- */

static void add_preemption_of_loop(const instr_thread *thread, struct state *state)
{
    const struct loop *loop = &state->loop;
    if (loop->preempted)
        windows_add(&state->windows, thread,
                    &(instr_mpi_record){loop->whole.start, loop->whole.end, .time = loop->preempted,
                                        .operation = INSTR_OP_PREEMPTED});
}

static void give_up_loop(const instr_thread *thread, struct state *state)
{
    if (!needs_no_row(state, &state->loop.whole)) {
        add_preemption_of_loop(thread, state);
        add_call(thread, state, &state->loop.whole, true);
    }
    state->loop = (struct loop){0};
}

/* Whether the thread has done no work since the loop's last test. */
static bool extends_loop(struct state *state, uint64_t start)
{
    struct loop *loop = &state->loop;
    uint64_t since = loop->whole.end;
    if (state->excused_until > since && state->excused_until <= start)
        since = state->excused_until;
    int64_t work = (int64_t)(start - since), preempted = 0;
    if (state->path_taken == loop->whole.end || state->path_before == loop->whole.end)
        work -= (int64_t)ticks_in(PATH_COST_NS);
    for (const instr_mpi_record *note = state->notes; note < state->notes + state->note_count;
         note++) {
        if (note->operation > INSTR_OP_PREEMPTED)
            return false;
        preempted += note->operation == INSTR_OP_PREEMPTED ? note->time : 0;
        if (note->start < start)
            work -= note->time + (int64_t)ticks_in(SLEEP_COST_NS);
    }
    if (work > (int64_t)ticks_in(IDLE_GAP_NS)) {
        if (work > (int64_t)ticks_in(INTERRUPTION_NS) ||
            10 * (loop->interrupted + work) > (int64_t)(start - loop->whole.start))
            return false;
        loop->interrupted += work;
    }
    loop->preempted += preempted;
    loop->between += (int64_t)(start - loop->whole.end);
    return true;
}

/* At a call's first record, if there is a loop or a note. */
COLD void begin_call(const instr_thread *thread, struct state *state, int kind, uint64_t start)
{
    if (state->loop.tests && kind == INSTR_MPI_POLL && extends_loop(state, start))
        state->note_count = 0;
    else if (state->loop.tests)
        give_up_loop(thread, state);
    for (const instr_mpi_record *note = state->notes; note < state->notes + state->note_count;
         note++) {
        windows_add(&state->windows, thread, note);
        if (note->operation == INSTR_OP_RESUMED) {
            state->last_end = note->start;
            state->windows.slot = state->windows.next_anchor = 0;
        }
    }
    state->note_count = 0;
}

COLD void end_test(const instr_thread *thread, struct state *state, const instr_mpi_record *test,
                   bool succeeded)
{
    struct loop *loop = &state->loop;
    int64_t *tests_here = &loop->tests_by_site[hash_to_bits(test->site, SITE_BITS)];
    bool in_vain = loop->tests > RAREST_TEST * (*tests_here + 1);
    uint64_t start = loop->tests ? loop->whole.start : test->start;
    if (succeeded && in_vain) {
        add_to_totals(thread, state, &loop->whole, true);
        *loop = (struct loop){0};
        start = test->start;
    }
    loop->whole = *test;
    loop->whole.start = start;
    loop->tests += !succeeded;
    ++*tests_here;
    if (!succeeded)
        return;
    add_preemption_of_loop(thread, state);
    add_call(thread, state, &loop->whole, false);
    *loop = (struct loop){0};
}

/* ---- Hooks ---- */

COLD void hold_note(struct state *state, const instr_mpi_record *note)
{
    if (note->operation == INSTR_OP_PATH) {
        state->path_before = state->path_taken;
        state->path_taken = note->end;
    } else if (state->note_count < MOST_NOTES) {
        state->notes[state->note_count++] = *note;
    }
}

COLD void take_mark(struct state *state, uint8_t *mark)
{
    int level = __atomic_exchange_n(mark, 0, __ATOMIC_RELAXED);
    if (!state->loop.tests && level > state->segment_mark)
        state->segment_mark = level;
}

COLD void take(const instr_thread *thread, struct state *state, const instr_mpi_record *record)
{
    if (!LIKELY(record->operation < INSTR_OP_BLOCKED))
        return hold_note(state, record);
    bool is_call = record->flags & INSTR_RECORD_CALL, had_operations = state->in_call;
    if (!had_operations && !LIKELY(!(state->loop.tests | state->note_count)))
        begin_call(thread, state, record->kind, is_call ? record->start : record->end);
    state->in_call = !is_call;
    if (!LIKELY(record->members != anchoring_members) && record->flags & INSTR_RECORD_COMPLETES)
        instr_windows_pass_collective(&state->windows, record);
    if (!is_call) {
        windows_add(&state->windows, thread, record);
        return;
    }
    uint8_t *mark = &state->marks[record->sequence % MARKS];
    if (!LIKELY(!__atomic_load_n(mark, __ATOMIC_RELAXED)))
        take_mark(state, mark);
    bool involves_others = had_operations || record->operation;
    if (record->kind == INSTR_MPI_POLL)
        end_test(thread, state, record, involves_others);
    else if (involves_others || !needs_no_row(state, record))
        add_call(thread, state, record, false);
}

/* Takes those at the start that only need copying, as most do. Returns the first other one. */
static inline const instr_mpi_record *
take_short(struct state *state, const instr_mpi_record *record, const instr_mpi_record *end)
{
    if (state->loop.tests | state->note_count | state->segment_mark)
        return record;
    struct windows *windows = &state->windows;
    uint64_t count = windows->count, last_end = state->last_end;
    const uint64_t shortest = shortest_ticks, next_anchor = windows->next_anchor;
    const int anchoring = anchoring_members;
    bool in_call = state->in_call;
    for (; record < end; record++) {
        if (!LIKELY(record->operation < INSTR_OP_BLOCKED && record->members != anchoring &&
                    !windows_want_oldest(windows, count)))
            break;
        if (record->flags & INSTR_RECORD_CALL) {
            if (!LIKELY(
                    record->kind != INSTR_MPI_POLL && record->end - record->start < shortest &&
                    record->end < next_anchor &&
                    !__atomic_load_n(&state->marks[record->sequence % MARKS], __ATOMIC_RELAXED)))
                break;
            if (!in_call && !record->operation) {
                if (record->end - last_end < shortest)
                    continue;
                break;
            }
            last_end = record->end;
        }
        in_call = !(record->flags & INSTR_RECORD_CALL);
        windows->rows[count++ % WINDOW_ROWS] = *record;
    }
    windows->count = count;
    state->last_end = last_end;
    state->in_call = in_call;
    return record;
}

static void on_records(const instr_thread *thread, void *opaque, const instr_mpi_record *records,
                       size_t count, int is_flush)
{
    struct state *state = opaque;
    if (!state->windows.count && count && thread->index == 0)
        instr_windows_keep_end(&state->windows, records->start);
    for (const instr_mpi_record *end = records + count;
         (records = take_short(state, records, end)) < end; records++)
        take(thread, state, records);
    if (is_flush)
        instr_windows_flush(&state->windows, thread, false);
    else
        state->excused_until = host->ticks();
}

/* Samples inside a call that has a row belong to no segment. */
static void on_sample(const instr_thread *thread, void *opaque, const instr_sample *sample)
{
    struct state *state = opaque;
    const instr_mpi_call *call = host->mpi_call(thread);
    if (!sample->is_time || sample->size < sizeof *sample ||
        (__atomic_load_n(&call->function, __ATOMIC_RELAXED) &&
         __atomic_load_n(&call->kind, __ATOMIC_RELAXED) != INSTR_MPI_FILE_IO))
        return;
    uint8_t *mark = &state->marks[__atomic_load_n(&call->sequence, __ATOMIC_RELAXED) % MARKS];
    if (sample->level >= __atomic_load_n(mark, __ATOMIC_RELAXED))
        __atomic_store_n(mark, (uint8_t)(sample->level + 1), __ATOMIC_RELAXED);
}

/* The end of the measurement counts as a call, in which the ranks wait for the last. */
static void on_thread_stop(const instr_thread *thread, void *opaque)
{
    struct state *state = opaque;
    uint64_t now = host->ticks();
    if (!state->windows.count && !state->loop.tests)
        return;
    begin_call(thread, state, INSTR_MPI_OTHER, now);
    state->in_call = false;
    if (thread->index == 0) {
        instr_windows_keep_end(&state->windows, now);
        take_mark(state, &state->marks[host->mpi_call(thread)->sequence % MARKS]);
    }
    if (thread->index == 0 && !paused)
        add_call(thread, state,
                 &(instr_mpi_record){now, now, .flags = INSTR_RECORD_CALL | WAITS_ROW_STOP}, false);
    instr_windows_flush(&state->windows, thread, true);
}

static void on_pause(int now_paused)
{
    paused = now_paused;
}

static int start(const instr_host *given)
{
    host = given;
    traced_loops = host->service(LOOP_SERVICE);
    ticks_per_ns = host->ticks_per_second() / 1e9;
    ns_per_tick = 1 / ticks_per_ns;
    shortest_ticks = ticks_in(WAITS_SHORTEST_NS) + 1;
    const instr_process *process = host->process;
    anchoring_members = process->node_ranks == process->ranks ? -1 : process->ranks;
    totals = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(total_columns), .name = "totals",
                                  .description = "Calls that took long enough to have waited",
                                  .version = 1, .max_rows = TOTALS_ROWS});
    segments = host->table(
        host,
        &(instr_table_spec){INSTR_TABLE_OF(segment_columns), .name = "segments",
                            .description = "The times between two calls that have samples",
                            .flags = INSTR_LOG_TABLE, .version = 1, .max_rows = SEGMENT_ROWS});
    if (!totals || !segments || !instr_windows_start(host))
        return host->fail(host, "there is no room for its tables; drop another plugin");
    return 0;
}

const instr_plugin instr_plugin_waits = {
    INSTR_PLUGIN_HEADER,
    .name = "waits",
    .description = "Which ranks wait for which, and what the late ones were running",
    .flags = INSTR_NEEDS_MPI | INSTR_KEEPS_THREAD_STATE,
    .thread_state_size = sizeof(struct state),
    .start = start,
    .pause = on_pause,
    .thread_stop = on_thread_stop,
    .sample = on_sample,
    .mpi_records = on_records,
    .blocked_sample = on_sample,
};
