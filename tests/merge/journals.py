"""Journals written from docs/reference/journal.md alone."""
import struct
import zlib

RUN, TABLE, STRINGS, ROWS, COMMIT = range(1, 6)
INTEGER, DURATION = 0, 1
KEY, SUM = 0, 1
PER_RANK = 1
HEADER = b"INSTRJNL" + struct.pack("<II", 1, 0)


def field(value):
    if isinstance(value, str):
        return field(len(value.encode())) + value.encode()
    rest, coded = (value << 1) ^ (value >> 63), b""
    while rest >= 128:
        rest, coded = rest >> 7, coded + bytes([rest & 127 | 128])
    return coded + bytes([rest])


def frame(kind, *fields):
    body = bytes([kind]) + b"".join(map(field, fields))
    return struct.pack("<II", len(body), zlib.crc32(body)) + body


def start(pid=1, key_type=INTEGER):
    """Of a rank that died long ago on another host, with one table: plug/t, of `key` and `n`."""
    return (HEADER + frame(RUN, 0, 1, pid, 10**18, 0, "run", "elsewhere") +
            frame(TABLE, "plug", "t", "", PER_RANK, 0, 1, 2,
                  "key", "", "", key_type, KEY, 0, "n", "", "", INTEGER, SUM, 0))


def flush(second, *cells, state="", later=()):
    """At four ticks to the nanosecond. `later` are fields of a later release."""
    return (frame(ROWS, 0, 0, *cells) +
            frame(COMMIT, 4 * second * 10**9, second * 10**9, 0, 0, state, 1, 0, 0, *later))
