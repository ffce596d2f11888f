"""Profiles with known answers."""
import shutil
import subprocess
from statistics import median

import h5py
import pytest
from pytest import approx

from harness import SOURCE, statistical
from unwind.sampled import NOT_MEASURED, Samples, build, play, refusal, tick_period

BOTH_SOURCES = pytest.mark.parametrize("source", ["perf", "timer"])


def require_tick():
    if not 0 < (tick_period() or 0) <= 4_000_000:
        pytest.skip("this kernel does not tick 250 times a second")


def work(job, scenario, **how):
    play(job, "sampled_work.c", scenario, **{"mpi": False, **how})
    return Samples(job)


@pytest.mark.parametrize("source", ["tick", "perf"])
@statistical
def test_two_functions_at_two_to_one(job, source):
    if source == "tick":
        require_tick()
    samples = work(job, "two-to-one", mpi=True,
                   INSTR_SAMPLE={"tick": "", "perf": "cpu-time@4M"}[source])
    event = samples.events["cpu-time"]
    assert (event["source"], event["period"], event["is_time"]) == (source, 4_000_000, 1)
    assert samples.seconds("twice_as_long") / samples.seconds("half_as_long") == approx(2, rel=0.1)
    assert samples.seconds("twice_as_long") == approx(0.6, rel=0.1)
    assert all(row["frames"][-1].function == "_start" for row in samples.under("twice_as_long"))
    assert samples.seconds("[incomplete]") == 0
    assert not event["reason"]


@statistical
def test_a_timer_above_the_tick_rate_still_weighs_the_true_time(job):
    samples = work(job, "two-to-one", source="timer", INSTR_SAMPLE="5000Hz")
    assert samples.seconds("twice_as_long") == approx(0.6, rel=0.1)
    assert samples.seconds("half_as_long") == approx(0.3, rel=0.1)
    event = samples.events["cpu-time"]
    assert event["source"] == "timer" and "seccomp" in event["reason"]


@statistical
def test_weights_stay_right_as_a_thread_changes_its_source(job):
    require_tick()
    play(job, "sampled_work.c", "busy-and-dozing", mpi=False, INSTR_SAMPLE="")
    samples = Samples(job)
    assert samples.seconds("twice_as_long") == approx(1.2, rel=0.1)
    assert samples.seconds("half_as_long") == approx(0.2, rel=0.3)


@pytest.mark.parametrize("source", ["perf", "timer"])
@statistical
def test_totals_stay_right_as_auto_slows_down(job, source):
    samples = work(job, "busy-and-dozing", source=source, INSTR_SAMPLE="auto",
                   INSTR_SAMPLER_FULL_RATE="150 ms", INSTR_FLUSH="50ms")
    assert samples.seconds("twice_as_long") == approx(1.2, rel=0.15)
    weights = [row["weight"] for row in job.rows("sampler/samples")]
    assert median(weights[:20]) == approx(4e6, rel=0.2)
    assert median(weights[-20:]) > 12e6


@pytest.mark.parametrize("rate", ["100Hz", "62.5Hz"])
@statistical
def test_ranks_take_their_samples_together_below_the_tick_rate(job, rate):
    require_tick()
    # Without perf_event, which takes over for a while whenever a rank is disturbed.
    job.mpirun(*refusal(job, "timer"), job.build("session/endings.c"), "work", 1.5,
               env={"INSTR_SAMPLE": rate})
    times = []
    for rank, path in enumerate(job.rank_files()):
        with h5py.File(path) as file:
            start = file.attrs["start_unix_ns"]
        times.append([start + row["time"] for row in job.rows("sampler/samples", rank)])
    together = sum(min(abs(time - other) for other in times[1]) < 300_000
                   for time in times[0][-60:])
    assert together > 40


def test_page_faults_give_the_exact_samples(job):
    samples = work(job, "page-faults", INSTR_SAMPLE="page-faults@100")
    rows = samples.under("touch_pages", "page-faults")
    assert sum(row["samples"] for row in rows) == 50
    assert sum(row["weight"] for row in rows) == 5000
    assert samples.events["page-faults"]["is_time"] == 0


def test_time_is_sampled_if_no_event_can_be(job):
    samples = work(job, "page-faults", source="timer", timed=True, INSTR_SAMPLE="page-faults@100")
    assert not samples.events["page-faults"]["available"]
    assert "seccomp" in samples.events["page-faults"]["reason"]
    assert samples.seconds("twice_as_long") == approx(0.1, rel=0.2)


@statistical
def test_several_events_and_the_counters_that_ride_on_them(job):
    samples = work(job, "page-faults", INSTR_SAMPLE="1000Hz, page-faults@10, cycles:k@1000000",
                   INSTR_EVENTS="task-clock,page-faults")
    faults = samples.under("touch_pages", "page-faults")
    assert sum(row["samples"] for row in faults) == approx(500, abs=5)
    assert sum(row["counter:page-faults"] for row in faults) == approx(5000, abs=100)
    burning = samples.under("twice_as_long")
    assert sum(row["counter:task-clock"] for row in burning) == approx(1e8, rel=0.25)
    assert sum(row["counter:page-faults"] for row in burning) < 500
    refused = samples.events["cycles:k"]
    assert (refused["available"], refused["lost"]) == (0, NOT_MEASURED)
    assert refused["reason"] in samples.warnings
    log = samples.table("sampler/samples")
    for event in ("cpu-time", "page-faults"):
        assert (sum(row["weight"] for row in log if row["event"] == event)
                == sum(row["weight"] for row in samples.rows
                       if row["event"] == event and row["samples"]))


