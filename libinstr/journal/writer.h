/* Appends frames to a journal. One thread at a time; that thread must block SIGXFSZ. */
#ifndef INSTR_JOURNAL_WRITER_H
#define INSTR_JOURNAL_WRITER_H

#include "journal/format.h"

#include <instr/plugin.h>

enum { INSTR_LONGEST_STRING = 16384 };

struct instr_journal_run {
    int rank, ranks, pid;
    int64_t start_unix_ns;
    uint64_t start_ticks;
    const char *key, *host;
};

struct instr_journal_commit {
    int64_t ticks, wall_ns; /* both since the start: together they calibrate the clock */
    int64_t paused_ticks, next_flush_ns;
    const char *state; /* "" while the measurement runs */
    int table_count;
    struct {
        int kept_level;
        int64_t lost;
    } tables[INSTR_MAX_TABLES];
};

struct instr_writer;

/* Makes a file that must not exist yet. NULL on failure, with errno set. */
struct instr_writer *instr_writer_create(const char *path, const struct instr_journal_run *run);
struct instr_writer *instr_writer_create_trace(const char *path,
                                               const struct instr_journal_run *run);
void instr_writer_destroy(struct instr_writer *writer);

/* These only buffer: a failure shows at the next instr_writer_push. Tables are numbered in the
 * order of their declaration, and strings in the order of their writing. */
void instr_writer_table(struct instr_writer *writer, const char *plugin,
                        const instr_table_spec *spec);
void instr_writer_string(struct instr_writer *writer, const char *text);
void instr_writer_row(struct instr_writer *writer, int table, int thread, const int64_t *cells,
                      size_t count);
void instr_writer_block(struct instr_writer *writer, const void *bytes, size_t size);
void instr_writer_commit(struct instr_writer *writer, const struct instr_journal_commit *commit);

enum instr_durability { INSTR_CACHED, INSTR_SYNCED, INSTR_WRITTEN_OUT };

/* Hands the buffer to the kernel, and waits as asked. Returns 0, or the errno of the
 * first failure; after one, nothing more is appended and the file is marked as truncated. */
int instr_writer_push(struct instr_writer *writer, enum instr_durability durability);

/* The same for what the kernel has already. */
int instr_writer_sync(struct instr_writer *writer, enum instr_durability durability);

/* Treats it as failed with that errno. */
void instr_writer_abandon(struct instr_writer *writer, int error);

/* After a failure: gives the second half of the file back to the disk. */
void instr_writer_halve(struct instr_writer *writer);

int64_t instr_writer_size(const struct instr_writer *writer);

/* Whether the file was removed, or with `looks_up_path` also moved. What is appended then reaches
 * nobody. */
bool instr_writer_is_removed(const struct instr_writer *writer, bool looks_up_path);

/* Moves the journal over `path`. Returns 0 or an errno. */
int instr_writer_rename(struct instr_writer *writer, const char *path);

/* Calls `visit` with each intact frame that has reached the file. Returns 0 or an errno. */
int instr_writer_replay(struct instr_writer *writer,
                        void (*visit)(struct instr_frame *frame, void *user), void *user);

#endif
