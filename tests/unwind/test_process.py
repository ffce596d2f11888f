"""Whatever a process does, it runs as it does without instr, and what is lost is said."""
import shutil
import subprocess

import h5py
import pytest
from pytest import approx

from unwind.sampled import Samples, build, build_libraries, play, run_storm

BOTH_SOURCES = pytest.mark.parametrize("source", ["perf", "timer"])


def signals(job, scenario, **how):
    play(job, "sampled_signals.c", scenario, **{"mpi": False, "INSTR_SAMPLE": "4000Hz", **how})


def counted(samples, event):
    return sum(row["value"] for row in samples.table("counters/totals") if row["event"] == event)


def check_gap(samples, seconds):
    """The total is exact. The kernel's part of it is judged by ticks, and so varies."""
    assert samples.seconds("[unsampled]") + samples.seconds("[kernel]") == approx(seconds, rel=0.1)
    assert samples.seconds("[unsampled]") > samples.seconds("[kernel]")


@BOTH_SOURCES
def test_storm(job, source):
    samples = run_storm(job, 1, source)
    assert samples.share("[incomplete]") < 0.05
    if source == "perf":
        assert samples.under("work_one") and samples.under("work_two")


@pytest.mark.parametrize("preload, flags", [(True, ()), (False, ()),
                                            (False, ("-Wl,--build-id=none",))])
def test_libraries_at_one_address_keep_their_names_and_paths(job, preload, flags):
    for library in build_libraries(job, *flags):
        shutil.copy(library, job.folder)
    lines = play(job, "sampled_process.c", "libraries", mpi=False, preload=preload, timed=True)
    assert lines == ["same address"]
    samples = Samples(job)
    for name, seconds in ("one", 0.2), ("two", 0.1):
        path = str(job.folder / f"lib{name}.so")
        assert samples.seconds(f"work_{name}") == approx(seconds, rel=0.15)
        assert {row["frames"][-1].function for row in samples.under(f"work_{name}")} == {"_start"}
        module, = [row for row in samples.modules.values() if row["path"] == path]
        notes = subprocess.run(["readelf", "-n", path], capture_output=True, text=True).stdout
        assert module["build_id"] == "".join(notes.partition("Build ID:")[2].split()[:1])
    assert samples.modules[1]["path"] == str(build(job, "sampled_process.c", mpi=False))
    assert "[vdso]" in [row["path"] for row in samples.modules.values()]
    assert not list((job.folder / "elsewhere").iterdir())


def test_a_program_with_an_awkward_path(job):
    program = shutil.copy(build(job, "sampled_work.c", mpi=False), job.folder / "a b\nc")
    job.run(program, "page-faults")
    assert Samples(job).modules[1]["path"] == str(program)


@BOTH_SOURCES
def test_sleeps_are_not_interrupted(job, source):
    signals(job, "sleeps", source=source)
    assert Samples(job).under("compute")


def test_children_leave_the_parent_alone(job):
    parent_seconds, = play(job, "sampled_process.c", "children", timed=True,
                           INSTR_EVENTS="task-clock")
    assert len([path for path in (job.folder / "instr-results").rglob("*") if path.is_file()]) == 1
    samples = Samples(job)
    assert samples.seconds("in_child") == 0
    assert samples.seconds("afterwards") == approx(0.2, rel=0.15)
    assert 0.2 < counted(samples, "task-clock") / 1e9 < float(parent_seconds) + 0.2


def test_a_shell_wrapper_as_the_rank(job):
    program = build(job, "sampled_work.c")
    done = job.mpirun("sh", "-c", f"ls >/dev/null; {program} page-faults; exit 0")
    assert done.stdout == "done\ndone\n"
    assert len(job.rank_files()) == 2
    assert Samples(job, rank=1).under("twice_as_long")


def test_a_program_without_mpi_is_not_touched(job):
    script = "grep -E '^(Sig(Blk|Ign|Cgt)|Threads)' /proc/self/status; ls /proc/self/fd; exit 6"
    bare = job.run("sh", "-c", script, status=6)
    done = job.run("sh", "-c", script, status=6, env={"LD_PRELOAD": job.installation.preload})
    assert (done.stdout, done.stderr) == (bare.stdout, "")
    assert not list(job.folder.iterdir())


