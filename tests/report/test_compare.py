"""instr diff and instr scaling on runs whose CPU times are known."""
import json
import shutil

import pytest
from pytest import approx

from harness import SOURCE
from report.reporting import build_reported, flowing, line_of, only, section, undocumented

# name: ranks, milliseconds shared among them, milliseconds on each, steps, compiler flags
RUNS = {"base": (2, 400, 200, 10, ()), "slower": (2, 400, 500, 30, ("-O1",)),
        "alone": (1, 400, 200, 10, ()), "half": (1, 200, 200, 10, ())}


@pytest.fixture(scope="module")
def runs(shared_job):
    for name, (ranks, *arguments, flags) in RUNS.items():
        shared_job.mpirun(build_reported(shared_job, *flags), *arguments, ranks=ranks, timed=True,
                          options=["--bind-to", "none"],
                          env={"INSTR_OUTPUT": name, "INSTR_SAMPLE": "1000Hz",
                               "INSTR_PIN": "off" if name == "slower" else "core"})
    return shared_job


def compared(runs, *arguments):
    document = json.loads(runs.instr(*arguments, "--format", "json").stdout)
    assert undocumented(document) == set()
    return document


def wall(runs, name):
    return runs.report(name)["run"]["wall_s"]


def test_diff_finds_the_function_that_grew_and_marks_noise(runs):
    functions = compared(runs, "diff", "base", "slower")["functions"]
    grown, same = only(functions, name="serial_work"), only(functions, name="shared_work")
    assert (grown["delta_s"], grown["within_noise"]) == (approx(0.6, rel=0.15), False)
    assert same["within_noise"] and functions.index(grown) < functions.index(same)
    text = runs.instr("diff", "base", "slower", "--all").stdout
    lines = section(text, "Functions")
    # If the ranks were often preempted, the text goes by wall time.
    shown = same["wall"] if "own wall time" in text else same
    assert any(line.endswith("shared_work within noise") for line in lines) == shown["within_noise"]
    assert any(line.endswith("serial_work") for line in lines)


def test_diff_of_sites_counters_and_setup(runs):
    diff = compared(runs, "diff", "base", "slower")
    send = only(diff["mpi_sites"], function="MPI_Send")
    assert send["line"] == line_of("reported.c", "halo")
    assert send["calls"] == {"old": 20, "new": 60, "change": 2}
    faults = only(diff["counters"], name="page-faults")
    assert faults["old"] == only(runs.report("base")["counters"], name="page-faults")["value"]
    assert diff["elapsed"]["delta_s"] == approx(wall(runs, "slower") - wall(runs, "base"))
    assert diff["time"]["mpi"]["old_s"] == approx(runs.report("base")["time"]["mpi_s"])
    assert only(diff["setup"], kind="build")["what"] == "build of reported"
    changed = [change["what"] for change in diff["setup"]]
    assert {"command", "build of reported", "INSTR_PIN"} <= set(changed)
    assert not {"MPI library", "ranks", "INSTR_OUTPUT"} & set(changed)
    cpus = [[rank["cpus"] for rank in runs.report(name)["ranks"]] for name in ("base", "slower")]
    assert any(what.startswith("CPUs of rank") for what in changed) == (cpus[0] != cpus[1])


def test_sites_are_paired_when_their_lines_move(runs):
    moved = runs.folder / "reported.c"
    moved.write_text("\n" * 7 + (SOURCE / "tests/apps/reported.c").read_text())
    runs.mpirun(runs.build(moved, *runs.installation.libinstr_flags), 0, 0, 10,
                env={"INSTR_OUTPUT": "moved", "INSTR_SAMPLE": "off"})
    diff = compared(runs, "diff", "base", "moved")
    send = only(diff["mpi_sites"], function="MPI_Send")
    assert (send["line"], send["calls"]["change"]) == (line_of("reported.c", "halo") + 7, 0)
    assert only(diff["functions"], name="shared_work")["new_s"] is None


def test_a_run_does_not_differ_from_itself(runs):
    diff = compared(runs, "diff", "base", "base", "--fail-above", 0)
    assert diff["setup"] == []
    assert {row["delta_s"] for row in diff["functions"] + diff["mpi_sites"]} == {0}


def test_fail_above(runs):
    fast, slow = sorted(["base", "slower"], key=lambda name: wall(runs, name))
    percent = 100 * (wall(runs, slow) / wall(runs, fast) - 1)
    done = runs.instr("diff", fast, slow, "--fail-above", 0.99 * percent, status=3)
    assert "above the limit" in done.stderr and "more time" in done.stdout
    runs.instr("diff", fast, slow, "--fail-above", f"{1.01 * percent}%")
    runs.instr("diff", slow, fast, "--fail-above", 0)


def test_an_incomplete_run_is_compared_but_never_passes(runs):
    shutil.copytree(runs.folder / "base", runs.folder / "partial")
    runs.rank_files("partial")[1].unlink()
    assert "only 1 of the 2 ranks" in flowing(runs.instr("diff", "base", "partial").stdout)
    done = runs.instr("diff", "base", "partial", "--fail-above", 50, status=1)
    assert "incomplete" in done.stderr


def test_strong_scaling_is_lost_in_the_serial_part(runs):
    scaling = compared(runs, "scaling", "base", "alone")
    one, two = scaling["runs"]
    assert (scaling["mode"], one["ranks"], one["speedup"]) == ("strong", 1, 1)
    assert two["speedup"] == approx(wall(runs, "alone") / wall(runs, "base"))
    assert [run["efficiency"]["scaling"] for run in (one, two)] == approx([1, two["speedup"] / 2])
    worst = scaling["functions"][0]
    assert (worst["name"], worst["lost_s"]) == ("serial_work", approx(0.1, rel=0.25))
    assert only(scaling["functions"], name="shared_work")["within_noise"]
    assert only(scaling["mpi_sites"], function="MPI_Barrier")["lost_s"] > 0
    assert "serial_work" in section(runs.instr("scaling", "alone", "base").stdout, "Functions")[1]


def test_weak_scaling_expects_the_same_time_a_rank(runs):
    scaling = compared(runs, "scaling", "--weak", "half", "base")
    assert scaling["runs"][1]["efficiency"]["scaling"] == approx(
        wall(runs, "half") / wall(runs, "base"))
    for name in "serial_work", "shared_work":
        row = only(scaling["functions"], name=name)
        assert row["within_noise"] and row["rank_mean_s"] == approx([0.2, 0.2], rel=0.15)


@pytest.mark.parametrize("command, complaint", [
    ("diff base", "two runs"), ("diff base base --fail-above -1", "percentage"),
    ("diff base base --format csv", "text, json"), ("scaling base", "two or more"),
    ("scaling base slower", "instr diff")])
def test_bad_usage(runs, command, complaint):
    assert complaint in runs.instr(*command.split(), status=2).stderr
