"""Splits of time and rates, where a rank sleeps or has several threads in MPI."""
import h5py
from pytest import approx

from harness import statistical
from report.reporting import only, section

# `seconds` shows the time by which a rate would be divided.
METRICS = """[own]
seconds = time + 0 * {page-faults}
per-cpu-second = 1e9 * {page-faults} / {task-clock}
"""


def run(job, way, **settings):
    (job.folder / "own.metrics").write_text(METRICS)
    job.mpirun(job.build("side_by_side.c", *job.installation.libinstr_flags), way,
               env={"INSTR_METRICS": "own.metrics", "INSTR_EVENTS": "own,cpu", **settings})
    return job.report()


def test_threads_that_are_in_mpi_at_once(job):
    report = run(job, "threads")
    for part in "compute_s", "mpi_s", "open_calls_s":
        assert sum(rank[part] for rank in report["ranks"]) == approx(report["time"][part])
    threads = [row for row in job.rows("core/threads") if row["mpi_time"] > 0]
    alive, in_mpi = (sum(row[name] for row in threads) / 1e9 for name in ("time", "mpi_time"))
    assert len(threads) == 2 and report["ranks"][0]["compute_s"] == approx(alive - in_mpi)
    assert f" {in_mpi / alive:.1%}" in section(job.instr("report").stdout, "Ranks")[1]

    passes = [row["time"] / 1e9 for row in job.rows("core/regions")]
    region = only(report["regions"], name="receive")
    assert len(passes) == 2 and region["time_s"] == approx(sum(passes))
    assert region["metrics"]["seconds"] == approx(max(passes))


@statistical
def test_sleep_is_blocked_time_and_slows_no_function(job):
    report = run(job, "naps", INSTR_SAMPLE="250Hz,page-faults@1")
    time, work = report["time"], only(report["functions"], name="work")
    assert time["blocked_s"] == approx(2 * 0.4, rel=0.15) or time["preempted_s"] is None
    assert work["metrics"]["seconds"] == approx(work["self_s"] / 2, rel=0.15)
    assert work["metrics"]["per-cpu-second"] is not None

    cpus = only(report["metrics"], name="cpus-used")
    assert cpus["value"] * report["run"]["elapsed_s"] == approx(2 * 0.15, rel=0.25)
    assert [work["metrics"]["cpus-used"], cpus["outside_mpi"], cpus["inside_mpi"]] == [None] * 3


def test_a_metric_of_an_estimated_count_is_an_estimate(job):
    assert not any(metric["estimated"] for metric in run(job, "threads")["metrics"])
    with h5py.File(job.rank_files()[0], "r+") as file:
        rows = file["counters/totals"][()]
        rows["estimated"][rows["event"] == b"page-faults"] = 1
        file["counters/totals"][...] = rows
    assert {metric["name"]: metric["estimated"] for metric in job.report()["metrics"]} == {
        "seconds": True, "per-cpu-second": True, "cpus-used": False}
    assert any(line.startswith("seconds ~")
               for line in section(job.instr("report").stdout, "Counters\n"))


def test_pauses_are_not_elapsed_time_but_share_instrs_cost(job):
    report = run(job, "threads", INSTR_START="paused")
    walls = [rank["wall_s"] for rank in report["ranks"]]
    assert report["run"]["elapsed_s"] == approx(
        max(rank["wall_s"] - rank["paused_s"] for rank in report["ranks"]))
    assert report["overhead"]["share"] == approx(report["overhead"]["time_s"] / sum(walls))
    assert "without pauses" in job.instr("report").stdout.splitlines()[0]
