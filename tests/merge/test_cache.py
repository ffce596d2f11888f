"""A run that was merged on the fly is not merged again, and its report is never out of date."""
import os
import shutil

import pytest

from harness import SOURCE
from merge.rank_files import create, synthesize


class Cached:
    def __init__(self, job):
        self.job = job
        self.folder = job.folder / "cache/instr"
        self.env = {"XDG_CACHE_HOME": job.folder / "cache"}

    def report(self, *arguments):
        return self.job.instr("report", *arguments, env=self.env).stdout

    def entries(self):
        return {(path.name, path.stat().st_mtime_ns) for path in self.folder.glob("*")}

    def merges_again(self, *arguments):
        """Also checks the answer against one without a cache."""
        before = self.entries()
        assert self.report(*arguments) == self.job.instr(
            "report", *arguments, env={"XDG_CACHE_HOME": "/dev/null"}).stdout
        return self.entries() != before


@pytest.fixture
def cached(job):
    return Cached(job)


def test_the_second_report_is_the_first_and_leaves_the_run_alone(job, cached):
    run, _ = synthesize(job, 4)
    files = sorted(run.iterdir())
    run.chmod(0o555)
    assert cached.merges_again("run") and not cached.merges_again("run", "--format", "json")
    assert sorted(run.iterdir()) == files and cached.folder.stat().st_mode & 0o777 == 0o700
    run.chmod(0o755)
    run.rename(job.folder / "moved")
    assert not cached.merges_again("moved", "--format", "json")


def test_ranks_that_are_added_changed_or_removed(job, cached):
    run = job.folder / "run"
    create(run, 0, 2).close()
    assert cached.merges_again("run")
    create(run, 1, 2).close()
    assert cached.merges_again("run")
    before = (run / "rank-00001.h5").stat()
    create(run, 1, 2, wall_ns=7 * 10**9).close()
    os.utime(run / "rank-00001.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cached.merges_again("run") and "7.00 s" in cached.report("run")
    (run / "rank-00001.trace").touch()
    assert cached.merges_again("run")
    (run / "rank-00000.h5").unlink()
    assert cached.merges_again("run") and not cached.merges_again("run")


def test_other_binaries_sources_or_instr(job, cached):
    source = job.folder / "layered.c"
    source.write_bytes((SOURCE / "tests/apps/layered.c").read_bytes())
    program = shutil.copy(job.build(source, *job.installation.libinstr_flags), job.folder / "app")
    job.mpirun(program, 0, 0, 0)
    assert cached.merges_again() and not cached.merges_again()
    source.unlink()
    assert cached.merges_again()
    kept = job.folder / "kept"
    kept.mkdir()
    os.rename(program, job.folder / "aside")
    assert cached.merges_again() and cached.merges_again("-b", kept)
    assert "layered.c" not in cached.report("-b", kept, "--sites")
    os.rename(job.folder / "aside", kept / "app")
    assert cached.merges_again("-b", kept) and "layered.c" in cached.report("-b", kept, "--sites")
    before = cached.entries()
    job.run(shutil.copy(job.installation.instr, job.folder), "report", "-b", kept, env=cached.env)
    assert cached.entries() > before


def test_a_running_or_unreadable_rank_is_not_kept(job, cached):
    create(job.folder / "running", 0, 1, state="running").close()
    create(job.folder / "damaged", 0, 2).close()
    (job.folder / "damaged/rank-00001.h5").write_text("damaged")
    for run in "running", "damaged":
        assert not cached.merges_again(run) and not cached.entries()


def test_reports_at_once(job, cached):
    synthesize(job, 4)
    reports = [job.start(job.installation.instr, "report", "run", env=cached.env) for _ in range(3)]
    assert {job.finish(report).stdout for report in reports} == {cached.report("run")}
    assert len(cached.entries()) == 1


def test_a_cache_that_is_damaged_old_or_not_private(job, cached):
    create(job.folder / "run", 0, 1).close()
    cached.report("run")
    [entry] = cached.folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:2000])
    old = cached.folder / "merged-0.h5"
    old.touch()
    os.utime(old, (0, 0))
    assert cached.merges_again("run") and list(cached.folder.iterdir()) == [entry]
    entry.unlink()
    cached.folder.chmod(0o777)
    assert not cached.merges_again("run")
