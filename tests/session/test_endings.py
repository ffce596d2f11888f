"""However a job ends, it leaves a profile that says so, and its own exit status."""
import random

import pytest

from session.kills import kill_one


def barriers(job, rank):
    rows = job.report("--rank", rank)["mpi"]
    return next(row["calls"] for row in rows if row["function"] == "MPI_Barrier")


@pytest.mark.parametrize("how, state", [("abort", "aborted"), ("exit", "exited"),
                                        ("handler", "exited")])
def test_the_rank_that_ends_the_job_loses_nothing(job, how, state):
    program = job.build("session/endings.c")
    bare = job.mpirun(program, how, ranks=1, preload=False, status=None)
    job.mpirun(program, how, ranks=1, status=bare.returncode, env={"INSTR_FLUSH": "1000s"})
    report = job.report()
    assert report["ranks"][0]["state"] == state
    assert not report["run"]["complete"]
    assert barriers(job, 0) == 100


@pytest.mark.parametrize("how", ["segv", "kill"])
def test_a_crash_costs_at_most_the_last_second(job, how):
    program = job.build("session/endings.c")
    bare = job.mpirun(program, how, preload=False, status=None)
    job.mpirun(program, how, 1.5, status=bare.returncode)
    report = job.report()
    assert [rank["state"] for rank in report["ranks"]] == ["killed", "killed"]
    assert report["ranks"][1]["wall_s"] >= 0.5
    assert barriers(job, 1) == 100
    assert "incomplete" in [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize("how", ["atexit", "pthread_exit"])
def test_unusual_but_proper_endings_finish(job, how):
    job.mpirun(job.build("session/endings.c"), how)
    assert job.report()["run"]["complete"]
    assert len(job.rank_files()) == 2


def test_kills_at_random_moments_leave_a_readable_run(job):
    chance = random.Random(7)
    for _ in range(6):
        assert len(kill_one(job, chance)) == 2
