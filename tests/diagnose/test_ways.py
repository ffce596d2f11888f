"""Every way of waiting, crossed with every kind of cause."""
import functools

import pytest
from pytest import approx

from diagnose.runs import assert_part_of_waiting, run, summary
from harness import assert_rate, undisturbed

# way: the kinds that describe it, and the calls in which it may wait
WAYS = {
    "allreduce": ("late_arrival", "MPI_Allreduce"),
    "bcast": ("late_arrival", "MPI_Bcast"),
    "reduce": ("late_arrival", "MPI_Reduce"),
    "iallreduce": ("late_arrival", "MPI_Wait"),
    "persistent_barrier": ("late_arrival", "MPI_Wait"),
    "neighbors": ("late_arrival", "MPI_Neighbor_allgather"),
    "fence": ("late_arrival", "MPI_Win_fence"),
    "write_all": ("late_arrival", "MPI_File_write_ordered"),
    "make_communicator": ("late_arrival", "MPI_Comm_split"),
    "make_window": ("late_arrival", "MPI_Win_allocate"),
    "waitall": ("late_sender", "MPI_Waitall"),
    "persistent": ("late_sender", "MPI_Waitall"),
    "crossed_tags": ("late_sender", "MPI_Wait"),
    "threads": ("late_sender", "MPI_Sendrecv"),
    "testall": ("late_sender", "MPI_Testall"),
    "test_and_sleep": ("late_sender", "MPI_Testall"),
    "get_status": ("late_sender", "MPI_Request_get_status"),
    "iprobe": ("late_sender", "MPI_Iprobe"),
    "late_receiver": ("late_receiver", "MPI_Wait"),
    "post_and_start": ("late_receiver late_sender", "MPI_Win_start MPI_Win_complete MPI_Win_wait"),
    "busy_target": ("late_receiver", "MPI_Win_lock MPI_Win_unlock"),
    "lock": ("lock_contention", "MPI_Win_lock MPI_Win_unlock"),
}
CAUSES = {"computing": "longer in computing", "reading": "in the kernel",
          "faulting": "in the kernel", "sleeping": "asleep or blocked"}


def run_way(job, way, *arguments):
    """Also returns the program's own figures: the waiting, and the time of its steps."""
    program = job.build("ways.c", "-fno-optimize-sibling-calls")
    output, report = run(job, program, way, *arguments,
                         env={"OMPI_MCA_osc": "pt2pt" if way == "busy_target" else "sm"})
    return (*map(float, output.split()), report)


@pytest.mark.parametrize("way", WAYS)
def test_ranks_function_cost_and_saving(job, way):
    kinds, calls = WAYS[way]

    @functools.cache
    def twin():
        with undisturbed():
            _, took, report = run_way(job, way, "computing", "mended")
        # Some ways make a window or a communicator in each step, mended or not.
        assert {finding["kind"] for finding in report["findings"]} <= {"repeated_setup"}
        return took

    def planted(cause):
        mended = twin()
        waited, took, report = run_way(job, way, cause)
        first = report["findings"][0]
        assert first["kind"] in kinds.split() and summary([first])[0][1:] == ([0, 1], cause), first
        assert first["site"]["function"] in calls.split() and first["site"]["caller"] == way
        assert way == "lock" or CAUSES[cause] in first["text"]
        assert_part_of_waiting(first["cost_s"], waited, report, rel=0.1)
        assert_part_of_waiting(first["saving_s"], took - mended, report, rel=0.2)
        assert report["time"]["wait_s"] == approx(waited, rel=0.1)
        # Making a window takes time even when nobody is late.
        in_mpi = waited + report["time"]["transfer_s"]
        assert report["efficiency"]["parallel"] == approx(1 - in_mpi / took / 2, abs=0.05)

    assert_rate([twin, *(functools.partial(planted, cause) for cause in CAUSES)], most_failures=1)


def test_the_next_command_shows_the_function(job):
    first = next(finding for finding in run_way(job, "allreduce", "computing")[2]["findings"]
                 if finding["function"])
    shown = job.run("sh", "-c", f"PATH={job.installation.instr.parent} {first['next']}").stdout
    assert "computing" in shown and "main" in shown


def test_a_loop_of_tests_is_time_in_mpi(job):
    report = run_way(job, "testall", "computing")[2]
    time, site = report["time"], report["mpi_sites"][0]
    assert site["function"] == "MPI_Testall" and site["calls"] > 1000
    assert 0 < site["polling_s"] < site["wait_s"] <= site["time_s"]
    assert time["mpi_s"] == approx(sum(site["time_s"] for site in report["mpi_sites"]))
    assert time["mpi_s"] == approx(time["wait_s"] + time["transfer_s"] + time["unsplit_s"])
