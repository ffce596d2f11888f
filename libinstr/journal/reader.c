#include "journal/parsed.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_RANKS = 1 << 26, MOST_THREADS = 1 << 20, ROWS_WORTH_SORTING = 256 };

/* The helpers below treat a failed allocation like a damaged frame, and note it here. */
struct parser {
    struct instr_parsed_journal *parsed;
    struct instr_frame frame;
    bool out_of_memory;
};

static bool make_room(struct parser *parser, void *array, size_t *room, size_t needed, size_t size)
{
    if (needed <= *room)
        return true;
    void *grown = reallocarray(*(void **)array, 2 * needed, size);
    if (!grown) {
        parser->out_of_memory = parser->frame.bad = true;
        return false;
    }
    *(void **)array = grown;
    *room = 2 * needed;
    return true;
}

static const char *keep_text(struct parser *parser, char ***list, size_t *count, size_t *room,
                             const char *text, size_t length)
{
    char *copy =
        make_room(parser, list, room, *count + 1, sizeof copy) ? strndup(text, length) : NULL;
    if (!copy) {
        parser->out_of_memory = parser->frame.bad = true;
        return "";
    }
    return (*list)[(*count)++] = copy;
}

static void add_string(struct parser *parser, const char *text, size_t length)
{
    struct instr_journal *journal = &parser->parsed->journal;
    keep_text(parser, &journal->strings, &journal->string_count, &parser->parsed->string_room, text,
              length);
}

static const char *read_label(struct parser *parser)
{
    struct instr_parsed_journal *parsed = parser->parsed;
    size_t length;
    const char *text = instr_frame_text(&parser->frame, &length);
    return keep_text(parser, &parsed->labels, &parsed->label_count, &parsed->label_room, text,
                     length);
}

static void read_run(struct parser *parser)
{
    struct instr_frame *frame = &parser->frame;
    struct instr_journal *journal = &parser->parsed->journal;
    journal->rank = (int)instr_frame_bounded(frame, 0, MOST_RANKS - 1);
    journal->ranks = (int)instr_frame_bounded(frame, journal->rank + 1, MOST_RANKS);
    journal->pid = (int)instr_frame_bounded(frame, 0, INT_MAX);
    journal->start_unix_ns = instr_frame_bounded(frame, 0, INT64_MAX / 2);
    parser->parsed->start_ticks = instr_frame_number(frame);
    journal->run_key = read_label(parser);
    journal->host = read_label(parser);
}

static void read_column(struct parser *parser, instr_column *column)
{
    column->name = read_label(parser);
    column->unit = read_label(parser);
    column->description = read_label(parser);
    column->type = instr_frame_bounded(&parser->frame, 0, INSTR_RANK);
    column->merge = instr_frame_bounded(&parser->frame, 0, INSTR_LAST);
    column->flags = instr_frame_bounded(&parser->frame, 0, UINT32_MAX);
    if (column->type == INSTR_DURATION || column->type == INSTR_TIMESTAMP)
        column->unit = "ns";
}

static void read_table(struct parser *parser)
{
    struct instr_frame *frame = &parser->frame;
    struct instr_journal *journal = &parser->parsed->journal;
    if (journal->table_count == INSTR_MAX_TABLES) {
        frame->bad = true;
        return;
    }
    struct instr_journal_table *table = &journal->tables[journal->table_count++];
    table->plugin = read_label(parser);
    table->name = read_label(parser);
    table->description = read_label(parser);
    table->scope = instr_frame_bounded(frame, 0, INSTR_PER_NODE);
    table->flags = instr_frame_bounded(frame, 0, UINT32_MAX);
    table->version = instr_frame_bounded(frame, 0, UINT32_MAX);
    if (table->scope == INSTR_PER_THREAD)
        table->columns[table->column_count++] = (instr_column){
            "thread", INSTR_INTEGER, INSTR_KEY, 0, "", "The thread's index in core/threads"};
    for (int64_t left = instr_frame_bounded(frame, 1, INSTR_MAX_COLUMNS); left > 0; left--)
        read_column(parser, &table->columns[table->column_count++]);
    if (table->flags & INSTR_LOG_TABLE)
        table->columns[table->column_count++] = (instr_column){
            "level", INSTR_INTEGER, INSTR_MAX, 0, "", "Thinning drops the lowest levels first"};
}

static void read_strings(struct parser *parser)
{
    while (parser->frame.at < parser->frame.end && !parser->frame.bad) {
        size_t length;
        const char *text = instr_frame_text(&parser->frame, &length);
        add_string(parser, text, length);
    }
}

