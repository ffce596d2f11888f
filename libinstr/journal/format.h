/* The journal's layout, as docs/reference/journal.md specifies it. */
#ifndef INSTR_JOURNAL_FORMAT_H
#define INSTR_JOURNAL_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INSTR_JOURNAL_MAGIC "INSTRJNL"

/* A trace is laid out alike; see docs/reference/journal.md. Its last commit has one of these
 * states. */
#define INSTR_TRACE_MAGIC "INSTRTRC"
#define INSTR_TRACE_SUFFIX ".trace"
#define INSTR_TRACE_WHOLE "whole"
#define INSTR_TRACE_CAPPED "capped"
#define INSTR_TRACE_SLOW "slow"
#define INSTR_TRACE_LOST "lost"

enum {
    INSTR_JOURNAL_VERSION = 1,
    INSTR_TRACE_VERSION = 1,
    INSTR_JOURNAL_VERSION_AT = 8,
    INSTR_JOURNAL_FLAGS_AT = 12,
    INSTR_JOURNAL_HEADER_SIZE = 16,
    INSTR_JOURNAL_TRUNCATED = 1, /* a header flag: writing failed and the job ran on */

    INSTR_FRAME_HEADER_SIZE = 8, /* the body's size and checksum; the body starts with its type */
    INSTR_FRAME_MAX_BODY = 1 << 16,
    INSTR_NUMBER_MAX_SIZE = 10,
    INSTR_MAX_TABLES = 128,
    INSTR_LARGEST_JOURNAL = 1 << 30,
};

enum instr_frame_type {
    INSTR_FRAME_RUN = 1,
    INSTR_FRAME_TABLE,
    INSTR_FRAME_STRINGS,
    INSTR_FRAME_ROWS,
    INSTR_FRAME_COMMIT,
    INSTR_FRAME_BLOCK = 64, /* only in a trace */
};

uint32_t instr_crc32(const uint8_t *bytes, size_t size);

static inline uint32_t instr_load_u32(const uint8_t *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline void instr_store_u32(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

/* A frame's body, read from front to back. Reading past its end sets `bad` and gives 0. */
struct instr_frame {
    int type;
    const uint8_t *at, *end;
    bool bad;
};

/* Returns the size of the whole, intact frame at `bytes`, or 0 if there is none. */
size_t instr_frame_open(const uint8_t *bytes, size_t size, struct instr_frame *frame);

int64_t instr_frame_number(struct instr_frame *frame);

/* A number that must lie in [low, high]; anything else sets `bad` and gives `low`. */
int64_t instr_frame_bounded(struct instr_frame *frame, int64_t low, int64_t high);

/* Points into the frame, with no terminator. */
const char *instr_frame_text(struct instr_frame *frame, size_t *length);

/* A job with more ranks cannot have them all sync at once, as at its end. Such a rank only waits
 * until the bytes have left its node, which asks nothing more of a shared file system's servers. */
#define INSTR_MOST_RANKS_THAT_SYNC 256
#define INSTR_WRITE_OUT                                                                            \
    (SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER)

/* Set when the job runs `instr seal`. Its journal is complete before MPI has shut down, so the
 * nanoseconds that MPI_Finalize took follow on standard input. */
#define INSTR_FINALIZE_ON_INPUT "INSTR_SEAL_READS_FINALIZE"

#endif
