/* Reads a journal into plain tables: the input of sealing. */
#ifndef INSTR_JOURNAL_READER_H
#define INSTR_JOURNAL_READER_H

#include <instr/plugin.h>
#include <stdbool.h>

/* What a string key reads in a row that a full table folded. Other keys stay INSTR_FOLDED. */
#define INSTR_FOLDED_NAME "[other]"

/* Durations and timestamps are in nanoseconds here, and a string cell is a valid index into the
 * journal's `strings`. A per-thread table has gained a first key column, "thread", and a log a last
 * column, "level". Keyed rows are sorted, and unique unless keys that are times meet in one
 * nanosecond; a log's are in order within each thread. */
struct instr_journal_table {
    const char *plugin, *name, *description;
    enum instr_scope scope;
    uint32_t flags, version;
    size_t column_count;
    instr_column columns[INSTR_MAX_COLUMNS + 2]; /* no string in them is NULL */
    size_t row_count;
    int64_t *cells; /* row after row */
    int kept_level; /* a log has only its rows of this level or more: one in 2^level */
    int64_t lost;   /* rows that a log had no room for, or look-ups that a full table folded */
};

struct instr_journal {
    const char *run_key; /* alike on all ranks of one launch */
    const char *host;
    /* "finished", "aborted" or "exited"; "killed" if the journal just stops, as it also does while
     * the job runs; "truncated" if writing it failed and the job ran on. */
    const char *state;
    int rank, ranks, pid;
    int64_t start_unix_ns;
    int64_t wall_ns;       /* from the start to the last flush */
    int64_t paused_ns;     /* the part of that during which nothing was measured */
    int64_t next_flush_ns; /* when the next flush was due, since the start; 0 after the last */
    bool torn;             /* a torn or damaged frame, and all after it, was dropped */
    bool is_damaged;       /* and whole flushes follow that frame, so no kill explains it */
    bool has_later_parts;  /* frames or fields that a later release added were skipped */
    size_t string_count;
    char **strings;
    size_t table_count;
    struct instr_journal_table *tables;
};

/* Both return 0 or a negative instr_error, with instr_last_error set. Any bytes are safe to parse.
 */
int instr_journal_load(const char *path, struct instr_journal **journal);
int instr_journal_parse(const void *bytes, size_t size, struct instr_journal **journal);

void instr_journal_destroy(struct instr_journal *journal);

/* NULL if the journal has no such table. */
#endif
