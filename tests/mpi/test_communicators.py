"""Identities and members of communicators, and what a stuck job records."""
import shutil
import time
from collections import defaultdict

import pytest

from harness import SOURCE
from harness.mpi_tables import by_function, source_lines, traffic

NOT_MEASURED = -2 ** 63


def test_members_agree_on_identities_and_no_two_share_one(job):
    job.mpirun(job.build("mpi/communicators.c"), ranks=4)
    identities, holders = defaultdict(set), defaultdict(list)
    for rank in range(4):
        calls = {row["comm"]: row["calls"] for row in job.rows("mpi/communicator_calls", rank)}
        for row in job.rows("mpi/communicators", rank):
            if ":" in row["name"]:
                assert row["members"] == row["name"].split(":")[1]
                assert row["collectives"] >= 1 and calls[row["comm"]] >= 1
                identities[row["name"]].add(row["comm"])
                holders[row["name"]].append(row["size"])
    assert len(identities) == 16
    assert all(len(found) == 1 for found in identities.values()), identities
    assert len(set.union(*identities.values())) == len(identities)
    assert all(sizes == [len(sizes)] * len(sizes) for sizes in holders.values()), holders


def test_memory_stays_flat_while_communicators_and_requests_come_and_go(job):
    rounds = 200_000
    early, late = map(int, job.mpirun(job.build("mpi/churn.c"), rounds, ranks=1).stdout.split())
    assert late - early < 1024
    assert by_function(job)["MPI_Irecv"] == (rounds, 0, 4 * rounds)
    assert traffic(job) == {0: (rounds, 4 * rounds, rounds, 4 * rounds)}
    assert len(job.rows("mpi/communicators")) <= 2048


class TestStuckJob:
    @staticmethod
    def waits_are_recorded(job):
        shutil.rmtree(job.folder / "copy", ignore_errors=True)
        if len(list(job.folder.glob("instr-results/*/*.journal"))) < 3:
            return False
        job.run("cp", "-r", "instr-results", "copy", status=None)
        job.instr("seal", "--force", "copy", status=None)
        files = job.rank_files("copy")[:2]
        calls = [row for file in files for row in job.rows("mpi/open_calls", path=file)]
        return sum(row["function"] in ("MPI_Waitall", "MPI_Bcast") and row["duration"] > 3e8
                   for row in calls) == 2

    @pytest.fixture(scope="class")
    def run(self, shared_job):
        job = shared_job
        process = job.start(*job.mpi_command(job.build("mpi/stuck.c", "-O0"), ranks=3))
        deadline = time.monotonic() + 60
        while not self.waits_are_recorded(job):
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.5)
        (job.folder / "go").touch()
        job.finish(process, status=7)
        job.instr("seal", "--force")
        return job

    @staticmethod
    def comment_at(run, row):
        line = source_lines(run.build("mpi/stuck.c", "-O0"), [row["site"]])[row["site"]]
        text = (SOURCE / "tests/apps/mpi/stuck.c").read_text().splitlines()[line - 1]
        return text.split("/*")[1].strip(" */")

    @staticmethod
    def open_call(run, rank):
        return next(row for row in run.rows("mpi/open_calls", rank) if row["thread"] == 0)

    def test_a_wait_lists_the_requests_that_it_still_waits_on(self, run):
        call = self.open_call(run, 0)
        assert (call["function"], self.comment_at(run, call)) == ("MPI_Waitall", "rank 0 waits")
        requests = {self.comment_at(run, row): row for row in run.rows("mpi/open_requests", 0)
                    if row["function"]}
        if run.installation.is_mpich:
            assert requests.pop("arrives")["pending"] == NOT_MEASURED
        else:
            assert (call["peer"], call["tag"], call["requests"]) == (2, 43, 2)
        assert {comment: (row["function"], row["peer"], row["tag"], row["receives"])
                for comment, row in requests.items()} \
            == {"never received": ("MPI_Issend", 1, 41, 0), "never sent": ("MPI_Irecv", 2, 43, 1)}

    def test_collective_numbers_show_who_never_entered(self, run):
        call = self.open_call(run, 1)
        assert (call["function"], call["peer"], call["collective"]) == ("MPI_Bcast", 2, 2)
        assert [row["collectives"] for rank in range(3)
                for row in run.rows("mpi/communicators", rank)
                if (row["comm"], row["name"]) == (call["comm"], "reversed")] == [1, 2, 1]

    def test_the_rank_that_aborts_loses_nothing(self, run):
        call = self.open_call(run, 2)
        assert (call["function"], self.comment_at(run, call)) == ("MPI_Abort", "rank 2 aborts")
        assert set(by_function(run, 2)) == {"MPI_Comm_split", "MPI_Barrier"}
        assert run.report()["ranks"][2]["state"] == "aborted"
