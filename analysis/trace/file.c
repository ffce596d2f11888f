#include "trace/file.h"

#include "base/error.h"
#include "journal/format.h"
#include "store/memory.h"
#include "store/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_FRAME = INSTR_FRAME_HEADER_SIZE + INSTR_FRAME_MAX_BODY };

static const char DAMAGED[] = "is damaged", UNENDED[] = "stops before the rank's end";

/* Where a block's records are. */
struct trace_place {
    off_t offset;
    int32_t size, thread, kind;
};

static const char *cut_of(const char *state)
{
    return !strcmp(state, INSTR_TRACE_WHOLE)    ? NULL
           : !strcmp(state, INSTR_TRACE_CAPPED) ? "reached its cap (INSTR_TRACE_MAX_SIZE)"
           : !strcmp(state, INSTR_TRACE_SLOW)   ? "was given up, as the disk did not keep up"
           : *state                             ? "was given up"
                                                : UNENDED;
}

static void take_run(struct trace_file *self, struct instr_frame *frame)
{
    self->rank = instr_frame_number(frame);
    instr_frame_number(frame);
    self->pid = instr_frame_number(frame);
    self->start_unix_ns = instr_frame_number(frame);
    self->start_ticks = (uint64_t)instr_frame_number(frame);
}

static void take_commit(struct trace_file *self, struct instr_frame *frame)
{
    int64_t ticks = instr_frame_bounded(frame, 1, INT64_MAX);
    int64_t wall = instr_frame_bounded(frame, 0, INT64_C(1) << 60);
    instr_frame_number(frame);
    instr_frame_number(frame);
    size_t length;
    const char *state = instr_frame_text(frame, &length);
    if (frame->bad)
        return;
    self->wall = wall;
    self->ns_per_tick = (double)wall / (double)ticks;
    self->cut = cut_of(string_text(string_id_of(state, length)));
}

/* `end` is where the frame ends in the file. A later release may add kinds of block. */
static void take_block(struct trace_file *self, struct instr_frame *frame, off_t end)
{
    int64_t kind = instr_frame_bounded(frame, 0, INT32_MAX);
    int64_t id = instr_frame_bounded(frame, 0, INT32_MAX);
    int32_t size = (int32_t)(frame->end - frame->at);
    size_t count = self->name_ids.count;
    if (frame->bad)
        return;
    if (kind < TRACE_NAME)
        *APPEND(self->blocks, self->block_count) =
            (struct trace_place){end - size, size, (int32_t)id, (int32_t)kind};
    else if (kind == TRACE_NAME && keyset_add(&self->name_ids, &id) == count)
        *APPEND(self->names, count) = string_id_of((const char *)frame->at, (size_t)size);
}

/* Keeps the blocks up to the last commit. */
static void scan(struct trace_file *self)
{
    enum { AT_ONCE = 4 * LARGEST_FRAME };
    uint8_t *bytes = must(malloc(AT_ONCE));
    struct instr_frame frame = {0};
    size_t committed = 0, done = 1;
    ssize_t count = 0;
    for (off_t offset = INSTR_JOURNAL_HEADER_SIZE;
         done && !frame.bad && (count = pread(self->descriptor, bytes, AT_ONCE, offset)) > 0;
         offset += (off_t)done) {
        size_t size;
        for (done = 0; !frame.bad && (size = instr_frame_open(bytes + done, count - done, &frame));
             done += size) {
            if (frame.type == INSTR_FRAME_RUN)
                take_run(self, &frame);
            else if (frame.type == INSTR_FRAME_BLOCK)
                take_block(self, &frame, offset + (off_t)(done + size));
            else if (frame.type == INSTR_FRAME_COMMIT)
                take_commit(self, &frame);
            if (frame.type == INSTR_FRAME_COMMIT && !frame.bad)
                committed = self->block_count;
        }
    }
    /* A kill leaves less than a frame after the last good one. */
    if (frame.bad || count >= LARGEST_FRAME)
        self->cut = DAMAGED;
    self->block_count = committed;
    free(bytes);
}

