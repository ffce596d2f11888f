"""Every second has a call path, whatever the thread does in it."""
import json
import platform
import shutil

import pytest
from pytest import approx

from harness import statistical
from unwind.sampled import refusal
from wall.timed import assert_phases, assert_states_add_up, functions_of, timers_in


def run_phases(job, *arguments, before=(), flags=(), **how):
    done = job.mpirun(*before, job.build("wall/phases.c", *flags), *arguments, ranks=1, **how)
    return timers_in(done.stdout)


@statistical
@pytest.mark.parametrize("source, flags, arguments", [
    ("perf", "-O2", (1, 400)), ("timer", "-O0", (1, 400)), ("perf", "-O0", (25, 21)),
    ("timer", "-fno-omit-frame-pointer", (25, 21)), ("perf", "-O2", (1, 500, "worker"))])
def test_each_phase_has_its_own_time(job, source, flags, arguments):
    timers = run_phases(job, *arguments, before=refusal(job, source), flags=[flags])
    report = job.report()
    assert_phases(report, timers)
    assert_states_add_up(report)
    assert "[no unwind information]" not in functions_of(report)
    worker = 8 if "worker" in arguments else 0
    thread = next(row for row in reversed(report["threads"]) if row["thread"] <= worker)
    own = job.report("--thread", thread["thread"])
    assert sum(row["self_wall_s"] for row in own["functions"]) == approx(thread["time_s"], rel=0.01)


@statistical
def test_an_older_kernel_says_what_it_cannot_do(job):
    if not shutil.which("setarch"):
        pytest.skip("setarch is not installed")
    timers = run_phases(job, 1, 400, before=["setarch", platform.machine(), "--uname-2.6"])
    report = job.report()
    assert_phases(report, timers, with_kernel=False)
    assert_states_add_up(report)
    functions = functions_of(report)
    assert functions["[kernel]"]["self_s"] == approx(report["time"]["kernel_s"], rel=0.15)
    assert functions["computing"]["kernel_s"] is None
    assert any("before Linux" in note["text"] for note in report["quality"]
               if note["kind"] == "pathless_time")


@statistical
def test_a_rival_for_the_cpu_lengthens_only_what_wants_it(job):
    job.start("taskset", "-c", "0", "sh", "-c", "while :; do :; done")
    timers = run_phases(job, 1, 500, before=["taskset", "-c", "0"])
    functions = functions_of(job.report())
    assert functions["computing"]["total_s"] < 0.7 * timers["computing"]
    for name, seconds in timers.items():
        assert functions[name]["total_wall_s"] == approx(seconds, rel=0.15), name


class TestViews:
    @pytest.fixture(scope="class")
    def run(self, shared_job):
        run_phases(shared_job, 1, 200, timed=True, env={"INSTR_OUTPUT": "short"})
        run_phases(shared_job, 1, 300, timed=True)
        return shared_job

    def test_idle_helpers_show_only_on_request(self, run):
        assert "idling" not in functions_of(run.report())
        # One of the two may be the thread that holds the lock.
        assert any(row["name"] == "idling" and row["total_wall_s"] > 1
                   for thread in run.report()["threads"][-2:]
                   for row in run.report("--thread", thread["thread"])["functions"])

    def test_the_first_screen_uses_wall_time(self, run):
        text = run.instr("report").stdout
        assert "Hottest call paths  wall-time" in text and "sleeping" in text
        assert "sleeping" not in run.instr("report", "--tree", "--event", "cpu").stdout
        assert "sleeping" in run.instr("report", "--callers", "nanosleep").stdout
        assert "computing" not in run.instr("report", "--tree", "-e", "blocked-time").stdout

    def test_a_line_has_the_total_of_what_it_calls(self, run):
        line, = (row for row in run.report()["lines"] if "TIMED(1" in (row["source"] or ""))
        assert line["self_wall_s"] == 0 and line["total_wall_s"] == approx(0.3, rel=0.2)
        assert "TIMED(1, sleeping)" in run.instr("report", "--lines").stdout

    def test_an_export_takes_either(self, run):
        def sleeping(*options):
            lines = run.instr("export", "--format", "folded", *options).stdout.splitlines()
            return sum(int(line.split()[-1]) for line in lines if ";sleeping" in line) / 1e6
        assert sleeping() < 0.02 and sleeping("--event", "wall-time") == approx(0.3, rel=0.2)

    def test_diff_sees_a_longer_sleep(self, run):
        diff = json.loads(run.instr("diff", "short", "instr-results", "-f", "json").stdout)
        sleep, = (row for row in diff["functions"] if "nanosleep" in row["name"]
                  and row["wall"]["new_s"] > 0.1)
        assert diff["measure"] == "wall-time" and sleep["wall"]["delta_s"] == approx(0.1, abs=0.05)
        assert "own wall time" in run.instr("diff", "short", "instr-results").stdout
        assert "own CPU time" in run.instr("diff", "short", "instr-results", "-e", "cpu").stdout

    def test_the_rank_file_says_what_was_waited_for(self, run):
        waits = {}
        for row in run.rows("sampler/blocked"):
            if row["thread"] == 0:
                waits[row["wait"]] = waits.get(row["wait"], 0) + row["time"] / 1e9
        assert [waits["sleep"], waits["lock"]] == approx([0.3, 0.3], rel=0.2)


@statistical
@pytest.mark.parametrize("rhythm", ["paced 1000 2", "paced 4000 2", "late 2000 5",
                                    "sleepy 1000 3", "sleepy 7900 3", "threads 4300 2"])
def test_no_rhythm_biases_the_profile(job, rhythm):
    done = job.mpirun(job.build("wall/rhythms.c"), *rhythm.split(), ranks=1)
    functions = functions_of(job.report())
    first, second = (functions[name]["total_s"] for name in ("first", "second"))
    assert first / (first + second) == approx(float(done.stdout), abs=0.08)


@statistical
def test_a_rhythm_of_system_calls_leaves_user_time_right(job):
    """Only the tick sees the kernel, so that half may be under [unsampled]."""
    done = job.mpirun(job.build("wall/rhythms.c"), "kernel", 1000, 2, ranks=1)
    report = job.report()
    assert functions_of(report)["first"]["total_wall_s"] / report["time"]["total_s"] \
        == approx(float(done.stdout), abs=0.08)


@statistical
@pytest.mark.parametrize("arguments, caller", [
    ([600], "main"), ([100000], "main"), ([400000], "[incomplete stack]"),
    ([500, "varying"], "main"), ([100000, "varying"], None)])
def test_blocking_below_a_large_frame_is_named_and_cheap(job, arguments, caller):
    job.mpirun(job.build("wall/large_frame.c"), *arguments, ranks=1)
    report = job.report()
    functions, blocked = functions_of(report), report["time"]["blocked_s"]
    assert blocked == approx(0.6, rel=0.2)
    for name in ["step", caller] if caller else ["step"]:
        assert functions[name]["total_blocked_s"] > 0.7 * blocked, name
    assert "overhead" not in [finding["kind"] for finding in report["findings"]]
