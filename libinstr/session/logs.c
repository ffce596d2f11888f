#include "session/logs.h"

#include <string.h>

enum { RING_ROWS = 1024, JOURNAL_BYTES_PER_CELL = 5 };

struct ring {
    struct instr_table_part part;
    uint64_t head, tail;
    bool busy;
    int64_t cells[];
};

static void (*wake_flusher)(void);

void instr_logs_start(void (*wake)(void))
{
    wake_flusher = wake;
}

static size_t row_width(const instr_table *log)
{
    return log->spec.column_count + 1;
}

void instr_logs_fit(int64_t size)
{
    double wanted = 0;
    for (int id = 0; id < instr_table_count(); id++) {
        const instr_table *log = instr_table_at(id);
        if (instr_table_is_log(log))
            wanted += (double)log->spec.max_rows * (double)row_width(log) * JOURNAL_BYTES_PER_CELL;
    }
    for (int id = 0; id < instr_table_count() && wanted > (double)size; id++) {
        instr_table *log = instr_table_at(id);
        if (instr_table_is_log(log))
            log->spec.max_rows = 1 + (uint32_t)(log->spec.max_rows * ((double)size / wanted));
    }
}

int instr_log_kept_level(const instr_table *log)
{
    return __atomic_load_n(&log->kept_level, __ATOMIC_RELAXED);
}

static bool push(const instr_table *log, struct ring *ring, int level, const int64_t *cells)
{
    if (__atomic_exchange_n(&ring->busy, true, __ATOMIC_ACQUIRE))
        return false;
    uint64_t head = ring->head, waiting = head - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);
    if (waiting < RING_ROWS) {
        int64_t *row = ring->cells + head % RING_ROWS * row_width(log);
        memcpy(row, cells, log->spec.column_count * sizeof *cells);
        row[log->spec.column_count] = level;
        __atomic_store_n(&ring->head, head + 1, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&ring->busy, false, __ATOMIC_RELEASE);
    if (waiting == RING_ROWS / 2 && wake_flusher)
        wake_flusher();
    return waiting < RING_ROWS;
}

void instr_log_append(instr_table *log, const instr_thread *thread, int level, const int64_t *cells)
{
    if (level < instr_log_kept_level(log))
        return;
    size_t size = sizeof(struct ring) + RING_ROWS * row_width(log) * sizeof *cells;
    instr_table_lock(log);
    struct ring *ring = instr_table_is_log(log) ? instr_table_part(log, thread, size, NULL) : NULL;
    if (!ring || !push(log, ring, level < INSTR_LEVELS ? level : INSTR_LEVELS - 1, cells))
        instr_table_lose(log, 1);
    instr_table_unlock(log);
}

static void thin(instr_table *log)
{
    int64_t kept = 0;
    int level = INSTR_LEVELS;
    while (level > log->kept_level && kept + log->journalled[level - 1] <= log->spec.max_rows)
        kept += log->journalled[--level];
    __atomic_store_n(&log->kept_level, level < INSTR_LEVELS ? level : INSTR_LEVELS - 1,
                     __ATOMIC_RELAXED);
}

static void drain_ring(instr_table *log, struct ring *ring, instr_row_visitor visit, void *user)
{
    uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
    for (uint64_t at = ring->tail; at < head; at++) {
        const int64_t *row = ring->cells + at % RING_ROWS * row_width(log);
        int64_t level = row[log->spec.column_count];
        if (level < log->kept_level)
            continue;
        /* The top level cannot be thinned, so there the bound costs the newest rows. */
        if (level == INSTR_LEVELS - 1 && log->journalled[level] >= log->spec.max_rows) {
            instr_table_lose(log, 1);
            continue;
        }
        log->journalled[level]++;
        visit(log, ring->part.thread, row, user);
    }
    __atomic_store_n(&ring->tail, head, __ATOMIC_RELEASE);
    if (__atomic_load_n(&ring->head, __ATOMIC_ACQUIRE) - head >= RING_ROWS / 2 && wake_flusher)
        wake_flusher();
}

void instr_log_drain(instr_table *log, instr_row_visitor visit, void *user)
{
    for (struct instr_table_part *part = __atomic_load_n(&log->parts, __ATOMIC_ACQUIRE); part;
         part = part->next)
        drain_ring(log, (struct ring *)part, visit, user);
    thin(log);
}

void instr_log_lose_journalled(instr_table *log)
{
    for (int level = log->kept_level; level < INSTR_LEVELS; level++) {
        instr_table_lose(log, log->journalled[level]);
        log->journalled[level] = 0;
    }
}
