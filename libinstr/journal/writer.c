#include "journal/writer.h"

#include "base/heap.h"
#include "base/raw_file.h"
#include "base/seccomp.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_FRAME = INSTR_FRAME_HEADER_SIZE + INSTR_FRAME_MAX_BODY,
    LONGEST_LABEL = 255, /* keeps a table's declaration within one frame */
};

struct instr_writer {
    char path[PATH_MAX];
    int fd;
    struct stat identity;
    int error;
    int64_t written;
    struct {
        int type; /* 0 while none is open */
        int table, thread;
        size_t start;
    } frame;
    size_t used;
    uint8_t buffer[2 * LARGEST_FRAME];
};

static bool is_our_file(const struct instr_writer *writer, int fd)
{
    struct stat now;
    return instr_raw_fstat(fd, &now) == 0 && now.st_dev == writer->identity.st_dev &&
           now.st_ino == writer->identity.st_ino;
}

/* If the application has closed stdout, what it prints must not land in the journal. */
static int open_above_stdio(const char *path, int flags)
{
    int fd = instr_raw_open(path, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = instr_raw_dup_from(fd, STDERR_FILENO + 1);
    instr_raw_close(fd);
    return moved;
}

/* The application may have closed our descriptor and given its number to a file of its own. */
static int checked_fd(struct instr_writer *writer)
{
    if (is_our_file(writer, writer->fd))
        return writer->fd;
    writer->fd = open_above_stdio(writer->path, 0);
    if (writer->fd >= 0 && !is_our_file(writer, writer->fd)) {
        instr_raw_close(writer->fd);
        writer->fd = -1;
        errno = ESTALE;
    }
    return writer->fd;
}

void instr_writer_abandon(struct instr_writer *writer, int error)
{
    writer->error = error;
    /* Overwriting needs no new space, so it works on a full disk. */
    uint8_t flags = INSTR_JOURNAL_TRUNCATED;
    if (writer->written >= INSTR_JOURNAL_HEADER_SIZE && checked_fd(writer) >= 0)
        instr_raw_pwrite(writer->fd, &flags, 1, INSTR_JOURNAL_FLAGS_AT);
}

static void write_buffer(struct instr_writer *writer)
{
    for (size_t done = 0; done < writer->used && !writer->error;) {
        ssize_t count = checked_fd(writer) < 0
                            ? -1
                            : instr_raw_pwrite(writer->fd, writer->buffer + done,
                                               writer->used - done, writer->written);
        if (count > 0) {
            done += count;
            writer->written += count;
        } else if (count == 0 || (errno != EINTR && errno != EBADF)) {
            instr_writer_abandon(writer, count ? errno : ENOSPC);
        }
    }
    writer->used = 0;
}

static void put_number(struct instr_writer *writer, int64_t number)
{
    uint64_t zigzag = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; zigzag >= 0x80; zigzag >>= 7)
        writer->buffer[writer->used++] = (uint8_t)(zigzag | 0x80);
    writer->buffer[writer->used++] = (uint8_t)zigzag;
}

static void put_text(struct instr_writer *writer, const char *text, size_t limit)
{
    size_t length = text ? strnlen(text, limit) : 0;
    put_number(writer, (int64_t)length);
    if (length)
        memcpy(writer->buffer + writer->used, text, length);
    writer->used += length;
}

static void end_frame(struct instr_writer *writer)
{
    if (!writer->frame.type)
        return;
    uint8_t *header = writer->buffer + writer->frame.start;
    size_t body_size = writer->used - writer->frame.start - INSTR_FRAME_HEADER_SIZE;
    instr_store_u32(header, body_size);
    instr_store_u32(header + 4, instr_crc32(header + INSTR_FRAME_HEADER_SIZE, body_size));
    writer->frame.type = 0;
}

