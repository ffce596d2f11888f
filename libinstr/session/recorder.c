#include "session/recorder.h"

#include "journal/writer.h"
#include "session/clock.h"
#include "session/logs.h"
#include "session/string_pool.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* After a failure, the flushes between attempts to write a whole new journal. */
enum { RETRY_EVERY = 16 };
enum { WORTH_SHRINKING = 1 << 20 };

static struct instr_output *output;
static int64_t max_size;
static struct instr_writer *journal; /* NULL until a first one could be made */
static bool is_whole;                /* every write to it has succeeded */
static int64_t strings_written, snapshot_size;
static int64_t unconfirmed[INSTR_MAX_TABLES]; /* log rows that no successful write has covered */
static int last_error;
static uint64_t failed_flushes;

void instr_recorder_start(struct instr_output *planned, int64_t size)
{
    output = planned;
    max_size = size;
}

static void write_row(instr_table *table, int thread, const int64_t *cells, void *writer)
{
    bool is_log = instr_table_is_log(table);
    unconfirmed[table->id] += is_log;
    if (writer)
        instr_writer_row(writer, table->id, thread, cells, table->spec.column_count + is_log);
}

static void drain_logs(struct instr_writer *writer)
{
    for (int id = 0; id < instr_table_count(); id++)
        if (instr_table_is_log(instr_table_at(id)))
            instr_log_drain(instr_table_at(id), write_row, writer);
}

static void settle_log_rows(bool written)
{
    for (int id = 0; id < instr_table_count(); id++) {
        instr_table_lose(instr_table_at(id), written ? 0 : unconfirmed[id]);
        unconfirmed[id] = 0;
    }
}

void instr_recorder_drain(void)
{
    drain_logs(is_whole ? journal : NULL);
    if (!is_whole)
        settle_log_rows(false);
}

static void write_keyed_rows(struct instr_writer *writer, bool referred_to,
                             enum instr_row_choice choice)
{
    for (int id = 0; id < instr_table_count(); id++) {
        instr_table *table = instr_table_at(id);
        if (!instr_table_is_log(table) && table->outside_budget == referred_to)
            instr_rows_visit(table, choice, write_row, writer);
    }
}

static enum instr_durability durability_of(const struct instr_flush *flush, bool is_rewrite)
{
    /* Sealing sees to the last flush. The first must not hold up a short job's end. */
    if (*flush->state || !journal || !is_rewrite)
        return INSTR_CACHED;
    /* A journal that replaces another must be safe before that is gone. */
    return instr_session.process.ranks > INSTR_MOST_RANKS_THAT_SYNC ? INSTR_WRITTEN_OUT
                                                                    : INSTR_SYNCED;
}

/* What cells refer to is gathered after the cells, so that nothing in a commit dangles. */
static int write_flush(struct instr_writer *writer, enum instr_row_choice choice,
                       const struct instr_flush *flush)
{
    drain_logs(writer);
    write_keyed_rows(writer, false, choice);
    instr_unwind_flush();
    write_keyed_rows(writer, true, choice);
    for (int64_t count = instr_string_count(); strings_written < count;)
        instr_writer_string(writer, instr_string_text(++strings_written));
    struct instr_journal_commit commit = {flush->ticks,        flush->wall_ns,
                                          flush->paused_ticks, flush->next_flush_ns,
                                          flush->state,        instr_table_count()};
    for (int id = 0; id < commit.table_count; id++) {
        commit.tables[id].kept_level = instr_log_kept_level(instr_table_at(id));
        commit.tables[id].lost = __atomic_load_n(&instr_table_at(id)->lost, __ATOMIC_RELAXED);
    }
    instr_writer_commit(writer, &commit);
    int error = instr_writer_push(writer, durability_of(flush, writer != journal));
    settle_log_rows(error == 0);
    return error;
}

