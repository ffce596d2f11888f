#include "waits/windows.h"

#include "common/mpi_cells.h"

#include <time.h>

/* Anchors are 2^26 ns apart, about 67 ms, until the log fills. */
enum { SLOT_BITS = 26, LOG_ROWS = 8192, HIGHEST_LEVEL = 60 };

/* An anchor inside one long interval counts for this many levels more, so that a rare long wait
 * survives. The late rank sees a long interval there too. */
enum { LONG_INTERVAL_LEVELS = 3 };

static const instr_column columns[] = SCHEMA_COLUMNS(WAITS_WINDOWS_COLUMNS);

static const instr_host *host;
static instr_table *log_table;
static uint64_t started;

bool instr_windows_start(const instr_host *given)
{
    host = given;
    started = host->ticks();
    log_table = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(columns), .name = "windows",
                                  .description = "Stretches of calls, the same ones on every rank",
                                  .flags = INSTR_LOG_TABLE, .version = 1, .max_rows = LOG_ROWS});
    return log_table;
}

void instr_windows_write(struct windows *self, const instr_thread *thread, uint64_t number)
{
    size_t at = number % WINDOW_ROWS;
    if (number >= self->count || self->wanted[at] <= self->written[at])
        return;
    self->written[at] = self->wanted[at];
    const instr_mpi_record *row = &self->rows[at];
    bool is_call = row->flags & INSTR_RECORD_CALL, is_note = row->operation >= INSTR_OP_BLOCKED;
    int64_t cells[] = {
        [WINDOWS_ROW] = (int64_t)number,
        [WINDOWS_START] =
            (int64_t)(is_call || is_note || row->operation == INSTR_OP_RECEIVE ? row->start
                                                                               : row->end),
        [WINDOWS_DURATION] = is_note   ? row->time
                             : is_call ? (int64_t)(row->end - row->start)
                                       : 0,
        [WINDOWS_FUNCTION] = is_call ? function_cell(host, row->function) : 0,
        [WINDOWS_SITE] = is_call ? site_cell(host, row->site) : 0,
        [WINDOWS_OPERATION] = row->operation,
        [WINDOWS_FLAGS] = row->flags,
        [WINDOWS_COMM] = row->comm,
        [WINDOWS_PEER] = row->peer,
        [WINDOWS_TAG] = row->tag,
        [WINDOWS_NUMBER] = row->number,
        [WINDOWS_MEMBERS] = row->members,
        [WINDOWS_SIZE] = is_note ? 0 : bin_of(row->bytes_sent | row->bytes_received),
    };
    host->append(log_table, thread, self->wanted[at] - 1, cells);
}

static void anchor(struct windows *self, int level)
{
    level = level < HIGHEST_LEVEL ? level : HIGHEST_LEVEL;
    if (level < host->kept_level(log_table))
        return;
    for (size_t i = 0; i < WINDOW_ROWS; i++)
        self->wanted[i] = self->wanted[i] > level ? self->wanted[i] : (uint8_t)(level + 1);
}

static int log2_of(uint64_t value)
{
    return 63 - __builtin_clzll(value | 1);
}

static double slots_until(uint64_t ticks)
{
    return (double)(int64_t)(ticks - started) / host->ticks_per_second() * 1e9 / (1 << SLOT_BITS);
}

void instr_windows_pass_time(struct windows *self, uint64_t since, uint64_t end)
{
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    double age = (double)(int64_t)(host->ticks() - end),
           ticks_per_ns = host->ticks_per_second() / 1e9;
    uint64_t ns = (uint64_t)(clock.tv_sec * INT64_C(1000000000) + clock.tv_nsec -
                             (int64_t)(age / ticks_per_ns));
    uint64_t slot = ns >> SLOT_BITS, before = self->slot;
    self->slot = slot;
    self->slots_so_far = log2_of((uint64_t)(slots_until(end) + 1));
    self->next_anchor = end + (uint64_t)((double)(((slot + 1) << SLOT_BITS) - ns) * ticks_per_ns);
    if (!before || slot == before)
        return;
    uint64_t oldest = self->count > WAITS_ROWS_BEFORE ? self->count - WAITS_ROWS_BEFORE : 0;
    bool is_long = end - since > since - self->rows[oldest % WINDOW_ROWS].end;
    anchor(self, log2_of(slot ^ before) + (is_long ? LONG_INTERVAL_LEVELS : 0));
}

void instr_windows_pass_collective(struct windows *self, const instr_mpi_record *collective)
{
    /* So that about one is picked in each slot of the clock. */
    int level =
        instr_level_of(collective->number) + self->slots_so_far - log2_of(collective->number);
    if (level >= 0)
        anchor(self, level);
}

void instr_windows_keep_end(struct windows *self, uint64_t now)
{
    /* Below the two roundest anchors of the run, which a large merge keeps instead. */
    int level = log2_of((uint64_t)(slots_until(now) + 1)) - 3;
    anchor(self, level > 1 ? level : 1);
}

void instr_windows_flush(struct windows *self, const instr_thread *thread, bool is_last)
{
    for (uint64_t back = WAITS_ROWS_BEFORE; back; back--)
        if (is_last || !self->written[(self->count - back) % WINDOW_ROWS])
            instr_windows_write(self, thread, self->count - back);
}
