"""Traces of a long run on hosts whose clocks are off, written as docs/reference/journal.md says.
A short real run supplies the rank files."""
import math
import random
import struct
import zlib

import h5py
import pytest

from harness.archives import export, messages, of_kind

RANKS, STEPS, LATENCY = 4, 300, 4000
SECOND = 10**9
SEND, RECEIVE, ALL_TO_ALL = 1, 2, 6
NAMES = {SEND: "MPI_Send", RECEIVE: "MPI_Recv", ALL_TO_ALL: "MPI_Barrier"}


def unsigned(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + unsigned(value >> 7)


def numbers(*values):
    return b"".join(unsigned(2 * value if value >= 0 else -2 * value - 1) for value in values)


def frame(kind, body):
    body = bytes([kind]) + body
    return struct.pack("<II", len(body), zlib.crc32(body)) + body


def write_trace(path, facts, calls, ticks, wall):
    parts = [b"INSTRTRC", struct.pack("<II", 1, 0),
             frame(1, numbers(facts["rank"], RANKS, facts["pid"], facts["start_unix_ns"], 0, 0, 0))]
    parts += [frame(64, numbers(3, name) + text.encode()) for name, text in NAMES.items()]
    slot, time = [0] * 10, 0
    for start, end, operation, peer, number in calls:
        fields = [number, 0, 0, 0, peer, 1, 0, operation, RANKS, operation << 8 | 7]
        slot[0] += slot[0] != 0
        parts.append(frame(64, numbers(0, 0, 0) + unsigned(1023) +
                           numbers(*(new - old for new, old in zip(fields, slot)), end - time) +
                           unsigned(end - start)))
        slot, time = fields, end
    path.write_bytes(b"".join(parts) + frame(5, numbers(ticks, wall, 0, 0, 5) + b"whole\0"))


def true_calls(seed, barriers):
    """A ring, with up to a second of work in each step."""
    chance, calls, now = random.Random(seed), [[] for _ in range(RANKS)], [0] * RANKS
    for step in range(1, STEPS + 1):
        sent = [time + chance.randrange(SECOND) for time in now]
        for rank in range(RANKS):
            now[rank] = max(sent[rank] + 2000, sent[rank - 1] + LATENCY + chance.randrange(2000))
            calls[rank] += [(sent[rank], sent[rank] + 500, SEND, (rank + 1) % RANKS, step),
                            (sent[rank] + 1000, now[rank], RECEIVE, (rank - 1) % RANKS, step)]
        if barriers:
            for rank in range(RANKS):
                calls[rank].append((now[rank] + 100, max(now) + LATENCY, ALL_TO_ALL, -1, step))
            now = [max(now) + LATENCY] * RANKS
    return calls


@pytest.fixture(scope="module")
def run(shared_job):
    shared_job.mpirun(shared_job.build("traced.c", *shared_job.installation.libinstr_flags),
                      "flood", 1, ranks=RANKS, env={"INSTR_TRACE": "on"})
    return shared_job


@pytest.mark.parametrize("barriers, wander, most_error", [
    (False, 0, 20000), (True, 0, 20000), (False, 100000, 200000)])
def test_no_message_arrives_before_it_was_sent(run, barriers, wander, most_error):
    """`wander` is how far a clock strays from its steady drift."""
    offsets, drifts = [0, 3 * SECOND, -700000, -3600 * SECOND], [0, 40e-6, -45e-6, 3e-6]
    calls = true_calls(19, barriers)
    ticks = max(own[-1][1] for own in calls) + 1000
    for rank, path in enumerate(run.rank_files()):
        wall = round(ticks * (1 + drifts[rank]))
        with h5py.File(path, "r+") as file:
            file.attrs.modify("start_unix_ns", 1800000000 * SECOND + offsets[rank])
            file.attrs.modify("wall_ns", wall)
            file.attrs.modify("host", f"h{rank}".encode())
            facts = {name: int(file.attrs[name]) for name in ("rank", "pid", "start_unix_ns")}
        read = [[time + round(wander * math.sin(rank * math.pi / 2 * time / ticks))
                 for time in call[:2]] + list(call[2:]) for call in calls[rank]]
        write_trace(path.with_suffix(".trace"), facts, read, ticks, wall)

    archive = export(run)
    assert len(archive.definitions.system_tree_nodes) == 1 + RANKS
    pairs = messages(archive)
    assert len(pairs) == RANKS * STEPS and all(send.time < receive.time for send, receive in pairs)
    errors = []
    for rank in range(RANKS):
        truth = [receive[1] - send[0] for send, receive in zip(
            [call for call in calls[rank - 1] if call[2] == SEND],
            [call for call in calls[rank] if call[2] == RECEIVE])]
        shown = [receive.time - send.time for send, receive in pairs if receive.rank == rank]
        errors += [abs(a - b) - 1e-6 * a for a, b in zip(truth, shown)]
    errors.sort()
    assert errors[len(errors) * 9 // 10] < 5000 and errors[-1] < most_error

    def times(kind):
        return zip(*([event.time for event in of_kind(archive, kind) if event.rank == rank]
                     for rank in range(RANKS)))
    assert all(max(came) <= min(left)
               for came, left in zip(times("MpiCollectiveBegin"), times("MpiCollectiveEnd")))
