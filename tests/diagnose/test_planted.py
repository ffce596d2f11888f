"""Programs with one planted fault each, and their healthy twins."""
import os
import re
import shutil

import pytest

from diagnose.findings import expected_findings, program_findings, skip_if_crowded
from harness import SOURCE, statistical

# program: kind, late ranks, function, the call that waits
LATENESS = {
    "late_arrival": ("late_arrival", [1], "maths_work", "MPI_Allreduce"),
    "rotating": ("late_arrival", [0, 1], "extra_work", "MPI_Barrier"),
    "rotating_quickly": ("late_arrival", [0, 1], "extra_work", "MPI_Barrier"),
    "late_root": ("late_arrival", [1], "extra_work", "MPI_Bcast"),
    "late_member": ("late_arrival", [1], "extra_work", "MPI_Reduce"),
    "subcommunicator": ("late_arrival", [2], "extra_work", "MPI_Barrier"),
    "late_sender": ("late_sender", [1], "extra_work", "MPI_Recv"),
    "late_isend": ("late_sender", [1], "extra_work", "MPI_Probe"),
    "late_receiver": ("late_receiver", [0, 1], "extra_work", "MPI_Ssend"),
    "rotating_halo": ("late_sender", [0, 1], "extra_work", "MPI_Waitall"),
    "sleeper": ("late_arrival", [1], None, "MPI_Barrier"),
}
OTHERS = {
    "imbalance": ("load_imbalance", [1], "common_work"),
    "small_messages": ("small_messages", [0, 1], "main"),
    "polling": ("polling", [0], "main"),
}


def run(job, name, *arguments, **how):
    ranks = 3 if name == "subcommunicator" else 2
    output = job.mpirun(job.build(f"planted/{name}.c"), *arguments, ranks=ranks, **how).stdout
    return output, job.report()


def summary(findings):
    return [(finding["kind"], finding["ranks"], finding["function"]) for finding in findings]


