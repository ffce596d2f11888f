"""Filters, checkers, limits and stops: instr measures what it can, and the job runs on."""
import shutil

import pytest

from harmless.differential import assert_unchanged
from unwind.sampled import Samples, build

CALLS = ["perf_event_open", "process_vm_readv", "mincore", "close_range", "unshare", "timer_create",
         "sigaltstack", "rt_tgsigqueueinfo", "getrusage", "fdatasync", "prctl", "msync"]


@pytest.mark.parametrize("answer, call", [("TRAP", CALLS[0]), *(("KILL", call) for call in CALLS)])
def test_a_filter_that_kills(job, answer, call):
    refusal = job.build("refuse_perf.c", f"-DREFUSED=SYS_{call}", compiler="cc")
    done = assert_unchanged(job, "prlimit", "--core=unlimited:", refusal, answer,
                            job.build("harmless/stacks.c"), "fibre-on-late-thread",
                            env={"INSTR_EVENTS": "task-clock,cpu-clock"})
    assert not list(job.folder.glob("core*"))
    assert job.report()["run"]["complete"]
    if call in ("sigaltstack", "rt_tgsigqueueinfo"):
        assert "'sampler' did not start: a seccomp filter" in done.stderr
    else:
        assert Samples(job).under("compute")
    assert ("not counting cpu-clock" in done.stderr) == (call == "perf_event_open")


def test_valgrind_finds_nothing(job):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    job.run("valgrind", "-q", "--error-exitcode=9", build(job, "sampled_work.c", mpi=False),
            "threads", env={"LD_PRELOAD": job.installation.preload})
    assert sum(row["samples"] for row in job.rows("sampler/profile")) > 0


def test_a_thread_takes_under_2_mb_of_address_space(job):
    def megabytes(preload):
        done = job.mpirun(job.build("harmless/state.c"), "address-space", ranks=1, preload=preload,
                          env={"INSTR_SAMPLE": "4000Hz"})
        return [int(line) for line in done.stdout.splitlines()[:2]]
    (bare_alone, bare_crowd), (alone, crowd) = megabytes(False), megabytes(True)
    assert alone - bare_alone < 32
    assert (crowd - alone) - (bare_crowd - bare_alone) <= 2 * 64


def test_256_threads_are_counted_within_1024_descriptors(job):
    done = job.mpirun(job.build("harmless/state.c"), "descriptors", ranks=1)
    counts = [row["value"] for row in job.rows("counters/totals") if row["event"] == "task-clock"]
    assert sum(count > 0 for count in counts) > 256 and "threads" not in done.stderr


def test_a_sleep_that_is_restarted_under_a_sample_does_not_fail(job):
    program = build(job, "harmless/routing.c", mpi=False)
    done = job.run(program, "stops",
                   env={"LD_PRELOAD": job.installation.preload, "INSTR_SAMPLE": "20000Hz"})
    assert done.stdout == "done\n"


def test_messages_reach_the_first_stderr_after_the_program_has_replaced_it(job):
    done = job.mpirun(job.build("harmless/state.c"), "closed-stderr", ranks=1)
    assert "results are in" in done.stderr and (job.folder / "data").read_text() == "data\n"


def test_gprof_still_sees_the_program(job):
    program = job.build("sampled_work.c", "-pg")
    job.mpirun(program, "two-to-one", ranks=1)
    _, _, seconds, *_, name = job.run("gprof", "-b", "-p", program).stdout.splitlines()[5].split()
    assert name == "twice_as_long" and float(seconds) > 0.3


def test_waits_outlast_stops_that_meet_a_sample(job):
    """Not under a launcher, which may take a stopped rank for a failed one."""
    done = job.run(job.build("harmless/waits.c"), "stops",
                   env={"LD_PRELOAD": job.installation.preload})
    assert done.stdout == "done\n"
    assert sum(row["kernel_time"] for row in job.rows("sampler/profile") if row["samples"]) > 0
