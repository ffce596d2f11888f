"""Files that an earlier release wrote still open. Add a folder for each new format; change none.

run/ and profile.h5 are of apps/merge/named.c on two ranks, killed/ of apps/merge/leave_journal.c.
"""
import shutil

import pytest

from harness import SOURCE


@pytest.fixture(params=sorted((SOURCE / "tests/merge/stored").iterdir()))
def stored(job, request):
    return shutil.copytree(request.param, job.folder / "stored")


def barriers(report):
    return [row["calls"] for row in report["mpi"] if row["function"] == "MPI_Barrier"]


def test_profile(job, stored):
    report = job.report(stored / "profile.h5")
    assert barriers(report) == [6] and report["run"]["complete"]
    assert "innermost" in [function["name"] for function in report["functions"]]


def test_rank_files(job, stored):
    assert barriers(job.report(stored / "run")) == [6]


def test_journal(job, stored):
    report = job.report(stored / "killed")
    assert report["ranks"][0]["state"] == "killed"
    assert [(row["name"], row["calls"]) for row in report["regions"]] == [("étape", 7)]