static void begin_frame(struct instr_writer *writer, enum instr_frame_type type)
{
    end_frame(writer);
    if (writer->used > sizeof writer->buffer - LARGEST_FRAME)
        write_buffer(writer);
    writer->frame.type = type;
    writer->frame.start = writer->used;
    writer->used += INSTR_FRAME_HEADER_SIZE;
    writer->buffer[writer->used++] = type;
}

static bool frame_takes(const struct instr_writer *writer, int type, size_t size)
{
    return writer->frame.type == type && writer->used - writer->frame.start + size <= LARGEST_FRAME;
}

static void put_run(struct instr_writer *writer, const struct instr_journal_run *run)
{
    memcpy(writer->buffer, INSTR_JOURNAL_MAGIC, INSTR_JOURNAL_VERSION_AT);
    instr_store_u32(writer->buffer + INSTR_JOURNAL_VERSION_AT, INSTR_JOURNAL_VERSION);
    writer->used = INSTR_JOURNAL_HEADER_SIZE;
    begin_frame(writer, INSTR_FRAME_RUN);
    put_number(writer, run->rank);
    put_number(writer, run->ranks);
    put_number(writer, run->pid);
    put_number(writer, run->start_unix_ns);
    put_number(writer, (int64_t)run->start_ticks);
    put_text(writer, run->key, LONGEST_LABEL);
    put_text(writer, run->host, LONGEST_LABEL);
}

struct instr_writer *instr_writer_create(const char *path, const struct instr_journal_run *run)
{
    struct instr_writer *writer = instr_heap_get(sizeof *writer);
    if (!writer)
        return NULL;
    snprintf(writer->path, sizeof writer->path, "%s", path);
    writer->fd = open_above_stdio(path, O_CREAT | O_EXCL);
    if (writer->fd < 0 || instr_raw_fstat(writer->fd, &writer->identity) != 0) {
        instr_writer_destroy(writer);
        return NULL;
    }
    put_run(writer, run);
    return writer;
}

struct instr_writer *instr_writer_create_trace(const char *path,
                                               const struct instr_journal_run *run)
{
    struct instr_writer *writer = instr_writer_create(path, run);
    if (writer) {
        memcpy(writer->buffer, INSTR_TRACE_MAGIC, INSTR_JOURNAL_VERSION_AT);
        instr_store_u32(writer->buffer + INSTR_JOURNAL_VERSION_AT, INSTR_TRACE_VERSION);
    }
    return writer;
}

void instr_writer_destroy(struct instr_writer *writer)
{
    int saved_errno = errno;
    if (writer && is_our_file(writer, writer->fd))
        instr_raw_close(writer->fd);
    instr_heap_put(writer);
    errno = saved_errno;
}

void instr_writer_table(struct instr_writer *writer, const char *plugin,
                        const instr_table_spec *spec)
{
    begin_frame(writer, INSTR_FRAME_TABLE);
    put_text(writer, plugin, LONGEST_LABEL);
    put_text(writer, spec->name, LONGEST_LABEL);
    put_text(writer, spec->description, 4 * LONGEST_LABEL);
    put_number(writer, spec->scope);
    put_number(writer, spec->flags);
    put_number(writer, spec->version);
    put_number(writer, spec->column_count);
    for (uint32_t i = 0; i < spec->column_count; i++) {
        const instr_column *column = &spec->columns[i];
        put_text(writer, column->name, LONGEST_LABEL);
        put_text(writer, column->unit, LONGEST_LABEL);
        put_text(writer, column->description, LONGEST_LABEL);
        put_number(writer, column->type);
        put_number(writer, column->merge);
        put_number(writer, column->flags);
    }
}

void instr_writer_string(struct instr_writer *writer, const char *text)
{
    size_t size = INSTR_NUMBER_MAX_SIZE + strnlen(text, INSTR_LONGEST_STRING);
    if (!frame_takes(writer, INSTR_FRAME_STRINGS, size))
        begin_frame(writer, INSTR_FRAME_STRINGS);
    put_text(writer, text, INSTR_LONGEST_STRING);
}

