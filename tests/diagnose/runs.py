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


def own_findings(report):
    """Two busy threads on two CPUs lose some time to whatever else runs."""
    return [finding for finding in report["findings"] if finding["kind"] != "placement"]


def assert_part_of_waiting(seconds, timed, report, rel):
    """A program's own timers also count the waiting for a rank that was preempted, which is not the
    fault of its code."""
    assert (1 - rel) * timed - (report["time"]["preempted_s"] or 0) <= seconds <= (1 + rel) * timed
