/* The trace plugin: every record and region of every thread, for the rank's trace file. */
#include "common/loop_service.h"
#include "schema/waits.h"
#include "trace/lane.h"

#define COLD static __attribute__((noinline))

enum { MOST_STRINGS = 1 << 15, LONGEST_NAME = 4096 };

struct state {
    struct lane *lanes[TRACE_NAME]; /* by kind; each NULL until it is needed */
};

static const instr_column site_columns[] = SCHEMA_COLUMNS(TRACE_SITES_COLUMNS);

static const instr_host *host;
static const struct instr_trace_service *file;
static instr_table *sites;
static bool has_ended, paused;

static bool goes_on(void)
{
    return !__atomic_load_n(&has_ended, __ATOMIC_RELAXED);
}

static void end_unless(bool is_written)
{
    if (!is_written)
        __atomic_store_n(&has_ended, true, __ATOMIC_RELAXED);
}

/* The id for a string cell, whose text goes into the trace the first time. */
COLD uint64_t name_id(int64_t string)
{
    static bool is_known[MOST_STRINGS];
    if (string <= 0 || string >= MOST_STRINGS)
        return 0;
    if (!__atomic_exchange_n(&is_known[string], true, __ATOMIC_RELAXED)) {
        const char *text = file->text(string);
        uint8_t head[2 * LONGEST_NUMBER];
        uint8_t *end = put_signed(put_signed(head, TRACE_NAME), (uint64_t)string);
        end_unless(file->append(head, (size_t)(end - head), text, strnlen(text, LONGEST_NAME)));
    }
    return (uint64_t)string;
}

COLD uint64_t site_id(uintptr_t return_address)
{
    int64_t cell = site_cell(host, return_address);
    if (cell)
        host->record(sites, NULL, (int64_t[]){cell, cell});
    return (uint64_t)cell;
}

COLD struct lane *make_room(const instr_thread *thread, struct state *state, enum trace_block kind)
{
    struct lane *lane = state->lanes[kind];
    if (goes_on() && lane) {
        end_unless(instr_lane_flush(lane, file, true));
    } else if (goes_on()) {
        lane = instr_lane_create(host, kind, thread->index);
        __atomic_store_n(&state->lanes[kind], lane, __ATOMIC_RELEASE);
        if (!lane)
            file->give_up();
        end_unless(lane);
    }
    return goes_on() ? lane : NULL;
}

/* With room for a record. NULL some time after the trace has ended. */
static inline struct lane *lane_of(const instr_thread *thread, struct state *state,
                                   enum trace_block kind)
{
    struct lane *lane = state->lanes[kind];
    return lane && !lane_is_full(lane) ? lane : make_room(thread, state, kind);
}

static inline void add_record(struct lane *lane, const instr_mpi_record *record)
{
    uint64_t type = (uint64_t)record->flags << TRACE_FLAGS_SHIFT |
                    (uint64_t)record->operation << TRACE_OPERATION_SHIFT |
                    (uint64_t)record->kind << TRACE_KIND_SHIFT;
    uint64_t variant = (uint64_t)(uint32_t)record->peer << 24 | type;
    uint64_t key = place_of(record) + variant * 0xff51afd7ed558ccdu;
    struct slot *slot = lane_slot(lane, key);
    bool is_new = slot->key != key;
    uint64_t fields[TRACE_FIELDS] = {
        [TRACE_NUMBER] = record->number,
        [TRACE_SENT] = (uint64_t)record->bytes_sent,
        [TRACE_RECEIVED] = (uint64_t)record->bytes_received,
        [TRACE_TAG] = (uint64_t)record->tag,
        [TRACE_PEER] = (uint64_t)record->peer,
        [TRACE_COMM] = (uint64_t)record->comm,
        [TRACE_SITE] = is_new ? site_id(record->site) : slot->fields[TRACE_SITE],
        [TRACE_NAME_ID] =
            is_new ? name_id(function_cell(host, record->function)) : slot->fields[TRACE_NAME_ID],
        [TRACE_MEMBERS] = (uint64_t)record->members,
        [TRACE_TYPE] = type,
    };
    slot->key = key;
    bool has_start = record->flags & INSTR_RECORD_CALL || record->operation == INSTR_OP_RECEIVE ||
                     record->operation >= INSTR_OP_BLOCKED;
    lane_add(lane, slot, fields, has_start ? record->start : record->end, record->end);
}

