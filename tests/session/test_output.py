"""Where results go, and that trouble with the folder never reaches the job."""
import math
import os
import stat
import subprocess

import h5py
import pytest

from harness import statistical


@pytest.fixture
def program(job):
    return job.build("session/endings.c")


def warnings(result):
    return [line for line in result.stderr.splitlines() if "instr: warning" in line]


def test_each_launch_gets_a_folder_with_one_file_per_rank(job, program):
    for _ in range(2):
        result = job.mpirun(program, "finish", env={"INSTR_OUTPUT": " deep/New Folder/ "})
    runs = list((job.folder / "deep/New Folder").iterdir())
    assert [sorted(os.listdir(run)) for run in runs] == [["rank-00000.h5", "rank-00001.h5"]] * 2
    assert result.stdout == "done\n"
    [notice] = result.stderr.splitlines()
    assert any(run.name in notice for run in runs)


def test_a_reused_run_id_overwrites_nothing_and_mixes_nothing(job, program):
    for ranks in (1, 2, 2):
        job.mpirun(program, "finish", ranks=ranks, env={"INSTR_RUN_ID": "../trial"})
    counts = {run.name: job.report(run)["run"]["ranks_measured"]
              for run in (job.folder / "instr-results").iterdir()}
    assert counts == {"_._trial": 1, "_._trial.2": 2, "_._trial.3": 2}


@pytest.mark.parametrize("output", ["read-only/results", "file/results", "file"])
def test_an_unusable_folder_costs_one_warning(job, program, output):
    (job.folder / "read-only").mkdir(mode=0o555)
    (job.folder / "file").write_text("mine")
    result = job.mpirun(program, "work", 0.1, env={"INSTR_OUTPUT": output, "INSTR_FLUSH": "2ms"})
    assert result.stdout == "ready\ndone\n"
    [warning] = result.stderr.splitlines()
    assert output in warning and "INSTR_OUTPUT" in warning
    assert (job.folder / "file").read_text() == "mine"


@pytest.fixture
def small_disk(job):
    disk = job.folder / "disk"
    disk.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m,mode=777", "none", disk],
                           capture_output=True, text=True)
    if mount.returncode:
        pytest.skip(f"cannot mount a small tmpfs: {mount.stderr.strip()}")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def start_and_fill(job, program, disk):
    process = job.start(*job.mpi_command(program, "work", 1),
                        env={"INSTR_OUTPUT": disk, "INSTR_FLUSH": "10ms"})
    assert process.stdout.readline() == "ready\n"
    subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k"], capture_output=True)
    return process


def test_a_disk_that_fills_keeps_what_was_written(job, program, small_disk):
    result = job.finish(start_and_fill(job, program, small_disk))
    assert result.stdout == "done\n"
    [warning] = warnings(result)
    assert "No space left" in warning
    report = job.report(small_disk)
    assert [rank["state"] for rank in report["ranks"]] == ["truncated", "truncated"]
    assert not report["run"]["complete"]


def test_a_disk_that_is_freed_again_gets_the_whole_totals(job, program, small_disk):
    process = start_and_fill(job, program, small_disk)
    assert "No space left" in process.stderr.readline()
    (small_disk / "filler").unlink()
    job.finish(process)
    report = job.report(small_disk)
    assert report["run"]["complete"]
    assert next(row for row in report["mpi"] if row["function"] == "MPI_Bcast")["calls"] >= 2000


def test_a_file_size_limit_does_not_kill_the_job(job):
    program = job.build("session/regions.c", "-DWITHOUT_MPI", *job.installation.libinstr_flags,
                        compiler="gcc")
    result = job.run("sh", "-c", f"ulimit -f 2; exec {program} nested")
    assert result.stdout.endswith("done\n")
    assert len(warnings(result)) == 1


def test_files_follow_the_umask(job, program):
    command = " ".join(map(str, job.mpi_command(program, "finish")))
    job.run("sh", "-c", f"umask 027; exec {command}")
    [first, _] = job.rank_files()
    assert stat.S_IMODE(first.stat().st_mode) == 0o640
    assert stat.S_IMODE(first.parent.stat().st_mode) == 0o750


@pytest.mark.parametrize("planted", ["run", "run/rank-00000.journal", "run/rank-00000.h5",
                                     "run/rank-00000.journal.tmp", "run/.ranks"])
def test_planted_links_are_not_followed(job, program, planted):
    victim = job.folder / "victim"
    victim.mkdir()
    link = job.folder / "shared" / planted
    link.parent.mkdir(parents=True)
    for folder in (victim, job.folder / "shared", link.parent):
        folder.chmod(0o777)
    link.symlink_to(victim if planted == "run" else victim / "file")
    job.mpirun(program, "finish", ranks=1, env={"INSTR_OUTPUT": "shared", "INSTR_RUN_ID": "run"})
    assert os.listdir(victim) == []
    assert len([path for path in job.rank_files("shared") if not path.is_symlink()]) == 1


def test_only_the_users_own_link_serves_as_the_output_folder(job, program):
    if not job.user:
        pytest.skip("needs root, to make a link that another user owns")
    (job.folder / "scratch").mkdir()
    (job.folder / "scratch").chmod(0o777)
    link = job.folder / "instr-results"
    link.symlink_to("scratch")
    os.lchown(link, job.user.pw_uid - 1, -1)
    assert "symbolic link" in job.mpirun(program, "finish").stderr
    assert job.rank_files("scratch") == []
    os.lchown(link, job.user.pw_uid, -1)
    job.mpirun(program, "finish")
    assert len(job.rank_files("scratch")) == 2


@statistical
def test_the_ranks_of_a_small_job_flush_together(job, program):
    job.mpirun(program, "kill", 2.2, status=None)
    job.instr("seal")
    latest = []
    for rank, path in enumerate(job.rank_files()):
        with h5py.File(path) as file:
            latest.append(file.attrs["start_unix_ns"] + job.rows("core/timeline", rank)[-1]["time"])
    # The rank that survives may flush once more, 0.9 s later.
    assert abs(math.remainder(latest[0] - latest[1], 0.9e9)) < 0.05e9


def test_a_program_without_mpi_is_left_alone(job):
    result = job.run("sh", "-c", "ls /proc/$$/task | wc -l; grep SigCgt /proc/self/status",
                     env={"LD_PRELOAD": job.installation.preload, "INSTR_TYPO": "1"})
    bare = job.run("sh", "-c", "ls /proc/$$/task | wc -l; grep SigCgt /proc/self/status")
    assert (result.stdout, result.stderr) == (bare.stdout, "")
    assert os.listdir(job.folder) == []
