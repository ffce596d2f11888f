/* A journal between the reading of its frames and its final form. */
#ifndef INSTR_JOURNAL_PARSED_H
#define INSTR_JOURNAL_PARSED_H

#include "journal/format.h"
#include "journal/reader.h"

struct instr_parsed_journal {
    struct instr_journal journal; /* first, so that either pointer frees both */
    struct instr_journal_table tables[INSTR_MAX_TABLES];
    size_t cell_room[INSTR_MAX_TABLES], string_room;
    char **labels; /* every other string that the journal owns */
    size_t label_count, label_room;
    uint64_t start_ticks;
    double ns_per_tick;
};

/* Rows hold totals so far, so the last one written for a key replaces the others. For a table that
 * has rows, with its keys as written. Leaves no spare room. Returns false when out of memory. */
bool instr_journal_keep_last_rows(struct instr_journal_table *table);

/* Keeps each key's last row and each log's kept levels, and turns ticks into nanoseconds. Returns
 * false when out of memory. */
bool instr_journal_settle(const struct instr_parsed_journal *parsed,
                          struct instr_journal_table *table);

int64_t instr_journal_nanoseconds(const struct instr_parsed_journal *parsed, int64_t ticks);

#endif