static void on_records(const instr_thread *thread, void *state, const instr_mpi_record *records,
                       size_t count, int is_flush)
{
    (void)is_flush;
    for (const instr_mpi_record *record = records; record < records + count; record++) {
        struct lane *lane = lane_of(thread, state, TRACE_CALLS);
        if (!lane)
            return;
        if (record->operation != INSTR_OP_PATH)
            add_record(lane, record);
    }
}

static void add_region(const instr_thread *thread, struct state *state, const instr_region *region,
                       int flags)
{
    struct lane *lane = lane_of(thread, state, TRACE_REGIONS);
    if (!lane)
        return;
    uint64_t key = (uint64_t)region->name << 8 | (uint64_t)flags;
    struct slot *slot = lane_slot(lane, key);
    uint64_t fields[TRACE_FIELDS] = {
        [TRACE_NAME_ID] = slot->key != key ? name_id(region->name) : slot->fields[TRACE_NAME_ID],
        [TRACE_TYPE] = (uint64_t)flags << TRACE_FLAGS_SHIFT,
    };
    slot->key = key;
    uint64_t now = host->ticks();
    lane_add(lane, slot, fields, now, now);
}

static void on_region_begin(const instr_thread *thread, void *state, const instr_region *region)
{
    add_region(thread, state, region, INSTR_RECORD_POSTS);
}

static void on_region_end(const instr_thread *thread, void *state, const instr_region *region)
{
    add_region(thread, state, region, INSTR_RECORD_COMPLETES);
}

static void add_loop(const instr_thread *thread, uint64_t start, uint64_t end)
{
    struct lane *lane = lane_of(thread, host->thread_state(host, thread), TRACE_LOOPS);
    if (lane)
        lane_add(lane, lane->slots, (uint64_t[TRACE_FIELDS]){0}, start, end);
}

static void on_thread_flush(const instr_thread *thread, void *opaque)
{
    (void)thread;
    struct state *state = opaque;
    for (int kind = 0; kind < TRACE_NAME && goes_on(); kind++) {
        struct lane *lane = __atomic_load_n(&state->lanes[kind], __ATOMIC_ACQUIRE);
        if (lane)
            end_unless(instr_lane_flush(lane, file, false));
    }
}

/* The end of the measurement counts as a call, as it does in the windows. */
static void on_thread_stop(const instr_thread *thread, void *opaque)
{
    const struct state *state = opaque;
    uint64_t now = host->ticks();
    if (thread->index == 0 && !paused && state->lanes[TRACE_CALLS])
        on_records(thread, opaque,
                   &(instr_mpi_record){now, now, .flags = INSTR_RECORD_CALL | WAITS_ROW_STOP}, 1,
                   true);
    on_thread_flush(thread, opaque);
}

static void on_pause(int now_paused)
{
    paused = now_paused;
}

static int start(const instr_host *given)
{
    static const struct loop_service loops = {add_loop};
    host = given;
    sites = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(site_columns),
                                                  .name = SCHEMA_NAME(TRACE_SITES),
                                                  .description = "The call sites in the trace",
                                                  .scope = INSTR_PER_RANK, .version = 1});
    if (!sites || host->provide(LOOP_SERVICE, &loops) < 0)
        return host->fail(host, "there is no room for its table; drop another plugin");
    file = host->service(INSTR_TRACE_SERVICE);
    const char *reason = file->open(host);
    return reason ? host->fail(host, "%s", reason) : 0;
}

const instr_plugin instr_plugin_trace = {
    INSTR_PLUGIN_HEADER,
    .name = "trace",
    .description = "Every MPI call and region, in a file of its own; the same as INSTR_TRACE=on",
    .flags = INSTR_KEEPS_THREAD_STATE,
    .thread_state_size = sizeof(struct state),
    .start = start,
    .pause = on_pause,
    .thread_stop = on_thread_stop,
    .thread_flush = on_thread_flush,
    .region_begin = on_region_begin,
    .region_end = on_region_end,
    .mpi_records = on_records,
};
