"""`make check-release`: the tarball and a git clone each build, install and run the main job."""
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, Installation, Job
from harness.mpi_tables import assert_ring

TARBALL = Path(os.environ["TEST_TARBALL"])
MAKE = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}"]
CONFIGURE_FLAGS = ["--quiet", "--disable-dependency-tracking", "CFLAGS=-O0"]
# `make check` runs all the tests elsewhere. These show that they can run from a tarball.
FEW_TESTS = ["SUBJECTS=release", "UNIT_TESTS=tests/session/unit_journal",
             "check_PROGRAMS=tests/session/unit_journal tests/bench/synth-run"]
FROM_AUTOTOOLS = re.compile(
    r"aclocal\.m4|configure|Makefile\.in|build-aux/.*|m4/(libtool|lt.*)\.m4")

needs_git = pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="not a git checkout")


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("MAKE", "MFLAGS", "TEST_", "PYTEST_", "PYTHONPATH"))}
    done = subprocess.run([str(word) for word in command], cwd=folder, env=environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=3600)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-8000:]}"
    return done.stdout


def contents(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An Installation whose prefix is still empty."""
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("TEST_PREFIX", str(tmp_path / "empty"))
    with Installation() as installation:
        yield installation


def assert_main_job_runs(site):
    with Job(site) as job:
        assert_ring(job, job.mpirun(job.build("mpi/ring.c"), env={"INSTR_PLUGINS": "io"}))
        assert {"name": "io", "state": "started", "reason": ""} in job.rows("core/plugins")
        job.instr("merge", "-o", "profile.h5")
        assert "MPI_Sendrecv" in job.instr("report", "profile.h5", "--mpi").stdout
        assert "<html" in job.instr("report", "profile.h5", "--format", "html").stdout


@needs_git
def test_the_tarball_holds_the_sources_and_nothing_else():
    with tarfile.open(TARBALL) as archive:
        packed = {entry.name.split("/", 1)[1] for entry in archive if not entry.isdir()}
    tracked = run("git", "ls-files", folder=SOURCE).splitlines()
    assert {name for name in packed if not FROM_AUTOTOOLS.fullmatch(name)} == \
        {name for name in tracked if not name.startswith(".git")}


def test_the_tarball_passes_distcheck_with_clang_and_runs_from_a_destdir(site, tmp_path):
    compiler = os.environ.get("RELEASE_CLANG", "clang")
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    flags = [*CONFIGURE_FLAGS, "--enable-werror", "--disable-static", f"CC={compiler}"]
    run(*MAKE, "--old-file=dist", "distcheck", *FEW_TESTS, f"KEPT_DESTDIR={tmp_path}/kept",
        f"DISTCHECK_CONFIGURE_FLAGS={' '.join(flags)}", folder=BUILD)
    assert not (BUILD / TARBALL.name.removesuffix(".tar.gz")).exists()
    [command] = tmp_path.glob("kept/**/bin/instr")
    shutil.copytree(command.parents[1], site.prefix, symlinks=True, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "kept")
    assert_main_job_runs(site)


@needs_git
def test_a_clone_builds_in_tree_installs_and_uninstalls(site, tmp_path):
    clone = tmp_path / "clone"
    run("git", "clone", "--quiet", "--depth=1", SOURCE.as_uri(), clone, folder=tmp_path)
    run("./autogen.sh", folder=clone)
    run("./configure", *CONFIGURE_FLAGS, f"--prefix={site.prefix}", f"--libdir={site.prefix}/lib64",
        "LDFLAGS=-Wl,-rpath,/opt/site/lib", folder=clone)
    run(*MAKE, folder=clone)
    # Not RUNPATH, which LD_LIBRARY_PATH would override.
    assert b"RPATH" in subprocess.check_output(["objdump", "-p", clone / "analysis/instr"])

    run(*MAKE, "install", f"DESTDIR={tmp_path}/package", folder=clone)
    assert not contents(site.prefix)
    packaged = tmp_path / "package" / site.prefix.relative_to("/")
    run(*MAKE, "install", folder=clone)
    assert contents(packaged) == contents(site.prefix)

    run(*MAKE, "uninstall", f"DESTDIR={tmp_path}/package", folder=clone)
    assert not [name for name in contents(packaged)
                if "instr" in name or not (packaged / name).is_dir()]

    shutil.rmtree(clone)
    site.preload = site.prefix / "lib64/libinstr-mpi.so"
    assert_main_job_runs(site)
