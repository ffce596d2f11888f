"""Ranks find their run's folder without talking, and other worlds stay out of it."""
import pytest

from harness.mpi_tables import assert_ring, by_function, traffic

FOREIGN = -3


def runs_of(job):
    runs = {}
    for path in job.rank_files():
        runs.setdefault(path.parent, []).append(path)
    return list(runs.values())


def test_only_some_ranks_load_instr(job):
    ring = job.build("mpi/ring.c")
    result = job.run(job.installation.mpiexec, "-n", 1, ring, ":",
                     "-n", 1, "env", f"LD_PRELOAD={job.installation.preload}", ring)
    assert "sum 4" in result.stdout
    assert [path.name for path in job.rank_files()] == ["rank-00001.h5"]
    run = job.report()["run"]
    assert (run["ranks"], run["ranks_measured"], run["complete"]) == (2, 1, False)


def test_ranks_finalise_seconds_apart(job):
    assert_ring(job, job.mpirun(job.build("mpi/ring.c"), "linger"))
    assert job.report()["run"]["complete"]


def test_two_launches_into_one_folder_at_once(job):
    ring = job.build("mpi/ring.c")
    job.run("mkdir", "first", "second")  # Open MPI's launchers race for a common one
    launches = [job.start(*job.mpi_command(ring), env={"TMPDIR": job.folder / name})
                for name in ("first", "second")]
    for launch in launches:
        job.finish(launch)
    assert [len(files) for files in runs_of(job)] == [2, 2]


def test_a_shell_between_launcher_and_program(job):
    ring = job.build("mpi/ring.c")
    assert_ring(job, job.mpirun("sh", "-c", f"sh -c '{ring}; true'; true"))
    assert len(runs_of(job)) == 1


def test_programs_started_without_a_launcher(job):
    for _ in range(2):
        job.run(job.build("mpi/ring.c"), env={"LD_PRELOAD": job.installation.preload})
    assert [len(files) for files in runs_of(job)] == [1, 1]


@pytest.mark.parametrize("settings", [{}, {"INSTR_RUN_ID": "named"}], ids=["launcher", "named"])
def test_spawned_worlds_are_kept_apart(job, settings):
    program = job.build("mpi/spawn.c")
    status = job.mpirun(program, env=settings, status=None).returncode
    if status != 0 and job.mpirun(program, preload=False, status=None).returncode != 0:
        pytest.skip("this MPI cannot spawn, even without instr")
    assert status == 0
    children, parents = sorted(runs_of(job),
                               key=lambda files: "MPI_Send" in by_function(job, path=files[0]))
    assert [traffic(job, path=path) for path in parents] == [{FOREIGN: (1, 8, 0, 0)}] * 2
    assert [traffic(job, path=path) for path in children] == [{FOREIGN: (0, 0, 1, 8)}] * 2


def test_a_program_that_only_uses_sessions(job):
    result = job.mpirun(job.build("mpi/sessions.c"))
    if "no sessions" in result.stdout:
        pytest.skip("this MPI has no sessions")
    assert_ring(job, result)
    assert job.report()["run"]["complete"]
