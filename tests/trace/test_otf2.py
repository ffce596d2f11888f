"""One traced run with one of everything, whose answers are known."""
import collections
import json
import shutil

import pytest

from harness.archives import calls, export, member, messages, need_otf2, of_kind

STEPS = 100


@pytest.fixture(scope="module")
def run(shared_job):
    job = shared_job
    program = job.build("traced.c", *job.installation.libinstr_flags)
    job.mpirun(job.installation.instr, "run", "--trace", program, "everything", STEPS, ranks=3,
               preload=False)
    return job


@pytest.fixture(scope="module")
def archive(run):
    return export(run)


def test_every_call_and_region_is_there(run, archive):
    assert "MPI calls: all, from the trace" in archive.description
    assert "only" not in archive.notice
    for rank in range(3):
        counted = collections.Counter({"step": STEPS, "halo": STEPS, "helper": 1})
        for row in run.rows("mpi/sites", rank):
            counted[row["function"]] += row["calls"]
        assert calls(archive, rank) == counted and counted["MPI_Waitall"] == STEPS + 1
    assert {(send.stack, send.thread == "thread 0") for send in of_kind(archive, "MpiIsend")} == {
        (("step", "halo", "MPI_Isend"), True), (("helper", "MPI_Isend"), False)}
    entry = next(e for e in of_kind(archive, "Enter") if e.region.name == "MPI_Bcast")
    site, = entry.attributes.values()
    assert "MPI_Bcast(" in open(site.file).readlines()[site.line_number - 1]


def test_messages_have_both_ends_in_order(archive):
    pairs = messages(archive)
    assert all(send.time < receive.time and send.msg_length == receive.msg_length
               for send, receive in pairs)
    assert sorted((s.rank, r.rank, s.msg_tag, s.msg_length) for s, r in pairs) == sorted(
        [(0, 2, 777, 7)] + [(rank, (rank + 1) % 3, step, 100 + step)
                            for rank in range(3) for step in [*range(STEPS), 400]])


@pytest.mark.parametrize("posting, completion, count, call", [
    ("MpiIsend", "MpiIsendComplete", STEPS + 1, "MPI_Isend"),
    ("MpiIrecvRequest", "MpiIrecv", STEPS + 1, "MPI_Irecv"),
    ("NonBlockingCollectiveRequest", "NonBlockingCollectiveComplete", 1, "MPI_Iallreduce")])
def test_each_request_is_posted_and_then_completed(archive, posting, completion, count, call):
    posted = {(event.rank, event.request_id): event for event in of_kind(archive, posting)}
    assert len(posted) == 3 * count and {event.stack[-1] for event in posted.values()} == {call}
    for event in of_kind(archive, completion):
        assert posted.pop((event.rank, event.request_id)).time <= event.time
    assert not posted


def test_collectives_and_communicators(archive):
    ends = [end for end in of_kind(archive, "MpiCollectiveEnd") if end.stack == ("MPI_Bcast",)]
    reverse = ends[0].communicator
    assert reverse.name == "reversed" and [member(reverse, i) for i in range(3)] == [2, 1, 0]
    assert sorted((e.rank, e.root, e.size_received, str(e.collective_op)) for e in ends) == [
        (rank, 0, size, "CollectiveOp.BCAST") for rank, size in enumerate([24, 24, 0])]
    assert {(str(event.collective_op), event.size_sent, event.communicator.name)
            for event in of_kind(archive, "NonBlockingCollectiveComplete")} == {
                ("CollectiveOp.ALLREDUCE", 20, "MPI_COMM_WORLD")}


