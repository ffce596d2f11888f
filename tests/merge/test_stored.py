"""Files that an earlier release wrote still open. `make samples` adds a format; change none.

run/ and profile.h5 are of apps/merge/named.c on two ranks, killed/ of apps/merge/leave_journal.c.
"""
import os
import shutil

import h5py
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
    # Another host's journal counts as running while it is fresh, whatever this clock says.
    os.utime(stored / "killed/rank-00000.journal", (0, 0))
    report = job.report(stored / "killed")
    assert report["ranks"][0]["state"] == "killed"
    assert [(row["name"], row["calls"]) for row in report["regions"]] == [("étape", 7)]


@pytest.mark.parametrize("sample", ["profile.h5", "run", "killed"])
def test_nothing_is_left_out(job, stored, sample):
    """A reader that stumbles over a table goes on without it, and says so only here."""
    kinds = {note["kind"] for note in job.report(stored / sample)["quality"]}
    assert not kinds & {"unreadable_file", "torn_journal"}


def test_every_table_of_the_rank_files_reaches_a_new_profile(job, stored):
    job.instr("merge", stored / "run", "-o", "new.h5")
    with h5py.File(job.folder / "new.h5") as profile:
        for rank, path in enumerate(sorted((stored / "run").iterdir())):
            with h5py.File(path) as file:
                for name in "core/threads", "counters/totals", "mpi/sites", "sampler/samples":
                    assert (profile[name]["rank"] == rank).sum() == len(file[name]) > 0, name