@BOTH_SOURCES
@pytest.mark.parametrize("scenario", ["handlers-early", "handlers-late", "handlers-strict",
                                      "small-stack"])
def test_the_programs_handlers_work_and_sampling_goes_on(job, scenario, source):
    signals(job, scenario, source=source, timed=True)
    assert Samples(job).seconds("compute") > 0.07


@BOTH_SOURCES
def test_blocked_signals_do_not_queue_and_the_gap_is_shown(job, source):
    signals(job, "blocked", source=source, timed=True)
    samples = Samples(job)
    assert samples.seconds("compute") == approx(0.1, rel=0.1 if source == "perf" else 0.3)
    check_gap(samples, 0.4)
    lost = samples.events["cpu-time"]["lost"]
    assert lost == approx(4000 * samples.seconds("[unsampled]"), rel=0.01)
    assert "block SIGURG" in samples.warnings


def test_a_signal_that_is_taken_away_is_flagged(job):
    signals(job, "taken", timed=True, INSTR_FLUSH="50ms")
    samples = Samples(job)
    check_gap(samples, 0.3)
    assert "took over SIGURG" in samples.warnings


@BOTH_SOURCES
@pytest.mark.parametrize("scenario", ["pending-at-wait", "pending-at-unblock", "pending-at-end",
                                      "pending-at-exec"])
def test_a_pending_sample_is_harmless(job, scenario, source):
    signals(job, scenario, source=source)  # which checks the output and the exit status


def test_cancelled_threads(job):
    signals(job, "cancel", INSTR_SAMPLE="20000Hz")
    assert sum(row["threads"] for row in job.rows("core/threads")) == 102


@pytest.mark.parametrize("rate", ["", "cpu-time@1M"])
def test_closing_and_reusing_every_descriptor_costs_nothing(job, rate):
    play(job, "sampled_process.c", "descriptors", mpi=False, INSTR_FLUSH="100ms", INSTR_SAMPLE=rate,
         INSTR_EVENTS="task-clock", timed=True)
    samples = Samples(job)
    assert not samples.warnings and counted(samples, "task-clock") >= 0.3e9
    assert samples.seconds("afterwards") == approx(0.3, rel=0.2)


def test_samples_read_no_reused_descriptor(job):
    """No flush comes in time to find that the first thread's counters are gone."""
    play(job, "sampled_process.c", "descriptors", mpi=False, INSTR_FLUSH="60s",
         INSTR_EVENTS="page-faults:u")
    assert "closed a counter's descriptor" in Samples(job).warnings


def test_short_threads_keep_descriptors_and_memory_flat(job):
    lines = play(job, "sampled_process.c", "short-threads", mpi=False)
    (early_files, early_kb), (late_files, late_kb) = (map(int, line.split()) for line in lines)
    assert late_files <= early_files + 2 and late_kb < early_kb + 2048
    samples = Samples(job)
    threads = samples.table("core/threads")
    assert len(threads) <= 11 and sum(row["threads"] for row in threads) == 5001
    assert counted(samples, "page-faults") >= 10000


def test_a_crowd_of_threads_leaves_the_program_its_descriptors(job):
    play(job, "sampled_process.c", "crowd", mpi=False)
    samples = Samples(job)
    assert len({row["thread"] for row in samples.under("afterwards")}) > 75


def test_a_thread_with_the_smallest_stack(job):
    play(job, "sampled_process.c", "smallest-stack", mpi=False, timed=True)
    assert Samples(job).seconds("afterwards") == approx(0.1, rel=0.2)


@pytest.mark.parametrize("mpi", [True, False])
def test_the_programs_own_hdf5_and_hwloc(job, mpi):
    query = "pkg-config --cflags --libs hdf5-serial || pkg-config --cflags --libs hdf5"
    flags = subprocess.run(query, shell=True, capture_output=True, text=True).stdout.split()
    program = build(job, "sampled_hdf5.c", "-rdynamic", *flags, mpi=mpi)
    done = job.mpirun(program, ranks=1) if mpi else job.run(program)
    assert done.stdout == "done\n"
    for name in "closed.h5", "open.h5":
        with h5py.File(job.folder / name) as file:
            assert file["answer"][()] == 42
    assert Samples(job).under("compute")
    assert job.rows("core/placement")[0]["cpus"]