/* Replaced rows go before a table grows, so that its memory follows its keys, not the flushes. */
static bool make_room_for_row(struct parser *parser, struct instr_journal_table *table,
                              size_t *room)
{
    size_t width = table->column_count;
    if ((table->row_count + 1) * width > *room && table->row_count >= ROWS_WORTH_SORTING &&
        !(table->flags & INSTR_LOG_TABLE) && instr_journal_keep_last_rows(table))
        *room = table->row_count * width;
    return make_room(parser, &table->cells, room, (table->row_count + 1) * width,
                     sizeof *table->cells);
}

static void read_rows(struct parser *parser)
{
    struct instr_frame *frame = &parser->frame;
    struct instr_parsed_journal *parsed = parser->parsed;
    int64_t id = instr_frame_bounded(frame, 0, (int64_t)parsed->journal.table_count - 1);
    int64_t thread = instr_frame_bounded(frame, 0, MOST_THREADS);
    struct instr_journal_table *table = &parsed->tables[id];
    while (frame->at < frame->end && !frame->bad) {
        if (!make_room_for_row(parser, table, &parsed->cell_room[id]))
            return;
        size_t used = table->row_count * table->column_count, column = 0;
        if (table->scope == INSTR_PER_THREAD)
            table->cells[used + column++] = thread;
        while (column < table->column_count)
            table->cells[used + column++] = instr_frame_number(frame);
        table->row_count++;
    }
}

static void read_commit(struct parser *parser)
{
    struct instr_frame *frame = &parser->frame;
    struct instr_journal *journal = &parser->parsed->journal;
    int64_t ticks = instr_frame_bounded(frame, 1, INT64_MAX);
    journal->wall_ns = instr_frame_bounded(frame, 0, INT64_MAX / 4);
    parser->parsed->ns_per_tick = (double)journal->wall_ns / (double)ticks;
    journal->paused_ns =
        instr_journal_nanoseconds(parser->parsed, instr_frame_bounded(frame, 0, ticks));
    journal->next_flush_ns = instr_frame_bounded(frame, 0, INT64_MAX / 4);
    journal->state = read_label(parser);
    int64_t count = instr_frame_bounded(frame, 0, (int64_t)journal->table_count);
    for (int64_t i = 0; i < count; i++) {
        journal->tables[i].kept_level = (int)instr_frame_bounded(frame, 0, 63);
        journal->tables[i].lost = instr_frame_bounded(frame, 0, INT64_MAX);
    }
}

static void read_frame(struct parser *parser)
{
    switch (parser->frame.type) {
    case INSTR_FRAME_RUN:
        return read_run(parser);
    case INSTR_FRAME_TABLE:
        return read_table(parser);
    case INSTR_FRAME_STRINGS:
        return read_strings(parser);
    case INSTR_FRAME_ROWS:
        return read_rows(parser);
    case INSTR_FRAME_COMMIT:
        return read_commit(parser);
    default:
        parser->parsed->journal.has_later_parts = true;
    }
}

/* The end of the last whole flush, or 0. `intact` gets the end of the last whole frame. */
static size_t committed_size(const uint8_t *bytes, size_t size, size_t *intact)
{
    size_t committed = 0, frame_size;
    struct instr_frame frame;
    for (*intact = INSTR_JOURNAL_HEADER_SIZE;
         (frame_size = instr_frame_open(bytes + *intact, size - *intact, &frame));) {
        *intact += frame_size;
        if (frame.type == INSTR_FRAME_COMMIT)
            committed = *intact;
    }
    return committed;
}

static bool holds_a_commit(const uint8_t *bytes, size_t size)
{
    enum { LARGEST_COMMIT = 4096 }; /* bounds the work at each byte */
    struct instr_frame frame;
    for (; size > INSTR_FRAME_HEADER_SIZE; bytes++, size--)
        if (bytes[INSTR_FRAME_HEADER_SIZE] == INSTR_FRAME_COMMIT &&
            instr_frame_open(bytes, size < LARGEST_COMMIT ? size : LARGEST_COMMIT, &frame))
            return true;
    return false;
}

static int check_header(const uint8_t *bytes, size_t size)
{
    if (size < INSTR_JOURNAL_HEADER_SIZE)
        return instr_fail(INSTR_EFORMAT, "the journal is empty: its rank ended as it started, or "
                                         "the disk was full");
    if (memcmp(bytes, INSTR_JOURNAL_MAGIC, INSTR_JOURNAL_VERSION_AT) != 0)
        return instr_fail(INSTR_EFORMAT, "not an instr journal");
    uint32_t version = instr_load_u32(bytes + INSTR_JOURNAL_VERSION_AT);
    if (version > INSTR_JOURNAL_VERSION)
        return instr_fail(INSTR_EFORMAT,
                          "the journal has format %u, newer than this instr's %d; "
                          "use a newer instr",
                          version, INSTR_JOURNAL_VERSION);
    return 0;
}

