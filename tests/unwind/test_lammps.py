"""A real application: LAMMPS's melt example, lengthened to about 3 s a rank."""
import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from harness import statistical
from unwind.sampled import Samples

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
COMMAND = ["lmp", "-in", "in.melt", "-log", "none"]
# On a busy machine, ranks that spin would take many times as long.
POLITE = {"OMPI_MCA_mpi_yield_when_idle": "1"}
pytestmark = pytest.mark.skipif(not shutil.which("lmp") or not MELT.exists(),
                                reason="lammps and lammps-examples are not installed")


def thermodynamics(output):
    return re.findall(r"^ *\d+(?: +-?\d\S*){5} *$", output, re.MULTILINE)


@pytest.fixture(scope="module")
def runs(shared_job):
    """What it printed under instr, and without it: under perf instead, where there is one."""
    if shared_job.installation.is_mpich:
        pytest.skip("Debian's LAMMPS uses Open MPI")
    (shared_job.folder / "in.melt").write_text(MELT.read_text() + "run 2750\n")
    perf = ["perf", "record", "-q", "-N", "-o", "perf.data", "-e", "task-clock:u",
            "-F", "1000", "--"]
    if not shutil.which("perf") or shared_job.run(*perf, "true", status=None).returncode:
        perf = []
    bare = shared_job.run(*perf, *shared_job.mpi_command(*COMMAND, preload=False), env=POLITE)
    return shared_job.mpirun(*COMMAND, env=POLITE).stdout, bare.stdout, bool(perf)


def test_same_thermodynamics(runs):
    measured, bare, _ = runs
    assert len(thermodynamics(bare)) > 50
    assert thermodynamics(measured) == thermodynamics(bare)


def test_small_files_and_complete_stacks(runs, shared_job):
    for rank, path in enumerate(shared_job.rank_files()):
        samples = Samples(shared_job, rank)
        seconds = sum(row["weight"] for row in samples.rows) / 1e9
        assert path.stat().st_size < 300_000 * max(1, seconds / 3)
        assert samples.share("[incomplete]") < 0.01
        assert not samples.warnings


@statistical
def test_top_functions_agree_with_perf(runs, shared_job):
    """Within LAMMPS's own library, as the time spent polling in MPI depends on the load."""
    if not runs[2]:
        pytest.skip("perf record does not work here")
    listing = shared_job.run("perf", "report", "-i", "perf.data", "--stdio", "--no-demangle",
                             "-F", "sample,dso,sym")
    theirs = {name: int(count) for count, name in
              re.findall(r"^ *(\d+) +liblammps\S* +\[\.\] (\S+)", listing.stdout, re.MULTILINE)}
    ours = {}
    for rank in 0, 1:
        for row in Samples(shared_job, rank).rows:
            function, path = row["frames"][0]
            if "liblammps" in (path or ""):
                ours[function] = ours.get(function, 0) + row["samples"]
    top = sorted(theirs, key=theirs.get, reverse=True)[:2]
    assert sorted(ours, key=ours.get, reverse=True)[:2] == top
    assert "PairLJCut7compute" in top[0]
    for name in top:
        assert ours[name] / sum(ours.values()) == approx(theirs[name] / sum(theirs.values()),
                                                         abs=0.06)
