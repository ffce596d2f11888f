"""Real deadlocks, seen by instr status while they last and by instr report after a kill."""
import pytest

from harness.job import kill_session
from report.reporting import flowing, line_of, only, status_when, undocumented


def at(comment):
    return f"stuck.c:{line_of('stuck.c', comment)}"


def start(job, way, ranks=2):
    return job.start(*job.mpi_command(job.build("stuck.c"), way, ranks=ranks),
                     env={"INSTR_FLUSH": "100ms"})


def has_settled(status):
    """Every rank has a journal, and every open call is old."""
    waits = [group["shortest_s"] for group in status["positions"] if group["call"]]
    return status["run"]["ranks_measured"] == status["run"]["ranks"] and min(waits, default=0) > 1


def kill(job, process):
    kill_session(process.pid)
    job.finish(process, status=None)


def explain(job, way, ranks=2):
    """The one deadlock finding, which status and report must agree on; and the report."""
    process = start(job, way, ranks)
    status = status_when(job, has_settled)
    [cause] = status["causes"]
    kill(job, process)
    report = job.report()
    finding = only(report["findings"], kind="deadlock")
    assert (finding["ranks"], finding["function"]) == (cause["ranks"], cause["function"])
    assert undocumented(status) == undocumented(report) == set()
    assert {key for key, value in report["run"].items() if status["run"][key] != value} <= {
        "running", "states", "wall_s", "elapsed_s", "threads"}
    return finding, report


def test_a_cycle_while_it_runs_and_after_the_kill(job):
    process = start(job, "cycle", ranks=4)
    status = status_when(job, has_settled)
    assert status["run"]["running"] and status["run"]["states"] == {"running": 4}
    assert [(group["ranks"], group["call"]["function"]) for group in status["positions"]] == [
        ([0, 1], "MPI_Recv"), ([2, 3], "MPI_Barrier")]
    files = sorted(job.folder.rglob("*"))
    sentence = (f"0 waits for 1 in MPI_Recv at {at('cycle')} (tag 7), "
                f"1 waits for 0 in MPI_Recv at {at('cycle')} (tag 7). This holds up ranks 2-3 too.")
    live = flowing(job.instr("status").stdout)
    assert "Still running" in live and sentence in live
    assert process.poll() is None and sorted(job.folder.rglob("*")) == files

    kill(job, process)
    text = flowing(job.instr("report").stdout)
    assert text.index("Incomplete run ranks 0-3 killed") < text.index(sentence) < text.index("Time")
    report = job.report()
    assert not report["run"]["complete"] and report["findings"][0]["ranks"] == [0, 1]
    call = report["ranks"][0]["open_call"]
    assert (call["function"], call["peer"], call["tag"]) == ("MPI_Recv", 1, 7)
    assert call["file"].endswith("stuck.c") and call["line"] == line_of("stuck.c", "cycle")
    assert 1 < call["for_s"] <= report["ranks"][0]["wall_s"]
    assert report["time"]["open_calls_s"] > 4 > report["time"]["compute_s"]


def test_a_long_ring_of_sends_is_abridged(job):
    finding, _ = explain(job, "sends", ranks=6)
    assert finding["ranks"] == list(range(6))
    assert f"round 6 ranks until 5 waits for 0 in MPI_Ssend at {at('sends')}" in finding["text"]
    assert "MPI_Sendrecv" in finding["text"]


def test_a_wait_shows_its_requests(job):
    finding, report = explain(job, "requests")
    assert f"0 waits for 1 in MPI_Waitall at {at('requests')}" in finding["text"]
    receive = only(report["ranks"][1]["open_call"]["requests"], function="MPI_Irecv")
    assert (receive["peer"], receive["tag"]) == (0, 5)
    assert receive["line"] == line_of("stuck.c", "posted")
    assert f"MPI_Irecv at {at('posted')} peer 1, tag 5" in flowing(job.instr("status").stdout)


def test_the_rank_that_never_came_and_what_it_ran(job):
    finding, report = explain(job, "absent", ranks=4)
    assert (finding["ranks"], finding["function"]) == ([3], "never_converges")
    assert finding["text"].startswith(f"Rank 3 never entered MPI_Allreduce at {at('absent')}")
    assert "holds up ranks 0-2" in finding["text"]
    assert report["ranks"][3]["open_call"] is None
    assert only(report["positions"], ranks=[1, 2])["call"]["communicator"] == "solvers"


def test_a_sleeping_rank_is_not_said_to_run(job):
    process = start(job, "asleep")
    status = status_when(job, lambda status: has_settled(status) and any(
        group["running"] and group["running"]["idle"] for group in status["positions"]))
    kill(job, process)
    [cause] = status["causes"]
    assert cause["text"].startswith(f"Rank 1 never entered MPI_Ibarrier at {at('asleep')}")
    assert "asleep or blocked in asleep (stuck.c:63)" in cause["text"]


def test_collectives_out_of_order(job):
    if job.installation.is_mpich:
        pytest.skip("MPICH's barrier and reduction may match each other")
    finding, _ = explain(job, "disorder")
    assert "0 waits for 1 in MPI_Barrier" in finding["text"]
    assert "1 waits for 0 in MPI_Allreduce" in finding["text"]


def test_receives_from_anyone(job):
    finding, _ = explain(job, "anyone")
    assert finding["ranks"] == [0, 1] and "0 waits for any rank" in finding["text"]


@pytest.mark.parametrize("way", ["healthy", "listeners"])
def test_a_job_that_makes_progress_has_no_deadlock(job, way):
    process = start(job, way)
    status = status_when(job, lambda status: status["run"]["wall_s"] > 1.5)
    kill(job, process)
    assert status["causes"] == []
    assert "deadlock" not in [finding["kind"] for finding in job.report()["findings"]]


def test_status_of_a_finished_job(job):
    job.mpirun(job.build("stuck.c"), "not at all")
    assert "has finished" in job.instr("status").stdout
    assert [rank["open_call"] for rank in job.report()["ranks"]] == [None, None]
