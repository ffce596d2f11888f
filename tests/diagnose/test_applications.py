"""Real programs, against their own timings and against an independent trace."""
import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from diagnose import trace
from diagnose.runs import run
from harness import assert_rate, undisturbed
from harness.openfoam import has_openfoam, prepare_openfoam

LAMMPS = Path("/usr/share/lammps/examples")

# Of the run's time, for each rank's waiting. Other processes that take more can use it all up.
TOLERANCE = 0.01


@pytest.fixture
def lammps(installation):
    if not shutil.which("lmp") or not LAMMPS.is_dir() or installation.is_mpich:
        pytest.skip("needs Open MPI, and Debian's lammps and lammps-examples")


def run_disc(job, balance, **how):
    """A disc of atoms, made larger than the example's and left at rest in rank 0's half."""
    script = (LAMMPS / "balance/in.balance").read_text()
    script = re.sub(r"(?m)^run\s.*", "run 1000", script)
    if not balance:
        script = re.sub(r"(?m)^(fix +10 |thermo_style).*", "", script)
    (job.folder / "in.test").write_text(script)
    sizes = [word for name, value in {"d": 80, "x": 200, "y": 90, "v": 0, "w": 0}.items()
             for word in ("-var", name, value)]
    return run(job, "lmp", "-in", "in.test", "-log", "none", *sizes, **how)


def test_ten_runs_without_balancing_blame_the_rank_that_has_all_the_atoms(job, lammps):
    def check():
        output, report = run_disc(job, balance=False)
        first = report["findings"][0]
        assert first["ranks"] == [0] and "PairLJCut::compute" in str(first["function"]), first
        least, most = map(float, re.search(r"Pair +\| (\S+) +\| \S+ +\| (\S+)", output).groups())
        assert first["cost_s"] == approx(most - least, rel=0.25)

    assert_rate([check] * 10, most_failures=1)


def assert_agrees_with_trace(job, report):
    by_rank, by_site = trace.waiting(job.folder)
    wall = report["run"]["wall_s"]
    assert [rank["wait_s"] for rank in report["ranks"]] == approx(by_rank, abs=TOLERANCE * wall)
    large = {site: wait for site, wait in by_site.items() if wait > 0.04 * wall}
    assert {site: sum(row["wait_s"] for row in report["mpi_sites"]
                      if (row["function"], row["caller"]) == site)
            for site in large} == approx(large, rel=0.1)


def test_waiting_in_lammps(job, lammps):
    def melt():
        script = re.sub(r"(?m)^run\s.*", "run 600", (LAMMPS / "melt/in.melt").read_text())
        (job.folder / "in.test").write_text(script)
        assert_agrees_with_trace(job, run(job, "lmp", "-in", "in.test", "-log", "none",
                                          preload=trace.preload(job))[1])

    def disc():
        assert_agrees_with_trace(job, run_disc(job, balance=False, preload=trace.preload(job))[1])

    assert_rate([melt, disc] * 2, most_failures=1)


def test_waiting_in_openfoam(job):
    if not has_openfoam(job):
        pytest.skip("needs Open MPI, and Debian's openfoam and openfoam-examples")
    env = prepare_openfoam(job, steps=200)

    def check():
        with undisturbed(TOLERANCE):
            report = run(job, "simpleFoam", "-parallel", env=env, preload=trace.preload(job))[1]
        assert_agrees_with_trace(job, report)
        assert sum("Smoother" in name or "Solver" in name or "PCG" in name
                   for row in report["mpi_paths"][:10] for name in row["path"]) > 3
        assert sum(row["cost_s"] for row in report["losses"] if row["kind"] == "page_faults") > \
            0.3 * report["time"]["kernel_s"]

    assert_rate([check] * 3, most_failures=1)
