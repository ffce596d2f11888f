"""`instr seal`, and merging, when things go wrong around them."""
import os
import shutil
import signal
import time

import h5py
import pytest

from merge.rank_files import Tables, contents, merged, synthesize


def start_job(job):
    program = job.build("merge/leave_journal.c", *job.installation.libinstr_flags, compiler="cc")
    process = job.start(program, env={"INSTR_FLUSH": "50ms", "INSTR_RUN_ID": "run"})
    assert process.stdout.readline() == "ready\n"
    journal, = job.folder.glob("instr-results/*/*.journal")
    deadline = time.monotonic() + 60
    while "étape".encode() not in journal.read_bytes() and time.monotonic() < deadline:
        time.sleep(.1)
    return process, journal


@pytest.fixture(scope="module")
def killed(shared_job):
    process, journal = start_job(shared_job)
    process.kill()
    process.communicate()
    return journal


@pytest.fixture
def journal(job, killed):
    job.run("mkdir", "run")
    job.run("cp", killed, "run")
    return job.folder / "run" / killed.name


@pytest.fixture
def faults(job):
    return {"LD_PRELOAD": job.build("merge/file_faults.c", "-shared", "-fPIC", compiler="cc")}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_rank_file_explains_itself(job, journal):
    from_journal = contents(merged(job, "run").path)
    job.run("sh", "-c", f"umask 027; exec {job.installation.instr} seal run")
    sealed = journal.with_suffix(".h5")
    assert names(journal.parent) == [sealed.name] and sealed.stat().st_mode & 0o777 == 0o640
    assert [(row["path"], row["calls"]) for row in Tables(sealed)["core/regions"]] == [("étape", 7)]
    with h5py.File(sealed) as file:
        assert (file.attrs["state"], file.attrs["format_version"]) == (b"killed", 1)
        regions = file["core/regions"]
        assert (regions.compression, regions.fletcher32) == ("gzip", True)
        time_column = regions.attrs["columns"][regions.dtype.names.index("time")]
        assert time_column["unit"] == b"ns" and time_column["description"]
    assert contents(merged(job, "run").path) == from_journal
    if not shutil.which("h5dump"):
        pytest.skip("h5dump is not installed")
    assert '"INSTR_FLUSH"' in job.run("h5dump", sealed).stdout


def test_a_running_job_keeps_its_journal(job):
    process, journal = start_job(job)
    assert "still running" in job.instr("seal").stderr
    assert journal.exists() and not journal.with_suffix(".h5").exists()
    assert merged(job, "instr-results")["profile/ranks"][0]["state"] == "running"
    process.kill()
    process.communicate()
    assert "Sealed 1 journal " in job.instr("seal").stdout


def test_a_rank_that_was_sealed_too_early_writes_on(job):
    process, journal = start_job(job)
    job.instr("seal", "--force")
    early = job.report(journal.with_suffix(".h5"))["run"]["wall_s"]
    deadline = time.monotonic() + 60
    while not journal.exists() and time.monotonic() < deadline:
        time.sleep(.05)
    process.kill()
    process.communicate()
    report = job.report()
    assert report["run"]["wall_s"] > early and report["regions"][0]["calls"] == 7


@pytest.mark.parametrize("age, state", [(0, "running"), (600, "killed")])
def test_from_another_host_the_last_flush_decides(job, age, state):
    process, journal = start_job(job)
    process.kill()
    process.communicate()
    os.utime(journal, (time.time() - age,) * 2)
    in_own_namespaces(job, "hostname elsewhere && instr merge && instr seal")
    assert Tables(job.folder / "profile.h5")["profile/ranks"][0]["state"] == state
    assert journal.exists() == (state == "running")


def test_a_kill_at_any_step_of_sealing_loses_nothing(job, journal, killed, faults):
    job.instr("seal", journal)
    sealed = journal.with_suffix(".h5")
    expected, outcomes = contents(sealed), set()
    # From the end of the writes on, every step is tried: those are the ones that differ.
    step, stride = 1, 8
    while True:
        sealed.unlink(missing_ok=True)
        job.run("cp", killed, journal)
        done = job.instr("seal", journal, env={**faults, "FAULT_KILL_AT": step}, status=None)
        assert contents(sealed) == expected if sealed.exists() else journal.exists()
        outcomes.add((journal.exists(), sealed.exists()))
        if done.returncode == 0 and stride == 1:
            break
        if done.returncode == 0:
            step, stride = step - stride - 4, 1
        step += stride
    assert outcomes == {(True, False), (True, True), (False, True)}
    assert merged(job, "run").problems() == {}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_while_merging_keeps_the_old_profile(job, journal, faults, ending):
    before = merged(job, "run").path.read_bytes()
    for step in 1, 20, 60:
        job.instr("merge", "run", status=-ending,
                  env={**faults, "FAULT_KILL_AT": step, "FAULT_SIGNAL": int(ending)})
        assert (job.folder / "profile.h5").read_bytes() == before and journal.exists()
    assert ending == signal.SIGKILL or names(job.folder) == ["profile.h5", "run"]


def test_a_hangup_spares_a_merge_under_nohup(job, journal, faults):
    job.instr("seal", "run")
    process = job.start("sh", "-c", f"trap '' HUP; echo; exec {job.installation.instr} merge run",
                        env={**faults, "FAULT_STALL": "rank-00000"})
    process.stdout.readline()
    while process.poll() is None:
        os.killpg(process.pid, signal.SIGHUP)
        time.sleep(.02)
    assert "Merged 1 rank" in job.finish(process).stdout