@BOTH_SOURCES
@statistical
def test_kernel_and_blocked_time_neither_vanish_nor_land_on_a_bystander(job, source):
    samples = work(job, "system-calls", source=source)
    assert samples.seconds("between_system_calls") == approx(0.2, abs=0.05)
    assert sum(row["kernel_time"] for row in samples.rows) == approx(0.4e9, abs=0.07e9)
    assert samples.seconds("[kernel]") == 0 and samples.seconds("[unsampled]") < 0.03
    clocks, = samples.table("sampler/clocks")
    assert clocks["kernel_time"] == approx(0.4e9, abs=0.07e9)
    assert clocks["user_time"] + clocks["kernel_time"] == approx(0.6e9, rel=0.1)
    assert clocks["blocked_time"] > 0.27e9


@BOTH_SOURCES
@statistical
def test_threads_from_before_and_after_the_start(job, source):
    samples = work(job, "threads", source=source)
    for function, seconds in ("on_early_thread", 0.2), ("on_late_thread", 0.1):
        assert samples.seconds(function) == approx(seconds, rel=0.2)
        assert len({row["thread"] for row in samples.under(function)} - {0}) == 1
    assert samples.share("[incomplete]") == 0


@statistical
def test_a_pause_is_left_out_and_samples_know_their_mpi_call(job):
    late = work(job, "pause-and-wait", mpi=True, ranks=2)
    assert late.seconds("while_paused") == late.seconds("[unsampled]") == 0
    assert late.seconds("twice_as_long") == approx(0.3, rel=0.1)
    assert {row["mpi_function"] for row in late.under("twice_as_long")} == {""}
    waiting = [row for row in Samples(job, rank=1).table("sampler/samples")
               if row["mpi_function"] == "MPI_Bcast"]
    assert len({row["mpi_sequence"] for row in waiting}) == 1
    assert [row["time"] for row in waiting] == sorted(row["time"] for row in waiting)


@BOTH_SOURCES
@statistical
def test_spells_shorter_than_a_period_are_sampled(job, source):
    samples = work(job, "short-spells", source=source, mpi=True, INSTR_SAMPLE="cpu-time@10M")
    assert samples.seconds("while_paused") == 0
    assert samples.seconds("half_as_long") == approx(0.3, rel=0.35)


def test_missing_and_wrong_unwind_information_gives_marked_short_stacks(job):
    samples = work(job, "odd-frames", timed=True)
    for function in "undescribed", "frame_too_small", "frame_far_away", "frame_in_circles":
        assert samples.seconds(function) == approx(0.05, rel=0.3)
        assert {tuple(frame.function for frame in row["frames"][-3:])
                for row in samples.under(function)} == {
                    ("under_odd_frame", function, "[incomplete]")}
    assert {len(row["frames"]) for row in samples.under("[no module]")} == {2}
    assert {(row["frames"][1].function, row["frames"][-1].function)
            for row in samples.under("undescribed_leaf")} == {("[searched]", "_start")}


@statistical
def test_paths_past_the_budget_fold_and_functions_keep_their_time(job):
    samples = work(job, "endless-paths", INSTR_SAMPLE="5000Hz")
    assert len(samples.table("core/stacks")) <= 49000
    assert samples.seconds("[folded]") > 0.3
    assert samples.seconds("branch_out") + samples.seconds("[kernel]") == approx(1, rel=0.15)


def test_samples_that_outlast_the_period_leave_the_program_its_turn(job):
    samples = work(job, "deep-recursion", INSTR_SAMPLE="20000Hz")
    rows = samples.under("at_the_bottom")
    assert sum(row["weight"] for row in rows) > 1.5 * 50_000 * sum(row["samples"] for row in rows)


def test_sampling_can_be_off(job):
    samples = work(job, "threads", INSTR_SAMPLE="OFF")
    assert not samples.rows and not samples.events and not samples.warnings
    assert sum(row["user_time"] for row in samples.table("sampler/clocks")) > 0.25e9


@pytest.mark.parametrize("value, cure", [("fast", "1000Hz"), ("page-fault@10", "page-faults")])
def test_a_bad_setting_warns_and_keeps_the_default(job, value, cure):
    done = job.run(build(job, "sampled_work.c", mpi=False), "page-faults",
                   env={"INSTR_SAMPLE": value})
    assert done.stderr.count("INSTR_SAMPLE") == 1 and cure in done.stderr
    assert Samples(job).events["cpu-time"]["period"] == 4_000_000


def test_the_unwinder_on_arm64_with_signed_return_addresses(job):
    for tool in "aarch64-linux-gnu-gcc", "qemu-aarch64":
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    sources = [path for path in (SOURCE / "libinstr/unwind").glob("*.c") if path.stem != "tables"]
    compiler = ["aarch64-linux-gnu-gcc", "-O1", "-mbranch-protection=standard", "-Wl,-z,lazy"]
    library = job.folder / "liblazy.so"
    subprocess.run([*compiler, "-shared", "-fPIC", SOURCE / "tests/unwind/cross/lazy_library.c",
                    "-o", library], check=True)
    subprocess.run([*compiler, "-D_GNU_SOURCE", "-DWITH_LAZY_LIBRARY",
                    *(f"-I{SOURCE / folder}" for folder in
                      ("libinstr", "libinstr/include", "tests/unwind/cross")),
                    SOURCE / "tests/unwind/unit_walk.c", *sources, library,
                    "-o", job.folder / "walk"], check=True)
    # With LD_BIND_NOT every call into a library goes through the loader, and not only the first.
    for binding in [], ["-E", "LD_BIND_NOT=1"]:
        done = job.run("qemu-aarch64", "-cpu", "max,pauth-impdef=on", *binding,
                       "-L", "/usr/aarch64-linux-gnu", "./walk", env={"TEST_EMULATED": "1"})
        assert "in_lazy_binding" in done.stdout and done.stdout.endswith(" passed\n")
