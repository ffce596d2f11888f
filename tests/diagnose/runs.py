"""Running a program several times in one job's folder."""
import shutil

import pytest


def run(job, *command, **how):
    """Returns what it printed, and its report."""
    shutil.rmtree(job.folder / "instr-results", ignore_errors=True)
    output = job.mpirun(*command, **how).stdout
    report = job.report()
    assert sum(loss["cost_s"] for loss in report["losses"]) == \
        pytest.approx(report["time"]["lost_s"], abs=1e-6)
    return output, report


def summary(findings):
    return [(finding["kind"], finding["ranks"], finding["function"]) for finding in findings]
