"""Time outside the measurement, outside its threads, or that is not the program's."""
import os
import signal
import time

import pytest
from pytest import approx

from harness import statistical
from wall.timed import assert_states_add_up, functions_of


def program(job):
    return job.build("wall/elsewhere.c", "-Wl,--as-needed", *job.installation.libinstr_flags)


def play(job, scenario, ranks=1, **how):
    job.mpirun(program(job), scenario, ranks=ranks, **how)
    return job.report()


def kinds_of(report):
    return [finding["kind"] for finding in report["findings"]]


def test_the_time_around_the_measurement(job):
    report = play(job, "window", ranks=2, timed=True)
    assert 0.4 <= report["time"]["before_init_s"] < 1.5
    assert 0.3 <= report["time"]["finalize_s"] < 1.5
    assert functions_of(report)["write_out"]["total_s"] == approx(0.6, rel=0.15)
    assert [(row["function"], row["calls"]) for row in report["mpi"]] == [("MPI_Barrier", 2)]
    assert report["time"]["bypassed_mpi_s"] == 0 and len(job.rank_files()) == 2
    assert "before MPI_Init" in job.instr("report").stdout


def test_a_long_wait_in_finalize_is_stated_and_leaves_only_rank_files(job):
    assert play(job, "late", ranks=2)["time"]["finalize_s"] == approx(1, abs=0.3)
    assert sorted(job.rank_files()[0].parent.iterdir()) == job.rank_files()


def test_a_finalize_that_goes_past_instr_leaves_the_process_free(job):
    report = play(job, "past-finalize")
    assert report["run"]["complete"] and report["time"]["finalize_s"] is None


def test_children_of_the_script_that_started_it_do_not_count(job):
    job.mpirun("sh", "-c", 'timeout 0.3 yes >/dev/null; exec "$0" c11', program(job), ranks=1)
    assert job.report()["time"]["children_cpu_s"] < 0.03


def test_each_kind_of_lock_is_told_from_an_idle_wait(job):
    play(job, "waiters")
    longest = {row["thread"]: row["wait"]
               for row in sorted(job.rows("sampler/blocked"), key=lambda row: row["time"])
               if row["wait"]}
    assert [longest[thread] for thread in sorted(longest)[-4:]] == ["lock"] * 3 + ["event"]


def test_children_count_whether_or_not_they_were_waited_for(job):
    assert play(job, "children")["time"]["children_cpu_s"] == approx(0.4, abs=0.04)
    assert "child processes used" in job.instr("report").stdout


def test_a_c11_thread_is_measured(job):
    report = play(job, "c11", timed=True)
    assert functions_of(report)["run_c11_thread"]["total_s"] == approx(0.3, rel=0.15)
    assert report["time"]["unmeasured_cpu_s"] < 0.01


def test_a_thread_that_is_missed_is_not_passed_over(job):
    report = play(job, "timer-thread")
    assert report["time"]["unmeasured_cpu_s"] == approx(0.3, abs=0.02)
    assert "unmeasured" in kinds_of(report)


def test_mpi_calls_that_go_past_instr(job):
    report = play(job, "bypass", ranks=2, timed=True)
    assert "unmeasured" in kinds_of(report) and report["efficiency"]["parallel"] is None
    cpu = report["time"]["user_s"] + report["time"]["kernel_s"]
    assert report["time"]["bypassed_mpi_s"] > 0.8 * cpu
    assert all(rank["bypassed_mpi_s"] > 0 for rank in report["ranks"])


def test_so_does_any_call_that_can_wait(job):
    assert play(job, "bypass-wait", ranks=2, timed=True)["time"]["bypassed_mpi_s"] > 0.25


@pytest.mark.parametrize("scenario", ["clock", "question"])
def test_a_local_call_does_not_go_past_it(job, scenario):
    report = play(job, scenario)
    assert report["time"]["bypassed_mpi_s"] == 0 and "unmeasured" not in kinds_of(report)


@pytest.mark.parametrize("scenario, part", [("regions", "regions"), ("bytes", "file calls")])
def test_instrs_own_time_is_never_the_programs(job, scenario, part):
    report = play(job, scenario, timed=True, env={"INSTR_PLUGINS": "io"})
    own, split = functions_of(report)["[instr]"], report["time"]
    sampled = own["self_s"] + own["blocked_s"]
    assert sampled > 0.15 * split["user_s"]
    assert report["overhead"]["time_s"] >= sampled == approx(split["instr_s"])
    assert split["compute_s"] + split["mpi_s"] + sampled == approx(split["total_s"], abs=0.01)
    estimate, = (row["time_s"] for row in report["overhead"]["parts"] if row["part"] == part)
    assert estimate > sampled / 4


def test_another_process_on_the_cpu_is_no_cost_of_instrs(job):
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    job.start(*on_one_cpu, "sh", "-c", "while :; do :; done")
    job.mpirun(*on_one_cpu, program(job), "regions", ranks=1)
    report = job.report()
    own, split = functions_of(report)["[instr]"], report["time"]
    assert own["self_wall_s"] > 1.2 * split["instr_s"] > 0
    assert split["instr_s"] == approx(own["self_s"] + own["blocked_s"])


@statistical
@pytest.mark.parametrize("stopped", [[0, 1], [1]])
def test_a_suspension_is_its_own_state(job, stopped):
    process = job.start(*job.mpi_command(program(job), "steps"))
    pids = dict(map(int, process.stdout.readline().split()) for _ in range(2))
    for number, pause in (signal.SIGSTOP, 0.3), (signal.SIGCONT, 1):
        time.sleep(pause)
        for rank in stopped:
            os.kill(pids[rank], number)
    job.finish(process)
    report = job.report()
    assert_states_add_up(report)
    for rank in report["ranks"]:
        assert rank["suspended_s"] == approx(rank["rank"] in stopped, abs=0.06)
        assert rank["compute_s"] == approx(0.5, abs=0.2)
        assert rank["mpi_s"] == approx(0.5 if rank["rank"] in stopped else 1.5, abs=0.25)
    first = report["findings"][0]
    assert (first["kind"], first["ranks"], first["function"]) == ("suspended", stopped, None)
    assert all((finding["cost_s"] or 0) < 1.3 for finding in report["findings"][1:])
    assert report["time"]["blocked_s"] < 0.2


def test_an_open_call_is_mpi_time_everywhere(job):
    report = play(job, "deadlock", ranks=2, status=None, env={"INSTR_FLUSH": "100ms"})
    whole = report["time"]["total_s"]
    assert report["time"]["open_calls_s"] > 0.9 * whole
    assert report["threads"][0]["mpi_s"] > 0.9 * whole
    assert report["regions"][0]["mpi_s"] > 0.9 * whole
    for section in "mpi", "mpi_sites":
        row, = report[section]
        assert (row["function"], row["calls"]) == ("MPI_Recv", 0)
        assert row["time_s"] == row["open_s"] > 0.9 * whole
    steps = [row for row in job.report("--table", "core/timeline") if row["column"] == "in_mpi"]
    assert steps[-1]["value"] / 1e9 > 0.9 * steps[-1]["time_s"]
