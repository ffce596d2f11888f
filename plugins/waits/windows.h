/* Keeps whole stretches of a thread's rows, which all ranks choose alike without talking. A window
 * lies round an anchor: a round moment of the real-time clock, or on several hosts also a
 * collective of all ranks that is picked by its number. The rounder the anchor, the higher the log
 * level. */
#ifndef INSTR_PLUGINS_WAITS_WINDOWS_H
#define INSTR_PLUGINS_WAITS_WINDOWS_H

#include "schema/waits.h"

#include <stdbool.h>

enum { WINDOW_ROWS = WAITS_ROWS_BEFORE + WAITS_ROWS_AFTER };

/* One thread's. Starts zeroed. Arrays are indexed by a row's number. */
struct windows {
    uint64_t count;       /* rows so far */
    uint64_t next_anchor; /* in ticks */
    uint64_t slot;        /* of the real-time clock, at the last anchor */
    int slots_so_far;     /* log2 of their number, since the start */
    /* Each is a level plus 1, or 0. `wanted` reaches ahead of the newest row. */
    uint8_t wanted[WINDOW_ROWS], written[WINDOW_ROWS];
    instr_mpi_record rows[WINDOW_ROWS];
};

/* False if there is no room for the table. */
bool instr_windows_start(const instr_host *host);

void instr_windows_write(struct windows *self, const instr_thread *thread, uint64_t number);

static inline bool windows_want_oldest(const struct windows *self, uint64_t count)
{
    return self->wanted[(count - WAITS_ROWS_BEFORE) % WINDOW_ROWS];
}

/* The oldest row is written if a window wants it. */
static inline void windows_add(struct windows *self, const instr_thread *thread,
                               const instr_mpi_record *row)
{
    uint64_t oldest = self->count - WAITS_ROWS_BEFORE;
    if (__builtin_expect(windows_want_oldest(self, self->count), 0)) {
        instr_windows_write(self, thread, oldest);
        self->wanted[oldest % WINDOW_ROWS] = self->written[oldest % WINDOW_ROWS] = 0;
    }
    self->rows[self->count++ % WINDOW_ROWS] = *row;
}

/* Once a call has ended at or after `next_anchor`. The one before it ended at `since`. */
void instr_windows_pass_time(struct windows *self, uint64_t since, uint64_t end);

/* After a collective of all ranks. */
void instr_windows_pass_collective(struct windows *self, const instr_mpi_record *collective);

/* Keeps the rows round the start or the end of the measurement. */
void instr_windows_keep_end(struct windows *self, uint64_t now);

/* Writes the wanted rows that are still held, so that a kill does not lose them. Unless it is the
 * last time, a row that was written before is left for later. */
void instr_windows_flush(struct windows *self, const instr_thread *thread, bool is_last);

#endif
