"""LAMMPS's own examples of load balancing, whose timings are an independent account."""
import re
import shutil
from pathlib import Path

import pytest

from diagnose.findings import expected_findings, program_findings, skip_if_crowded

EXAMPLES = Path("/usr/share/lammps/examples/balance")


@pytest.fixture(autouse=True)
def needs_lammps(installation):
    if not shutil.which("lmp") or not EXAMPLES.is_dir() or installation.is_mpich:
        pytest.skip("needs Open MPI, and Debian's lammps and lammps-examples")


def run(job, script):
    (job.folder / "in.test").write_text(script)
    output = job.mpirun("lmp", "-in", "in.test", "-log", "none").stdout
    return output, job.report()


def slab_script(balance):
    """A slab of atoms with a longer cut-off lies mostly in rank 0's half of the box."""
    setup = (EXAMPLES / "in.balance.neigh.static").read_text().split("\nbalance")[0]
    rebalance = "run 5 post no\nbalance 1.0 shift x 10 1.0 weight neigh 0.8\n" if balance else ""
    return f"{setup}\nfix 1 all nve\n{rebalance * 3}run 120\n"


def test_unbalanced_slab_blames_the_pair_forces(job):
    output, report = run(job, slab_script(balance=False))
    finding, = expected_findings(report)
    assert finding["ranks"] == [0]
    assert "PairLJCut::compute" in finding["function"]
    least, _, most = map(float, re.findall(r"Pair +\| (\S+) +\| (\S+) +\| (\S+)", output)[-1])
    assert finding["cost_s"] >= 0.7 * (most - least)


def test_balanced_slab_blames_nobody(job):
    _, report = run(job, slab_script(balance=True))
    skip_if_crowded(report)
    findings = program_findings(report)
    # The two cores' speeds may differ by enough for a small finding.
    assert sum(finding["cost_s"] for finding in findings) < 0.15 * 2 * report["run"]["wall_s"]
    assert report["efficiency"]["load_balance"] > 0.88