def test_one_sided_operations(archive):
    own = [event for event in archive.events if event.rank == 1 and event.kind.startswith("Rma")]
    assert [event.kind[3:] for event in own] == """CollectiveBegin CollectiveEnd Put CollectiveBegin
        OpCompleteBlocking CollectiveEnd RequestLock AcquireLock Get Atomic OpCompleteBlocking
        OpCompleteBlocking ReleaseLock CollectiveBegin CollectiveEnd""".split()
    put, lock, get, atomic = own[2], own[7], own[8], own[9]
    assert (put.remote, put.bytes, get.remote, get.bytes, atomic.bytes_sent) == (2, 4, 0, 8, 4)
    assert (lock.remote, str(lock.lock_type)) == (0, "LockType.EXCLUSIVE")


def test_the_system_tree(run, archive):
    assert [(group.name, group.system_tree_parent.name, group.system_tree_parent.parent.name)
            for group in archive.definitions.location_groups] == [
        (f"MPI Rank {rank['rank']}", rank["host"], "machine") for rank in run.report()["ranks"]]


def test_perfetto_has_the_same_calls_and_messages(run, archive):
    events = json.loads(run.instr("export", "-f", "perfetto").stdout)["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert collections.Counter(e["name"] for e in slices if e["pid"] == 3) == calls(archive, 2)
    tails = {event["id"]: event for event in events if event["ph"] == "s"}
    arrows = [(tails.pop(head["id"]), head) for head in events if head["ph"] == "f"]
    assert not tails and sorted(
        (tail["pid"] - 1, head["pid"] - 1, round(tail["ts"] * 1000), round(head["ts"] * 1000))
        for tail, head in arrows) == sorted(
            (send.rank, receive.rank, send.time + 1, receive.time - 1)
            for send, receive in messages(archive))


def test_chosen_ranks(run):
    assert {event.rank for event in export(run, "--rank", "0,2").events} == {0, 2}


def test_a_merged_profile_finds_the_traces_even_after_a_move(run, job):
    folder, = (run.folder / "instr-results").iterdir()
    job.run("cp", "-r", folder, "before")
    job.instr("merge", "before", "-o", "profile.h5")
    assert calls(export(job, "profile.h5"), 0)["step"] == STEPS
    job.run("mv", "before", "after")
    assert "the trace of rank 0 is missing" in export(job, "profile.h5").notice
    job.run("mv", "profile.h5", "after")
    assert "only" not in export(job, "after/profile.h5").notice


def test_without_a_trace_the_windows_are_exported_and_said_to_be(run, job):
    job.mpirun(job.build("traced.c", *job.installation.libinstr_flags), "flood", 20000)
    assert not list(job.folder.rglob("*.trace"))
    archive = export(job)
    assert "only the kept windows" in archive.notice and "kept windows" in archive.description
    assert 50 < calls(archive, 0)["MPI_Waitall"] < 20000
    assert {str(event.measurement_mode) for event in of_kind(archive, "MeasurementOnOff")} == {
        "MeasurementMode.ON", "MeasurementMode.OFF"}
    assert {event.msg_length for event in of_kind(archive, "MpiIsend")} <= {64, 128, 256, 512}
    done = job.instr("export", "-f", "perfetto")
    assert "only the kept windows" in done.stderr and '"ph":"f"' in done.stdout
    assert "thread 0 MPI calls (kept windows)" in done.stdout


def test_bad_requests_name_the_cure(run):
    need_otf2()
    assert "name a folder with -o" in run.instr("export", "-f", "otf2", status=2).stderr
    run.instr("export", "-f", "otf2", "-o", "once/")
    assert "exists; remove" in run.instr("export", "-f", "otf2", "-o", "once", status=1).stderr
    assert "Not a directory" in run.instr(
        "export", "-f", "otf2", "-o", "once/traces.def", status=1).stderr
    shutil.rmtree(run.folder / "once")
    run.instr("merge", "-o", "profile.h5")
    done = run.run("sh", "-c", f"trap '' XFSZ; ulimit -f 8; exec {run.installation.instr} export "
                   "profile.h5 -f otf2 -o once", status=1)
    assert "cannot write in once" in done.stderr and not (run.folder / "once").exists()