def line_of(name, call):
    lines = (SOURCE / f"tests/apps/planted/{name}.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"TIMED({call}(" in line)


@pytest.mark.parametrize("name", LATENESS)
@statistical
def test_lateness_is_blamed_and_priced(job, name):
    *expected, call = LATENESS[name]
    output, report = run(job, name)
    findings = expected_findings(report)
    assert summary(findings) == [tuple(expected)], findings
    assert f"{call} at {name}.c:{line_of(name, call)}" in findings[0]["text"]

    until_last_came, in_calls = map(float, output.split())
    site, = (site for site in report["mpi_sites"] if site["function"] == call)
    by_rank = sum(rank["wait_s"] or 0 for rank in report["ranks"])
    for wait in site["wait_s"], findings[0]["cost_s"]:
        assert 0.9 * until_last_came <= wait <= 1.1 * in_calls
    assert by_rank == pytest.approx(sum(site["wait_s"] or 0 for site in report["mpi_sites"]))


@pytest.mark.parametrize("name", OTHERS)
@statistical
def test_other_faults_are_found(job, name):
    findings = expected_findings(run(job, name)[1])
    assert summary(findings) == [OTHERS[name]], findings
    assert f"{name}.c:" in findings[0]["text"] or "planted.h:" in findings[0]["text"]


@pytest.mark.parametrize("name", ["late_arrival", "rotating_quickly", "late_root", "late_member",
                                  "late_sender", "rotating_halo", "sleeper", *OTHERS])
@statistical
def test_balanced_twin_has_no_finding(job, name):
    assert program_findings(run(job, name, "balanced")[1]) == []


@statistical
def test_late_rank_is_named_without_samples(job):
    findings = program_findings(run(job, "late_root", env={"INSTR_SAMPLE": "off"})[1])
    if not findings and job.rows("sampler/clocks", rank=1)[0]["preempted_time"] > 80e6:
        pytest.skip("other processes delayed rank 1 too, and only samples could tell the two apart")
    assert summary(findings) == [("late_arrival", [1], None)]


def test_without_the_plugin_waiting_is_not_measured(job):
    _, report = run(job, "late_root", env={"INSTR_PLUGINS": "-waits"})
    assert {row["wait_s"] for row in report["ranks"] + report["mpi_sites"]} == {None}
    assert summary(expected_findings(report)) == [("load_imbalance", [1], "extra_work")]


@statistical
def test_ranks_on_one_cpu(job):
    program = job.build("planted/late_member.c")
    job.mpirun("taskset", "-c", min(os.sched_getaffinity(0)), program, "balanced")
    finding, = job.report()["findings"]
    assert (finding["kind"], finding["ranks"]) == ("placement", [0, 1])
    assert "2 busy ranks share 1 CPU" in finding["text"]


@statistical
def test_efficiencies_equal_the_programs_own(job):
    program = job.build("planted/regions.c", *job.installation.libinstr_flags)
    lines = [line.split() for line in job.mpirun(program).stdout.splitlines()]
    job.instr("merge", "-o", "profile.h5")
    stored = {row["path"]: row
              for row in job.rows("waits/efficiencies", path=job.folder / "profile.h5")}

    for path, measured in [*stored.items(), ("", job.report("profile.h5")["efficiency"])]:
        useful, whole = ([sum(float(line[column]) for line in lines
                              if line[1] == rank and path in ("", line[0])) for rank in "01"]
                         for column in (2, 3))
        assert measured["load_balance"] == pytest.approx(sum(useful) / 2 / max(useful), abs=0.03)
        assert measured["communication"] == pytest.approx(max(useful) / max(whole), abs=0.03)
        assert measured["parallel"] == pytest.approx(sum(useful) / 2 / max(whole), abs=0.03)
    assert set(stored) == {"", "first", "second"}


@statistical
def test_example_solver(job):
    job.mpirun(job.build(SOURCE / "docs/examples/solver.c"))
    findings = expected_findings(job.report())
    assert summary(findings) == [("late_arrival", [1], "react")], findings
    assert re.search(r"MPI_Allreduce at solver\.c:\d+.*react \(solver\.c:\d+\)",
                     findings[0]["text"])


@pytest.mark.parametrize("name", ["across_a_pause", "two_senders"])
@statistical
def test_messages_out_of_step_are_not_matched_and_the_report_says_so(job, name):
    report = run(job, name)[1]
    findings = program_findings(report)
    assert summary(findings)[-1:] == [("data_quality", [], None)], findings
    assert re.search(rf"MPI_Recv at {name}.c:\d+ could not be traced", findings[-1]["text"])
    assert "late_sender" not in [finding["kind"] for finding in findings]
    if name == "across_a_pause":
        skip_if_crowded(report)
        assert summary(findings[:-1]) == [("load_imbalance", [1], "extra_work")], findings


@statistical
def test_ranks_that_take_turns_do_not_suffer_from_small_messages(job):
    assert program_findings(run(job, "taking_turns")[1]) == []


def test_time_whose_waiting_is_not_measured_is_not_called_transfer(job):
    output, report = run(job, "unsplit")
    calls = {site["function"]: site for site in report["mpi_sites"]}
    for call in "MPI_Wait", "MPI_Test", "MPI_Win_wait", "MPI_File_write_at_all":
        assert (calls[call]["wait_s"], calls[call]["unsplit_s"]) == (None, calls[call]["time_s"])
    barrier = calls["MPI_Barrier"]
    time = report["time"]
    assert time["unsplit_s"] == pytest.approx(
        sum(site["unsplit_s"] for site in report["mpi_sites"]), abs=1e-6)
    assert time["unsplit_s"] == pytest.approx(sum(rank["unsplit_s"] for rank in report["ranks"]))
    assert barrier["unsplit_s"] < 1e-6
    assert time["transfer_s"] + time["wait_s"] == pytest.approx(
        time["mpi_s"] - time["unsplit_s"])
    assert report["ranks"][0]["unsplit_s"] > 0.95 * float(output) > 0.05
    assert re.search(r"MPI, not split .* waiting is not measured", job.instr("report").stdout)


@statistical
def test_samples_without_names_are_a_finding(job):
    program = shutil.copy(job.build("planted/late_root.c"), job.folder / "gone")
    job.mpirun(program, "balanced")
    program.unlink()
    finding, = program_findings(job.report())
    assert finding["kind"] == "data_quality"
    assert "of the samples are in gone, which gives no names" in finding["text"]
