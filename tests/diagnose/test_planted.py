"""Programs with one planted fault each, and their healthy twins."""
import functools
import os
import re
import shutil

import pytest

from diagnose.runs import assert_part_of_waiting, run, summary
from harness import SOURCE, assert_rate, statistical

# program: kind, late ranks, function, the call that waits
LATENESS = {
    "late_arrival": ("late_arrival", [1], "maths_work", "MPI_Allreduce"),
    "rotating_quickly": ("late_arrival", [0, 1], "extra_work", "MPI_Barrier"),
    "late_root": ("late_arrival", [1], "extra_work", "MPI_Bcast"),
    "late_member": ("late_arrival", [1], "extra_work", "MPI_Reduce"),
    "subcommunicator": ("late_arrival", [2], "extra_work", "MPI_Barrier"),
    "late_sender": ("late_sender", [1], "extra_work", "MPI_Recv"),
    "late_isend": ("late_sender", [1], "extra_work", "MPI_Probe"),
    "sleeper": ("late_arrival", [1], "doze", "MPI_Barrier"),
    "wrapped": ("late_arrival", [1], "extra_work", "global_sum"),
}
OTHERS = {
    "imbalance": ("load_imbalance", [1], "common_work"),
    "small_messages": ("small_messages", [0, 1], "main"),
    "polling": ("polling", [0, 1], "main"),
    "setup": ("repeated_setup", [0, 1], "main"),
    "across_a_pause": ("late_sender", [1], "extra_work"),
    "taking_turns": ("late_sender", [0, 1], "common_work"),
}


def run_planted(job, name, *arguments, **how):
    program = job.build(f"planted/{name}.c", "-fno-optimize-sibling-calls")
    return run(job, program, *arguments, ranks=3 if name == "subcommunicator" else 2, **how)