static int by_lane(const void *left, const void *right)
{
    const struct trace_place *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread - b->thread;
    return a->kind != b->kind ? a->kind - b->kind
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static void find_lanes(struct trace_file *self)
{
    if (self->block_count)
        qsort(self->blocks, self->block_count, sizeof *self->blocks, by_lane);
    for (size_t i = 0; i < self->block_count; i++) {
        const struct trace_place *block = &self->blocks[i];
        if (!i || block->thread != block[-1].thread || block->kind != block[-1].kind)
            *APPEND(self->lanes, self->lane_count) =
                (struct trace_lane){block->thread, (enum trace_block)block->kind, i};
        self->lanes[self->lane_count - 1].block_count++;
    }
}

static int read_whole(struct trace_file *self)
{
    uint8_t header[INSTR_JOURNAL_HEADER_SIZE];
    if (pread(self->descriptor, header, sizeof header, 0) != sizeof header ||
        memcmp(header, INSTR_TRACE_MAGIC, INSTR_JOURNAL_VERSION_AT) != 0)
        return instr_fail(INSTR_EFORMAT, "is empty, or is some other file");
    if (instr_load_u32(header + INSTR_JOURNAL_VERSION_AT) != INSTR_TRACE_VERSION)
        return instr_fail(INSTR_EFORMAT, "has version %u, which needs a newer instr",
                          instr_load_u32(header + INSTR_JOURNAL_VERSION_AT));
    scan(self);
    if (header[INSTR_JOURNAL_FLAGS_AT] & INSTR_JOURNAL_TRUNCATED)
        self->cut = "could not be written to its end";
    if (self->rank < 0)
        return instr_fail(INSTR_EFORMAT, "%s", DAMAGED);
    find_lanes(self);
    return 0;
}

int trace_open(const char *path, struct trace_file *self)
{
    *self = (struct trace_file){.rank = -1, .cut = UNENDED, .name_ids = {.width = 1}};
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? instr_fail(INSTR_EUNKNOWN, "is missing")
                   : instr_fail(INSTR_ESYSTEM, "cannot be read (%s)", strerror(errno));
    int status = read_whole(self);
    if (status < 0)
        trace_close(self);
    return status;
}

void trace_close(struct trace_file *self)
{
    close(self->descriptor);
    keyset_clear(&self->name_ids);
    free(self->names);
    free(self->blocks);
    free(self->lanes);
}

const struct trace_lane *trace_lane(const struct trace_file *self, int64_t thread,
                                    enum trace_block kind)
{
    for (size_t i = 0; i < self->lane_count; i++)
        if (self->lanes[i].thread == thread && self->lanes[i].kind == kind)
            return &self->lanes[i];
    return NULL;
}

/* ---- Records ---- */

struct decoder {
    uint64_t time;
    struct {
        uint64_t fields[TRACE_FIELDS];
        int64_t name;
    } slots[TRACE_SLOTS];
    uint8_t bytes[INSTR_FRAME_MAX_BODY];
};

static uint64_t get_unsigned(struct instr_frame *block)
{
    uint64_t value = (uint64_t)instr_frame_number(block);
    return value << 1 ^ -(value >> 63);
}

static int64_t nanoseconds(const struct trace_file *self, uint64_t ticks)
{
    double ns = (double)(int64_t)(ticks - self->start_ticks) * self->ns_per_tick;
    return ns <= 0 ? 0 : ns < (double)self->wall ? (int64_t)(ns + 0.5) : self->wall;
}

static struct trace_record decode(const struct trace_file *self, struct decoder *decoder,
                                  struct instr_frame *block)
{
    __typeof__(*decoder->slots) *slot = &decoder->slots[*block->at++];
    uint64_t *fields = slot->fields, changed = get_unsigned(block);
    block->bad |= changed >> TRACE_FIELDS != 0;
    fields[TRACE_NUMBER] = trace_next_number(fields[TRACE_NUMBER]);
    for (uint64_t left = block->bad ? 0 : changed; left; left &= left - 1)
        fields[__builtin_ctzll(left)] += (uint64_t)instr_frame_number(block);
    if (changed >> TRACE_NAME_ID & 1) {
        ptrdiff_t found = keyset_find(&self->name_ids, (int64_t *)&fields[TRACE_NAME_ID]);
        slot->name = found < 0 ? 0 : self->names[found];
    }
    decoder->time += (uint64_t)instr_frame_number(block);
    int64_t end = nanoseconds(self, decoder->time);
    int64_t start = nanoseconds(self, decoder->time - get_unsigned(block));
    uint8_t operation = (uint8_t)(fields[TRACE_TYPE] >> TRACE_OPERATION_SHIFT);
    return (struct trace_record){start < end ? start : end,
                                 end,
                                 slot->name,
                                 (int64_t)fields[TRACE_SITE],
                                 (int64_t)fields[TRACE_COMM],
                                 operation >= INSTR_OP_BLOCKED
                                     ? nanoseconds(self, self->start_ticks + fields[TRACE_SENT])
                                     : (int64_t)fields[TRACE_SENT],
                                 (int64_t)fields[TRACE_RECEIVED],
                                 (int32_t)fields[TRACE_PEER],
                                 (int32_t)fields[TRACE_TAG],
                                 (int32_t)fields[TRACE_MEMBERS],
                                 (uint32_t)fields[TRACE_NUMBER],
                                 (uint8_t)(fields[TRACE_TYPE] >> TRACE_KIND_SHIFT),
                                 operation,
                                 (uint8_t)(fields[TRACE_TYPE] >> TRACE_FLAGS_SHIFT)};
}

void trace_read(struct trace_file *self, const struct trace_lane *lane, trace_visitor visit,
                void *user)
{
    struct decoder *decoder = memory_array(1, sizeof *decoder);
    bool goes_on = lane;
    for (size_t i = 0; goes_on && i < lane->block_count; i++) {
        const struct trace_place *place = &self->blocks[lane->first_block + i];
        struct instr_frame block = {.at = decoder->bytes, .end = decoder->bytes + place->size};
        block.bad = pread(self->descriptor, decoder->bytes, (size_t)place->size, place->offset) !=
                    place->size;
        while (goes_on && !block.bad && block.at < block.end) {
            struct trace_record record = decode(self, decoder, &block);
            goes_on = block.bad || visit(&record, user);
        }
        if (block.bad)
            self->cut = DAMAGED;
        goes_on &= !block.bad;
    }
    free(decoder);
}
