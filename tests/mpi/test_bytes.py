"""Exact calls, bytes, peers and source lines, for every family of functions."""
import random
from collections import Counter

import pytest

from harness.mpi_tables import assert_as_expected, by_function, summed, traffic


def run_and_compare(job, source, ranks=2, **how):
    program = job.build(f"mpi/{source}", "-O0")
    job.mpirun(program, ranks=ranks, **how)
    assert_as_expected(job, program, ranks)


class TestMessages:
    @pytest.fixture(scope="class")
    def run(self, shared_job):
        shared_job.mpirun(shared_job.build("mpi/messages.c", "-O0"))
        return shared_job

    def test_each_call_counts_what_it_moved(self, run):
        assert_as_expected(run, run.build("mpi/messages.c", "-O0"), 2)

    def test_all_that_was_sent_arrived_but_the_truncated_message(self, run):
        for rank in 0, 1:
            messages, size = traffic(run, rank)[1 - rank][:2]
            assert traffic(run, 1 - rank)[rank][2:] == (messages - 1, size - 8)

    def test_sizes_fall_in_bins_of_powers_of_two(self, run):
        rows = [row for row in run.rows("mpi/sizes") if row["function"] == "MPI_Isend"]
        busiest = Counter(row["site"] for row in rows).most_common(1)[0][0]
        assert {row["size"]: row["messages"] for row in rows if row["site"] == busiest} \
            == {0: 625, 1: 625, 2: 1250, 4: 2500}

    def test_times_are_consistent(self, run):
        for row in run.rows("mpi/sites"):
            slack = row["calls"]  # each figure is rounded to a nanosecond
            assert 0 <= row["min_time"] <= row["max_time"] <= row["time"] + 1
            assert row["min_time"] * row["calls"] - slack <= row["time"]
            assert row["time"] <= row["max_time"] * row["calls"] + slack

    def test_communicators_account_for_every_byte(self, run):
        columns = ["bytes_sent", "bytes_received"]
        assert summed(run.rows("mpi/communicator_calls"), bool, columns) \
            == summed(run.rows("mpi/sites"), bool, columns)


def test_collectives(job):
    run_and_compare(job, "collectives.c", ranks=4)


def test_windows_and_files(job):
    run_and_compare(job, "windows_and_files.c", env={"OMPI_MCA_osc": "sm"})
    assert traffic(job) == {1: (0, 0, 0, 0)}
    row, = job.rows("mpi/traffic", 0)
    assert (row["puts"], row["bytes_put"], row["gets"], row["bytes_got"]) == (5, 40, 6, 48)
    assert {(row["from"], row["to"]): row["bytes"] for row in job.report()["traffic"]} == \
        {(0, 1): 88, (1, 0): 88}
    made = {row["function"] for row in job.rows("mpi/communicators")}
    assert {"MPI_Win_allocate", "MPI_File_open"} <= made


def test_threads_count_exactly_and_finish_each_others_requests(job):
    run_and_compare(job, "threads.c", options=["--bind-to", "none"])
    waits = [row for row in job.rows("mpi/sites") if row["function"] == "MPI_Wait"]
    assert [row["calls"] for row in waits] == [10000] * 3


def test_a_type_freed_during_another_threads_call(job):
    run_and_compare(job, "freed_type.c", ranks=1, options=["--bind-to", "none"],
                    env={"MALLOC_PERTURB_": "165"})


def test_many_kinds_of_message_count_exactly_beside_flushes(job):
    run_and_compare(job, "variety.c", ranks=1, options=["--bind-to", "none"],
                    env={"INSTR_FLUSH": "10ms"})
    assert [row["messages"] for row in job.rows("mpi/sizes")] == [40 * 60] * (3 * 12)
    moved = [row["bytes_received"] for row in job.rows("mpi/communicator_calls")]
    assert [size for size in moved if size] == [2 * 40 * 4095] * 60


def test_a_pause_counts_nothing_and_keeps_the_books(job):
    run_and_compare(job, "paused.c")
    assert set(by_function(job)) == {"MPI_Start", "MPI_Recv", "MPI_Wait", "MPI_Barrier"}
    collectives = {row["name"]: row["collectives"] for row in job.rows("mpi/communicators")}
    assert collectives["reversed"] == 6


def test_pcontrol_2_flushes(job):
    program = job.build("mpi/paused.c", "-O0")
    job.mpirun(program, "die after the flush", status=None)
    job.instr("seal", "--force")
    assert_as_expected(job, program, 2)


def random_script(generator, ranks):
    """Lines for tests/apps/mpi/scripted.c."""
    for _ in range(12):
        for _ in range(generator.randrange(1, 60)):
            yield (generator.randrange(ranks), generator.randrange(ranks), generator.randrange(3),
                   int(2 ** generator.uniform(0, 17)) - 1, generator.randrange(4),
                   generator.randrange(3))
        yield -1, generator.randrange(4), 0, 0, 0, 0


@pytest.mark.parametrize("seed, ranks", [(1, 2), (2, 3), (3, 3), (4, 4)])
def test_random_programs_receive_what_they_send(job, seed, ranks):
    script = list(random_script(random.Random(seed), ranks))
    (job.folder / "script.txt").write_text("".join(" ".join(map(str, line)) + "\n"
                                                   for line in script))
    job.mpirun(job.build("mpi/scripted.c"), ranks=ranks)
    planned = summed([{"pair": line[:2], "messages": 1, "bytes": line[3]}
                      for line in script if line[0] >= 0],
                     lambda message: message["pair"], ["messages", "bytes"])
    counted = [traffic(job, rank) for rank in range(ranks)]
    assert {(source, to): counted[source][to][:2] for source, to in planned} == planned
    assert {(source, to): counted[to][source][2:] for source, to in planned} == planned
    assert sum(row[0] for rank in counted for row in rank.values()) \
        == sum(messages for messages, _ in planned.values())