def line_of(name, call):
    lines = (SOURCE / f"tests/apps/planted/{name}.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"TIMED({call}(" in line)


def test_lateness_is_blamed_and_priced(job):
    def check(name):
        *expected, call = LATENESS[name]
        output, report = run_planted(job, name)
        first = report["findings"][0]
        assert summary([first]) == [tuple(expected)], (name, report["findings"])
        assert f" at {name}.c:{line_of(name, call)}" in first["text"]
        assert first["site"]["caller"] == "main"
        assert_part_of_waiting(first["cost_s"], float(output.split()[0]), report, rel=0.1)
        assert sum(rank["wait_s"] or 0 for rank in report["ranks"]) == \
            pytest.approx(sum(site["wait_s"] or 0 for site in report["mpi_sites"]), abs=1e-6)

    assert_rate([functools.partial(check, name) for name in LATENESS], most_failures=1)


@pytest.mark.parametrize("name", OTHERS)
def test_other_faults_are_found(job, name):
    def check():
        # Measuring the shortest calls costs about as much as they do, which is a finding too.
        findings = [finding for finding in run_planted(job, name)[1]["findings"]
                    if finding["kind"] != "overhead"]
        assert summary(findings)[:1] == [OTHERS[name]], findings
        assert f"{name}.c:" in findings[0]["text"] or "planted.h:" in findings[0]["text"]

    assert_rate([check] * 3, most_failures=1)


def test_healthy_twins_have_no_finding(job):
    def check(name):
        assert run_planted(job, name, "balanced")[1]["findings"] == [], name

    names = ["late_arrival", "late_root", "late_member", "late_sender", "late_isend",
             "wrapped", "imbalance", "small_messages", "setup"]
    assert_rate([functools.partial(check, name) for name in names * 2], most_failures=1)


def test_tiny_pieces_of_work_between_tests_are_no_wait(job):
    def check():
        report = run_planted(job, "working_tests")[1]
        assert report["time"]["wait_s"] < 0.05 * report["time"]["total_s"]
        assert not [each for each in report["findings"] if each["kind"].startswith("late")]

    assert_rate([check] * 3, most_failures=1)


def test_the_work_before_a_test_is_not_timed_with_it(job):
    def check():
        report = run_planted(job, "working_tests", env={"INSTR_SAMPLE": "2000Hz"})[1]
        timed, = (row["time_s"] for row in report["mpi"] if row["function"] == "MPI_Iprobe")
        sampled, = (row["total_s"] for row in report["functions"] if row["name"] == "MPI_Iprobe")
        assert timed < 1.7 * sampled

    assert_rate([check] * 3, most_failures=1)


def test_a_wrappers_calls_are_told_apart_by_path(job):
    report = run_planted(job, "wrapped")[1]
    paths = [row for row in report["mpi_paths"] if row["path"][-2:] == ["main", "global_sum"]]
    assert [(row["calls"], row["estimated"]) for row in paths] == [(100, False)] * 3
    line = f"wrapped.c:{line_of('wrapped', 'global_sum')}"
    assert paths[0]["lines"][-2] == line and line in job.instr("report", "--mpi-paths").stdout
    site, = (site for site in report["mpi_sites"] if site["caller"] == "global_sum")
    for member in "time_s", "wait_s":
        assert sum(row[member] for row in paths) == pytest.approx(site[member], rel=0.01)


def test_a_link_that_two_threads_send_on_is_matched(job):
    def check():
        time = run_planted(job, "two_senders")[1]["time"]
        assert time["unsplit_s"] < 0.05 * time["mpi_s"] and time["wait_s"] > 0.8 * time["mpi_s"]

    assert_rate([check] * 3, most_failures=1)


@pytest.mark.parametrize("setting, expected", [
    ({"INSTR_SAMPLE": "off"}, ("late_arrival", [1], None)),
    ({"INSTR_PLUGINS": "-mpi"}, ("late_arrival", [1], "extra_work")),
    ({"INSTR_PLUGINS": "-waits"}, ("load_imbalance", [1], "extra_work"))])
def test_with_less_measured_the_late_rank_is_still_named(job, setting, expected):
    def check():
        report = run_planted(job, "late_root", env=setting)[1]
        assert summary(report["findings"]) == [expected]
        assert (report["time"]["wait_s"] is None) == ("-waits" in setting.values())

    assert_rate([check] * 3, most_failures=1)


def test_ranks_on_one_cpu(job):
    program = job.build("planted/late_member.c")
    job.mpirun("taskset", "-c", min(os.sched_getaffinity(0)), program, "balanced")
    finding = job.report()["findings"][0]
    assert (finding["kind"], finding["ranks"]) == ("placement", [0, 1])
    assert "2 busy ranks share 1 CPU" in finding["text"]


@statistical
def test_messages_between_ranks_on_one_cpu_are_not_slow_to_move(job):
    job.mpirun("taskset", "-c", min(os.sched_getaffinity(0)), job.build("planted/halo.c"),
               env={"OMPI_MCA_mpi_yield_when_idle": "0"})
    assert [finding["kind"] for finding in job.report()["findings"]] == ["placement"]


def test_preemption_in_a_call_is_lost_only_once(job):
    """Rank 0 gives its CPU away while it waits, and leaves MPI as soon as it has it back."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2 or job.installation.is_mpich:
        pytest.skip("needs two CPUs, and Open MPI to yield them")
    program = job.build("planted/late_sender.c")
    pinned = f"set -- {cpus[0]} {cpus[1]}; shift $OMPI_COMM_WORLD_RANK; exec taskset -c $1 $0"

    def check():
        other = job.start("taskset", "-c", cpus[0], "sh", "-c", "while :; do :; done")
        try:
            report = run(job, "sh", "-c", pinned, program,
                         env={"OMPI_MCA_mpi_yield_when_idle": "1"})[1]
        finally:  # left running, it would pass for crowding and void a real failure
            other.kill()
            job.finish(other, status=None)
        assert report["time"]["preempted_s"] > 0.2
        # The two compute for 4 and 12 ms in each of 50 steps.
        assert 2 * report["run"]["elapsed_s"] - report["time"]["lost_s"] == \
            pytest.approx(0.8, rel=0.08)

    assert_rate([check] * 3, most_failures=1)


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


def test_example_solver(job):
    def check():
        findings = run(job, job.build(SOURCE / "docs/examples/solver.c"))[1]["findings"]
        assert summary(findings) == [("late_arrival", [1], "react")], findings
        assert re.search(r"MPI_Allreduce at solver\.c:\d+.*react \(solver\.c:\d+\)",
                         findings[0]["text"])

    assert_rate([check] * 3, most_failures=1)


def test_samples_without_names_are_a_finding(job):
    program = shutil.copy(job.build("planted/late_root.c"), job.folder / "gone")
    job.mpirun(program, "balanced")
    program.unlink()
    finding = job.report()["findings"][-1]
    assert finding["kind"] == "data_quality"
    assert "of the samples are in gone, which gives no names" in finding["text"]
