"""Files that an earlier release wrote still open. `make samples` adds a format; change none.

tests/release/make-samples says how each came about.
"""
import os
import re
import shutil

import h5py
import pytest

from harness import SOURCE

FORMATS = sorted((SOURCE / "tests/merge/stored").iterdir(), key=lambda path: int(path.name[7:]))
RETIRED = "waits/(calls|collectives|messages|samples|short_steps|transfer)"


@pytest.fixture(params=FORMATS, ids=lambda path: path.name)
def stored(job, request):
    copy = shutil.copytree(request.param, job.folder / "stored")
    # Another host's journal counts as running while it is fresh, whatever this clock says.
    for journal in copy.glob("*/*.journal"):
        os.utime(journal, (0, 0))
    return copy


def notes(report):
    """A reader that stumbles over a table goes on without it, and says so only here."""
    return {note["kind"] for note in report["quality"]} & {"unreadable_file", "torn_journal"}


@pytest.mark.parametrize("sample", ["profile.h5", "run"])
def test_a_finished_run(job, stored, sample):
    report = job.report(stored / sample)
    assert report["run"]["complete"] and not notes(report)
    assert [(row["from"], row["to"], row["messages"], row["bytes"])
            for row in report["traffic"]] == [(0, 1, 50, 50000), (1, 0, 50, 50000)]
    assert {row["name"]: row["calls"] for row in report["regions"]}["solve"] == 2
    assert sum(row["crates"] for row in report["plugins"]["orchard"]["harvest"]) == 3072
    # Both ranks' main threads burn 250 ms, and their helpers 40.
    assert sum(row["self_s"] for row in report["functions"]) > .5
    if sample == "profile.h5":
        seconds = {row["name"]: row["total_s"] for row in report["functions"]}
        assert seconds["shared_work"] > seconds["helper_work"] > 0


@pytest.mark.parametrize("sample", ["stuck.h5", "stuck"])
def test_a_deadlock_that_was_killed(job, stored, sample):
    report = job.report(stored / sample)
    assert [row["state"] for row in report["ranks"]] == ["killed"] * 3 + ["missing"]
    assert [row["open_call"]["function"] for row in report["ranks"][:3]] == \
        ["MPI_Recv", "MPI_Recv", "MPI_Barrier"]
    assert [row["ranks"] for row in report["findings"] if row["kind"] == "deadlock"] == [[0, 1]]
    assert notes(report) == {"torn_journal"} and report["ranks"][3]["wall_s"] is None


def test_the_samples_before_each_call_are_kept_for_blame(job, stored):
    job.instr("merge", stored / "run", "-o", "again.h5")
    old, new = (sum(row["weight"] for row in job.rows(table, path=job.folder / "again.h5"))
                for table in ("waits/samples", "waits/segment_samples"))
    assert new == pytest.approx(old, rel=0.1) and old > 0


def test_waiting_is_still_known(job, stored):
    """The profile has what its release worked out. The rank files get today's account."""
    profile, run = (job.report(stored / sample) for sample in ("profile.h5", "run"))
    stored_waits = [row["wait"] / 1e9
                    for row in job.rows("waits/by_rank", path=stored / "profile.h5")]
    assert [rank["wait_s"] for rank in profile["ranks"]] == stored_waits
    old, new = ({site["function"]: site["wait_s"] for site in report["mpi_sites"]}
                for report in (profile, run))
    assert new["MPI_Barrier"] == pytest.approx(old["MPI_Barrier"], rel=0.01)
    assert new["MPI_Send"] >= old["MPI_Send"] > 0
    for rank, wait in enumerate(stored_waits):
        sites = job.report(stored / "profile.h5", "--rank", rank)["mpi_sites"]
        assert sum(site["wait_s"] or 0 for site in sites) == pytest.approx(wait, abs=1e-6)
    for report in profile, run:
        lost = (1 - report["efficiency"]["parallel"]) * 2 * report["run"]["wall_s"]
        assert report["time"]["lost_s"] >= 0.99 * lost and report["mpi_paths"]


def test_a_journal_without_mpi(job, stored):
    report = job.report(stored / "killed")
    assert report["ranks"][0]["state"] == "killed" and not notes(report)
    assert [(row["name"], row["calls"]) for row in report["regions"]] == [("étape", 7)]


def columns(path):
    """By table: its scope, version and keys, and each column's type, rule and unit."""
    found = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset):
            about, facts = item.attrs["table"], item.attrs["columns"]
            keys = [row["name"] for row in facts if row["merge"] == b"key" and not about["is_log"]]
            found[name] = {(about["scope"], about["is_log"], about["version"], *keys)} | {
                (row["name"], row["type"], row["merge"], row["unit"]) for row in facts
                if not row["name"].startswith(b"counter:")}  # those depend on the machine

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def test_every_table_of_the_rank_files_reaches_a_new_profile(job, stored):
    job.instr("merge", stored / "run", "-o", "new.h5")
    with h5py.File(job.folder / "new.h5") as profile:
        for rank, path in enumerate(sorted((stored / "run").iterdir())):
            with h5py.File(path) as file:
                for name in columns(path).keys() - {"core/modules", "core/stacks"}:
                    rows = (profile[name]["rank"] == rank).sum()
                    # Call paths that differ only inside MPI become one row.
                    assert rows == len(file[name]) or name == "sampler/profile" and rows, name


def test_the_tables_of_today_keep_every_column_of_their_format(job):
    """Released readers take a column by its name, and would misread one that has changed."""
    program = job.build("reported.c", *job.installation.libinstr_flags)
    job.mpirun(program, 0, 20, 1, env={"INSTR_PLUGINS": "io"})
    job.instr("merge")
    today = columns(job.folder / "profile.h5")
    for name, promised in columns(FORMATS[-1] / "profile.h5").items():
        assert re.search(f"orchard/|{RETIRED}", name) or promised <= today[name], name