static void copy_kept_log_rows(struct instr_frame *frame, void *writer)
{
    if (frame->type != INSTR_FRAME_ROWS)
        return;
    instr_table *log = instr_table_at((int)instr_frame_bounded(frame, 0, instr_table_count() - 1));
    int thread = (int)instr_frame_number(frame);
    uint32_t level_at = log->spec.column_count;
    int64_t cells[INSTR_MAX_COLUMNS + 1];
    while (instr_table_is_log(log) && frame->at < frame->end && !frame->bad) {
        for (uint32_t i = 0; i <= level_at; i++)
            cells[i] = instr_frame_number(frame);
        if (cells[level_at] >= instr_log_kept_level(log))
            instr_writer_row(writer, log->id, thread, cells, level_at + 1);
    }
}

/* Logs are only in the journal. If that is gone, as when another host has removed it from NFS,
 * their rows are lost, but that must not cost the rest. */
static int carry_logs_over(struct instr_writer *writer)
{
    int error = instr_writer_replay(journal, copy_kept_log_rows, writer);
    if (error != ESTALE && error != ENOENT)
        return error;
    for (int id = 0; id < instr_table_count(); id++)
        instr_log_lose_journalled(instr_table_at(id));
    return 0;
}

static struct instr_writer *create_journal(const char *path)
{
    const instr_process *process = &instr_session.process;
    struct instr_writer *writer = instr_writer_create(
        path, &(struct instr_journal_run){process->rank, process->ranks, getpid(),
                                          instr_clock.start_unix_ns, instr_clock.start_ticks,
                                          output->run_name, process->host});
    for (int id = 0; writer && id < instr_table_count(); id++)
        instr_writer_table(writer, instr_table_at(id)->plugin, &instr_table_at(id)->spec);
    return writer;
}

/* Writes a journal with every row once and the logs thinned, and moves it over the old one. */
static int write_snapshot(const struct instr_flush *flush)
{
    int error = !journal                                 ? instr_output_prepare(output)
                : instr_writer_is_removed(journal, true) ? instr_output_restore(output)
                                                         : 0;
    if (error)
        return error;
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s%s", output->journal, journal ? ".tmp" : "");
    struct instr_writer *writer = create_journal(path);
    if (!writer)
        return errno;
    strings_written = 0;
    error = journal ? carry_logs_over(writer) : 0;
    error = error ? error : write_flush(writer, INSTR_ROWS_ALL, flush);
    if (!error && journal)
        error = instr_writer_rename(writer, output->journal);
    if (error) {
        unlink(path);
        instr_writer_destroy(writer);
        return error;
    }
    instr_writer_destroy(journal);
    journal = writer;
    snapshot_size = instr_writer_size(writer);
    return 0;
}

/* The old and the new journal exist side by side for a moment, and so do journal and rank file. */
static bool is_near_cap(void)
{
    int64_t size = instr_writer_size(journal);
    return size > max_size / 20 * 9 && size > snapshot_size + max_size / 20;
}

/* Sealing holds the whole journal in memory several times over, on all of a node's ranks at once
 * and beside the job's own. If this fails, the journal is complete as it is. */
static void shrink_for_sealing(const struct instr_flush *flush)
{
    if (instr_writer_size(journal) > snapshot_size + WORTH_SHRINKING)
        write_snapshot(flush);
}

int instr_recorder_commit(const struct instr_flush *flush)
{
    if (!is_whole && !*flush->state && failed_flushes++ % RETRY_EVERY != 0) {
        instr_recorder_drain();
        return last_error;
    }
    /* A look-up is work for a shared file system's server, so only the last flush makes one. */
    bool appends = is_whole && !is_near_cap() && !instr_writer_is_removed(journal, *flush->state);
    last_error = appends ? write_flush(journal, INSTR_ROWS_CHANGED, flush) : write_snapshot(flush);
    is_whole = last_error == 0;
    if (is_whole && *flush->state)
        shrink_for_sealing(flush);
    if (last_error && journal)
        instr_writer_abandon(journal, last_error);
    return last_error;
}

void instr_recorder_sync(void)
{
    if (is_whole)
        is_whole = (last_error = instr_writer_sync(journal, INSTR_SYNCED)) == 0;
}

void instr_recorder_stop(void)
{
    instr_writer_destroy(journal);
    journal = NULL;
}