def test_only_a_profile_is_replaced_unasked(job, journal):
    job.run("sh", "-c", "echo velocities > profile.h5")
    assert "-o" in job.instr("merge", "run", status=1).stderr
    assert (job.folder / "profile.h5").read_text() == "velocities\n"
    job.instr("merge", "run", "-o", "profile.h5")
    job.instr("merge", "run")


def test_a_profile_and_the_standard_streams_stay_apart(job, journal):
    instr = job.installation.instr
    assert "stdout" in job.run("sh", "-c", f"{instr} merge run -o p.h5 > p.h5", status=2).stderr
    job.run("sh", "-c", f"{instr} merge run 2>&-")
    assert b"instr: the run is incomplete" not in (job.folder / "profile.h5").read_bytes()
    assert job.report("profile.h5")["regions"][0]["calls"] == 7


@pytest.mark.parametrize("command", ["seal", "report", "merge"])
def test_what_a_kill_left_is_cleared_but_no_living_writers_file(job, journal, faults, command):
    for victim in "seal", "merge":
        for step in range(1, 20):
            job.instr(victim, "run", env={**faults, "FAULT_KILL_AT": step}, status=-9)
            if list(job.folder.glob("*.tmp" if victim == "merge" else "run/*.tmp")):
                break
        if victim == "seal":
            left, = job.folder.glob("run/*.tmp")
            left.rename(job.folder / "kept")
    (job.folder / "kept").rename(left)
    _, moment, host = left.stem.rsplit(".", 1)[1].split("-")
    spared = [f"rank-00001.h5.{os.getpid():x}-{moment}-{host}.tmp", "notes.tmp",
              f"rank-00002.h5.{left.name.split('.')[2].split('-')[0]}-{moment}-1.tmp"]
    job.run("touch", f"{journal}.tmp", *(f"run/{name}" for name in spared))
    job.instr(command, "run")
    assert {path.name for path in job.folder.glob("run/*.tmp")} == set(spared)
    assert bool(list(job.folder.glob("*.tmp"))) == (command != "merge")


def test_planted_links_are_replaced_not_followed(job, journal):
    job.run("sh", "-c", "echo mine > victim; ln -s victim profile.h5; "
            "ln -s ../victim run/rank-00000.h5; ln -s ../victim run/rank-00000.h5.tmp")
    job.instr("seal", journal)
    merged(job, "run")
    assert (job.folder / "victim").read_text() == "mine\n"
    assert not journal.with_suffix(".h5").is_symlink()


@pytest.mark.parametrize("error", [37, 38, 524])
def test_failing_locks_do_not_matter(job, journal, faults, error):
    env = {**faults, "FAULT_FLOCK": error, "HDF5_USE_FILE_LOCKING": "TRUE"}
    job.instr("seal", "run", env=env)
    job.instr("merge", "run", env=env)
    assert "étape" in job.instr("report", "profile.h5", env=env).stdout


def in_own_namespaces(job, script):
    if job.run("unshare", "-mu", "true", privileged=True, status=None).returncode:
        pytest.skip("namespaces need root")
    return job.run("unshare", "-mu", "sh", "-c", script, privileged=True,
                   env={"PATH": f"{job.installation.instr.parent}:{os.environ['PATH']}"})


def test_a_full_disk_loses_nothing(job, journal):
    synthesize(job, 4, "big")
    done = in_own_namespaces(job, f"""
        mkdir small && mount -t tmpfs -o size={journal.stat().st_size + 12288} none small
        cp {journal} small
        instr seal small; echo $?
        instr merge big -o small/p.h5; echo $?
        TMPDIR=/tmp instr merge big -o small/p.h5; echo $?
        cmp {journal} small/{journal.name} && ls small""")
    assert done.stdout.split()[-4:] == ["1", "1", "1", journal.name]
    assert done.stderr.count("No space left") == 3 and "the journal is kept" in done.stderr


def test_a_limit_on_file_sizes_is_a_failure_not_a_crash(job, journal):
    for command in "seal", "merge":
        done = job.run("sh", "-c", f"ulimit -f 8; exec {job.installation.instr} {command} run",
                       status=1)
        assert "File too large" in done.stderr
    assert names(journal.parent) == [journal.name] and names(job.folder) == ["run"]


def test_a_read_only_folder_is_read(job, journal):
    journal.parent.chmod(0o555)
    assert job.report("run")["regions"][0]["calls"] == 7
    assert "Permission denied" in job.instr("seal", "run", status=1).stderr
    journal.parent.chmod(0o755)
    done = in_own_namespaces(job, "mount --bind /tmp /tmp && mount -o remount,bind,ro /tmp && "
                             "cd \"$PWD\" && ! touch x && instr report run")
    assert "étape" in done.stdout


def test_a_journal_stands_in_for_its_damaged_rank_file(job, journal):
    journal.with_suffix(".h5").write_bytes(b"")
    assert merged(job, "run")["profile/ranks"][0]["state"] == "killed"


def test_what_is_no_journal_is_kept(job, journal):
    journal.write_bytes(b"not a journal" * 9)
    assert journal.name in job.instr("seal", "run", status=1).stderr
    assert names(journal.parent) == [journal.name]
