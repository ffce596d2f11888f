"""A run that is spread over several folders, and a job of several programs."""
import json
import shlex
import shutil

import h5py
import pytest

from merge.rank_files import add_code, add_table, contents, create, merged

DAY = 86400 * 10**9


def write(job, folder, ranks, size=4, key="run-1", day=0, **header):
    for rank in ranks:
        create(job.folder / folder, rank, size, run_key=key, start_unix_ns=(20000 + day) * DAY,
               **header).close()


def test_programs_with_working_directories_of_their_own(job):
    program = job.build("layered.c", *job.installation.libinstr_flags)
    launch = [job.installation.instr, "run", "-o", "out", program, 0, 100, 0]
    job.run("mkdir", "a", "b c")
    job.run(job.installation.mpiexec, "-n", 1, "-wdir", job.folder / "a", *launch, ":",
            "-n", 1, "-wdir", job.folder / "b c", *launch)
    parts = [path.parents[1] for path in sorted(job.folder.rglob("rank-*.h5"))]
    for part in parts:
        shutil.copytree(next(part.iterdir()), job.folder / "whole", dirs_exist_ok=True)
    report = job.report(*parts)
    assert report["run"]["complete"]
    for finding in report["findings"]:
        assert "incomplete" not in job.instr(*shlex.split(finding["next"])[1:]).stdout.lower()
    assert job.report(*parts, "--sites") == job.report("whole", "--sites")
    status = json.loads(job.instr("status", *parts, "--format", "json").stdout)
    assert status["run"]["ranks_measured"] == 2
    assert "this covers" not in job.instr("export", *parts, "--format", "perfetto").stderr
    job.instr("merge", *reversed(parts), "-o", "parts.h5")
    assert contents(job.folder / "parts.h5") == contents(merged(job, "whole").path)


def test_each_output_folder_gives_its_newest_run_and_copies_count_once(job):
    for day, key in (1, "new"), (0, "old"):
        write(job, f"a/{key}", [0, 1], key=key, day=day)
        write(job, f"b/{key}", [2, 3], key=key, day=day)
    shutil.copytree(job.folder / "b/new", job.folder / "copy")
    run = job.report("a", "b", "copy", "a/new/rank-00001.h5")["run"]
    assert run["complete"] and run["path"].startswith("a/new b/new")
    assert job.report("a/new/rank-00001.h5", "b/new/rank-00003.h5")["run"]["ranks_measured"] == 2


@pytest.mark.parametrize("ranks, other", [
    ([2, 3], {"key": "run-2"}), ([2, 3], {"size": 5}), ([2, 3], {"day": 1}), ([1, 2], {"pid": 7})])
@pytest.mark.parametrize("command", ["report", "merge", "status", "export --format perfetto"])
def test_folders_of_different_runs_are_refused(job, command, ranks, other):
    write(job, "a", [0, 1])
    write(job, "b", ranks, **other)
    done = job.instr(*command.split(), "a", "b", status=1)
    assert "are of different runs" in done.stderr and not (job.folder / "profile.h5").exists()


def test_a_profile_is_no_part(job):
    write(job, "a", [0, 1])
    job.instr("merge", "a")
    assert "merged profile" in job.instr("report", "profile.h5", "a", status=1).stderr
    assert "merged profile" in job.instr("merge", "profile.h5", "a", "-o", "b.h5", status=1).stderr


def test_comparisons_put_the_parts_together(job):
    for day, size in enumerate([2, 4]):
        write(job, f"a/{day}x", [0], size, "nightly", day)
        write(job, f"b/{day}x", range(1, size), size, "nightly", day)

    def compared(*arguments):
        return json.loads(job.instr(*arguments, "--format", "json").stdout)

    diff = compared("diff", "a/1x", "a/0x", "b/0x", "b/1x")
    assert [(diff[side]["ranks"], diff[side]["complete"]) for side in ("old", "new")] == [
        (4, True), (2, True)]
    for command in "scaling a/0x a/1x b/0x b/1x", "trend a b":
        assert [(run["path"], run["complete"]) for run in compared(*command.split())["runs"]] == [
            ("a/0x b/0x", True), ("a/1x b/1x", True)]
    assert "two runs" in job.instr("diff", "a/0x", "b/0x", status=2).stderr


PYTHON = "/usr/bin/python3"


@pytest.mark.parametrize("launches, title, groups", [
    (["x /w/a/model 01", "y /w/b/model 02", "x /w/a/model 01"], "a/model + b/model", [[0, 2], [1]]),
    (["x /tmp/1/model 01", "y /tmp/2/model 01"], "model", [[0, 1]]),
    (["x /w/model 01 -i 1", "x /w/model - -i 2"], "model", [[0, 1]]),
    (["x /w/a/model -", "x /w/b/model -"], "a/model + b/model", [[0], [1]]),
    (["x /tmp/1/model -", "y /tmp/2/model -"], "model", [[0, 1]]),
    ([f"x {PYTHON} 01 a/run.py", f"x {PYTHON} 01 b/run.py", f"x {PYTHON} 01 ./b/run.py 2"],
     "a/run.py + b/run.py", [[0], [1, 2]])])
def test_which_ranks_ran_one_program(job, launches, title, groups):
    """A launch is a host, a path, a build id or -, and arguments."""
    for rank, launch in enumerate(launches):
        host, path, build_id, *arguments = launch.split()
        with create(job.folder / "run", rank, len(launches), host=host) as file:
            add_code(file, [(1, path, build_id.strip("-"))], [])
            add_table(file, "core/info", "key:string:key value:string:last",
                      [("program", path), ("command", " ".join([path, *arguments]))])
    profile = merged(job, "run", "-j", 2).path
    with h5py.File(profile, "r+") as file:
        del file["core/info"]  # a report needs only what the merge stored
    assert [row["ranks"] for row in job.report(profile)["run"]["programs"]] == groups
    assert job.instr("report", profile).stdout.startswith(f"{title}: ")