static int parse(struct instr_parsed_journal *parsed, const uint8_t *bytes, size_t size)
{
    struct instr_journal *journal = &parsed->journal;
    size_t intact, committed = committed_size(bytes, size, &intact);
    journal->torn = intact < size;
    journal->is_damaged = holds_a_commit(bytes + intact, size - intact);
    if (!committed)
        return instr_fail(INSTR_EFORMAT, "the journal %s its first flush",
                          journal->is_damaged ? "is damaged in" : "ends before");
    struct parser parser = {.parsed = parsed};
    add_string(&parser, "", 0);
    for (size_t at = INSTR_JOURNAL_HEADER_SIZE; at < committed && !parser.frame.bad;) {
        at += instr_frame_open(bytes + at, committed - at, &parser.frame);
        read_frame(&parser);
        journal->has_later_parts |= parser.frame.at < parser.frame.end;
    }
    add_string(&parser, INSTR_FOLDED_NAME, strlen(INSTR_FOLDED_NAME));
    if (!parser.out_of_memory && (parser.frame.bad || !journal->run_key))
        return instr_fail(INSTR_EFORMAT, "the journal is damaged: a frame makes no sense");
    for (size_t i = 0; i < journal->table_count && !parser.out_of_memory; i++)
        parser.out_of_memory = !instr_journal_settle(parsed, &journal->tables[i]);
    if (parser.out_of_memory)
        return instr_fail(INSTR_ENOMEM, "not enough memory to read the journal");
    if (!*journal->state)
        journal->state =
            bytes[INSTR_JOURNAL_FLAGS_AT] & INSTR_JOURNAL_TRUNCATED ? "truncated" : "killed";
    return 0;
}

int instr_journal_parse(const void *bytes, size_t size, struct instr_journal **journal)
{
    *journal = NULL;
    int error = check_header(bytes, size);
    if (error)
        return error;
    struct instr_parsed_journal *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        return instr_fail(INSTR_ENOMEM, "not enough memory to read the journal");
    parsed->journal.tables = parsed->tables;
    parsed->journal.state = "";
    error = parse(parsed, bytes, size);
    if (error)
        instr_journal_destroy(&parsed->journal);
    else
        *journal = &parsed->journal;
    return error;
}

/* Returns how much there was, which may be less than `size`; or -1. */
static ssize_t read_start(int fd, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t count; done < size && (count = pread(fd, bytes + done, size - done, done));) {
        if (count < 0 && errno != EINTR)
            return -1;
        done += count > 0 ? count : 0;
    }
    return (ssize_t)done;
}

static int load_open_file(int fd, struct instr_journal **journal)
{
    struct stat file;
    uint8_t header[INSTR_JOURNAL_HEADER_SIZE];
    ssize_t size = fstat(fd, &file) == 0 ? read_start(fd, header, sizeof header) : -1;
    if (size < 0)
        return instr_fail(INSTR_ESYSTEM, "cannot read the journal: %s", strerror(errno));
    int error = check_header(header, size);
    if (error)
        return error;
    if (file.st_size > INSTR_LARGEST_JOURNAL)
        return instr_fail(INSTR_EFORMAT, "the file is larger than any journal can be");
    uint8_t *bytes = calloc(file.st_size + 1, 1);
    size = bytes ? read_start(fd, bytes, file.st_size) : -1;
    if (size < 0)
        error = instr_fail(INSTR_ESYSTEM, "cannot read the journal: %s", strerror(errno));
    else
        error = instr_journal_parse(bytes, size, journal);
    free(bytes);
    return error;
}

int instr_journal_load(const char *path, struct instr_journal **journal)
{
    *journal = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return instr_fail(INSTR_ESYSTEM, "cannot open the journal: %s", strerror(errno));
    int error = load_open_file(fd, journal);
    close(fd);
    return error;
}

static void free_all(char **list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(list[i]);
    free(list);
}

void instr_journal_destroy(struct instr_journal *journal)
{
    if (!journal)
        return;
    struct instr_parsed_journal *parsed = (struct instr_parsed_journal *)journal;
    for (size_t i = 0; i < journal->table_count; i++)
        free(journal->tables[i].cells);
    free_all(journal->strings, journal->string_count);
    free_all(parsed->labels, parsed->label_count);
    free(parsed);
}
