"""LAMMPS's own examples of load balancing, whose timings are an independent account."""
import re
import shutil
from pathlib import Path

import pytest

from diagnose.findings import expected_findings, program_findings, skip_if_crowded
from harness import statistical

EXAMPLES = Path("/usr/share/lammps/examples/balance")


@pytest.fixture(autouse=True)
def needs_lammps(installation):
    if not shutil.which("lmp") or not EXAMPLES.is_dir() or installation.is_mpich:
        pytest.skip("needs Open MPI, and Debian's lammps and lammps-examples")


def run(job, balance):
    """A disc of atoms, made larger than the example's and left at rest in rank 0's half."""
    script = (EXAMPLES / "in.balance").read_text()
    script = re.sub(r"(?m)^run\s.*", "run 1000", script)
    if not balance:
        script = re.sub(r"(?m)^(fix +10 |thermo_style).*", "", script)
    (job.folder / "in.test").write_text(script)
    sizes = [word for name, value in {"d": 80, "x": 200, "y": 90, "v": 0, "w": 0}.items()
             for word in ("-var", name, value)]
    return job.mpirun("lmp", "-in", "in.test", "-log", "none", *sizes).stdout, job.report()


def pair_times(output):
    return map(float, re.search(r"Pair +\| (\S+) +\| \S+ +\| (\S+)", output).groups())


@statistical
def test_without_balancing_rank_0_has_all_the_atoms(job):
    output, report = run(job, balance=False)
    finding, = expected_findings(report)
    assert finding["ranks"] == [0]
    assert re.search("PairLJCut::compute|Neighbor::build|NPair", finding["function"])
    least, most = pair_times(output)
    assert finding["cost_s"] >= most - least
    skip_if_crowded(report)
    assert report["efficiency"]["load_balance"] < 0.7


@statistical
def test_with_balancing_the_story_is_gone(job):
    output, report = run(job, balance=True)
    skip_if_crowded(report)
    assert report["efficiency"]["load_balance"] > 0.7
    # Cores can differ in speed, and LAMMPS then sees that too.
    least, most = pair_times(output)
    assert program_findings(report) == [] or most > 1.1 * least
