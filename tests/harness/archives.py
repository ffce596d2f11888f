"""OTF2 exports, as otf2-print and python3-otf2 read them."""
import collections
import shutil
from types import SimpleNamespace

import pytest

from .installation import BUILD


def need_otf2():
    if "-DHAVE_OTF2" not in (BUILD / "Makefile").read_text():
        pytest.skip("instr was built without OTF2: install libotf2-trace-dev")
    if not shutil.which("otf2-print"):
        pytest.skip("needs otf2-tools")
    return pytest.importorskip("otf2", reason="needs python3-otf2")


def rank_of(location):
    return int(location.group.name.split()[-1])


def export(job, *arguments):
    """Checks what holds for every archive. An event gains `kind`, `rank` and `stack`."""
    otf2 = need_otf2()
    shutil.rmtree(job.folder / "archive", ignore_errors=True)
    notice = job.instr("export", "--format", "otf2", "-o", "archive", *arguments).stderr
    checked = job.run("otf2-print", "--silent", "--show-info", "--warnings-as-errors",
                      "archive/traces.otf2")
    assert checked.stderr == ""
    events, stacks = [], collections.defaultdict(list)
    with otf2.reader.open(str(job.folder / "archive/traces.otf2")) as reader:
        for location, event in reader.events:
            stack, kind = stacks[location], type(event).__name__
            if kind == "Enter":
                stack.append(event.region.name)
            events.append(SimpleNamespace(**vars(event), kind=kind, rank=rank_of(location),
                                          thread=location.name, stack=tuple(stack)))
            assert kind != "Leave" or stack.pop() == event.region.name
        assert not any(stacks.values())
        return SimpleNamespace(events=events, notice=notice, description=checked.stdout,
                               definitions=reader.definitions)


def of_kind(archive, *kinds):
    return [event for event in archive.events if event.kind in kinds]


def member(communicator, position):
    return rank_of(communicator.group.members[position])


def messages(archive):
    """Pairs of a send and its receive, matched by MPI's rules, as a viewer does."""
    ends = collections.defaultdict(lambda: ([], []))
    for event in of_kind(archive, "MpiSend", "MpiIsend"):
        comm = event.communicator
        ends[comm.name, event.rank, member(comm, event.receiver), event.msg_tag][0].append(event)
    for event in of_kind(archive, "MpiRecv", "MpiIrecv"):
        comm = event.communicator
        ends[comm.name, member(comm, event.sender), event.rank, event.msg_tag][1].append(event)
    assert all(len(sends) == len(receives) for sends, receives in ends.values())
    return [pair for sends, receives in ends.values() for pair in zip(sends, receives)]


def calls(archive, rank):
    return collections.Counter(event.region.name for event in of_kind(archive, "Enter")
                               if event.rank == rank)