void instr_writer_row(struct instr_writer *writer, int table, int thread, const int64_t *cells,
                      size_t count)
{
    if (!frame_takes(writer, INSTR_FRAME_ROWS, count * INSTR_NUMBER_MAX_SIZE) ||
        writer->frame.table != table || writer->frame.thread != thread) {
        begin_frame(writer, INSTR_FRAME_ROWS);
        put_number(writer, writer->frame.table = table);
        put_number(writer, writer->frame.thread = thread);
    }
    for (size_t i = 0; i < count; i++)
        put_number(writer, cells[i]);
}

void instr_writer_block(struct instr_writer *writer, const void *bytes, size_t size)
{
    begin_frame(writer, INSTR_FRAME_BLOCK);
    memcpy(writer->buffer + writer->used, bytes, size);
    writer->used += size;
}

void instr_writer_commit(struct instr_writer *writer, const struct instr_journal_commit *commit)
{
    begin_frame(writer, INSTR_FRAME_COMMIT);
    put_number(writer, commit->ticks);
    put_number(writer, commit->wall_ns);
    put_number(writer, commit->paused_ticks);
    put_number(writer, commit->next_flush_ns);
    put_text(writer, commit->state, LONGEST_LABEL);
    put_number(writer, commit->table_count);
    for (int i = 0; i < commit->table_count; i++) {
        put_number(writer, commit->tables[i].kept_level);
        put_number(writer, commit->tables[i].lost);
    }
}

int instr_writer_push(struct instr_writer *writer, enum instr_durability durability)
{
    end_frame(writer);
    write_buffer(writer);
    return instr_writer_sync(writer, durability);
}

int instr_writer_sync(struct instr_writer *writer, enum instr_durability durability)
{
    /* NFS and Lustre report a full disk only here. Other errors just mean "cannot sync". */
    if (durability != INSTR_CACHED && !writer->error && instr_seccomp_allows(INSTR_FILE_SYNC) &&
        (durability == INSTR_SYNCED ? instr_raw_fdatasync(writer->fd)
                                    : sync_file_range(writer->fd, 0, 0, INSTR_WRITE_OUT)) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EIO))
        instr_writer_abandon(writer, errno);
    return writer->error;
}

void instr_writer_halve(struct instr_writer *writer)
{
    if (checked_fd(writer) >= 0)
        syscall(SYS_ftruncate, writer->fd, writer->written /= 2);
}

int64_t instr_writer_size(const struct instr_writer *writer)
{
    return writer->written + (int64_t)writer->used;
}

bool instr_writer_is_removed(const struct instr_writer *writer, bool looks_up_path)
{
    struct stat file;
    if (instr_raw_fstat(writer->fd, &file) == 0 && !file.st_nlink &&
        is_our_file(writer, writer->fd))
        return true;
    return looks_up_path && lstat(writer->path, &file) != 0 && (errno == ENOENT || errno == ESTALE);
}

int instr_writer_rename(struct instr_writer *writer, const char *path)
{
    if (rename(writer->path, path) != 0)
        return errno;
    snprintf(writer->path, sizeof writer->path, "%s", path);
    return 0;
}

int instr_writer_replay(struct instr_writer *writer,
                        void (*visit)(struct instr_frame *frame, void *user), void *user)
{
    instr_writer_push(writer, false);
    for (int64_t offset = INSTR_JOURNAL_HEADER_SIZE; offset < writer->written;) {
        if (checked_fd(writer) < 0)
            return errno;
        ssize_t count = instr_raw_pread(writer->fd, writer->buffer, sizeof writer->buffer, offset);
        if (count < 0)
            return errno;
        size_t done = 0, size;
        struct instr_frame frame;
        for (; (size = instr_frame_open(writer->buffer + done, count - done, &frame)); done += size)
            visit(&frame, user);
        if (done == 0)
            break;
        offset += (int64_t)done;
    }
    return 0;
}
