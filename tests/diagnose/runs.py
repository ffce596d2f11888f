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


def assert_part_of_waiting(seconds, timed, report, rel):
    """A program's own timers also count the waiting for a rank that was preempted, which is not the
    fault of its code."""
    preempted = report["time"]["preempted_s"] or 0
    assert (1 - rel) * timed - preempted <= seconds <= (1 + rel) * timed, \
        f"{seconds:.3f} s against {timed:.3f} s, with {preempted:.3f} s preempted"
