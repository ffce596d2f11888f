"""A counter's share of a function is right, or it is withheld."""
import pytest
from pytest import approx

from harness import statistical
from wall.timed import functions_of


def run_faults(job, scenario, *options):
    return job.mpirun(job.installation.instr, "run", *options, job.build("wall/faults.c"), scenario,
                      ranks=1, preload=False)


def faults_in(report):
    return next(row for row in report["counters"] if row["name"] == "page-faults")


@pytest.mark.parametrize("scenario", ["turns", "bursts", "mixed", "calls"])
def test_what_is_withheld_comes_with_the_command_that_measures_it(job, scenario):
    run_faults(job, scenario)
    report = job.report()
    faults, allocate = faults_in(report), functions_of(report).get("allocate")
    if faults["next"] is None:
        assert allocate["counters"]["page-faults"] > 0.9 * faults["value"]
        return
    assert not any(row["counters"]["page-faults"] is not None for row in report["functions"])
    assert faults["inside_mpi"] in (None, 0) or faults["inside_mpi"] < 0.1 * faults["value"]
    assert faults["next"] in " ".join(job.instr("report").stdout.split())
    assert faults["next"] in job.instr("report", "--event", "page-faults", status=2).stderr

    run_faults(job, scenario, *faults["next"].split()[2:])
    report = job.report()
    assert functions_of(report)["allocate"]["counters"]["page-faults"] \
        > 0.9 * faults_in(report)["value"]


def test_the_task_clock_goes_where_the_time_does(job):
    run_faults(job, "calls")
    report = job.report()
    clock, = (row for row in report["counters"] if row["name"] == "task-clock")
    assert clock["inside_mpi"] / 1e9 < report["time"]["mpi_s"] + 0.05
    for function in report["functions"]:
        assert function["counters"]["task-clock"] / 1e9 == approx(function["self_s"])


@statistical
def test_a_workers_rates(job):
    (job.folder / "rate.txt").write_text("[f]\nrate (per s) = {page-faults} / time\n")
    rate = float(run_faults(job, "worker", "--metrics", "rate.txt", "-e", "f").stdout.split()[0])
    report = job.report()
    metric, = report["metrics"]
    of_function = functions_of(report)["steady"]["metrics"]["rate"]
    assert [metric["value"], metric["outside_mpi"], of_function] == approx([rate] * 3, rel=0.2)
    assert "~" in job.instr("report", "--counters").stdout.split("Counters by function")[1]
