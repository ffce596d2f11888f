/* The rows of the waits plugin's tables, as structures. See docs/tables/waits.md. */
#ifndef INSTR_DIAGNOSE_ROWS_H
#define INSTR_DIAGNOSE_ROWS_H

#include "present/units.h"
#include "store/row.h"
#include "waits/roles.h"

/* A shorter wait is the latency of a message, whoever came last. */
#define LEAST_WAIT_NS 5e3

/* NAN if it was not measured. */
static inline double row_value(struct row row, const char *column)
{
    return cell_value(row_cell(row, column));
}

static inline bool role_is_collective(int64_t role)
{
    return role >= ROLE_ALL;
}

/* Calls that cost about the same when they need not wait. As an array it is a key, whose first
 * SITE_KEY_CELLS name a row of mpi/sites. */
enum { SITE_KEY_CELLS = 2, CLASS_KEY_CELLS = 5 };
union call_class {
    struct {
        int64_t function, site, role, members, size;
    };
    int64_t key[CLASS_KEY_CELLS];
};

struct call_totals {
    union call_class class;
    int64_t thread, calls, time, fastest;
};

/* One rank's part in a collective or a message. */
struct part {
    int64_t instance[2]; /* channel and number */
    union call_class class;
    int64_t before, work, duration, sampled, level;
    int rarity; /* it was kept with a chance of 1 in 2^rarity */
};

enum { READER_COLUMNS = 16 };

/* Goes through a table, which may be NULL, and skips rows that are folded or make no sense. */
struct reader {
    const struct table *table;
    size_t row;
    int columns[READER_COLUMNS];
    int64_t roles[ROLE_COUNT];
};

struct reader read_classes(const struct table *table);
bool next_class(struct reader *reader, union call_class *class);

struct reader read_totals(const struct table *table);
bool next_totals(struct reader *reader, struct call_totals *totals);

struct reader read_parts(const struct table *table);
bool next_part(struct reader *reader, struct part *part);

/* The two ranks of a message's channel. Returns false if it is not one in a run of this size. */
bool channel_ends(int64_t channel, int ranks, int *sender, int *receiver);

#endif
