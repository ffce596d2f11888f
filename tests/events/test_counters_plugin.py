"""The counters plugin in MPI runs, with breakpoints and page faults for exact counts."""
import os
import re
import shutil

import pytest

from events.support import (NOT_MEASURED, PARANOID, WRITES, copy_data, json_of, model_machine,
                            needs_cpus_0_and_1, needs_perf, refusing_perf)
from harness import statistical

pytestmark = needs_perf


def run(job, scenario, events=None, ranks=1, under=(), env=None, **how):
    program = job.build("counted.c", *job.installation.libinstr_flags)
    settings = {**({"INSTR_EVENTS": events} if events else {}), **(env or {})}
    return job.mpirun(*under, program, scenario, ranks=ranks, env=settings, **how)


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if "warning" in line]


def rows_of(job, event, rank=0):
    return [row for row in job.rows("counters/totals", rank) if row["event"] == event]


def counters_of(job):
    return [rank["counters"] for rank in job.report()["ranks"]]


def with_fake_pmu(job, *flags):
    fake = job.build("fake_pmu.c", "-shared", "-fPIC", *flags, compiler="cc")
    return f"{job.installation.preload}:{fake}"


def by_name(rows):
    return {row["name"]: row for row in rows}


@pytest.fixture(scope="module")
def everything(shared_job):
    done = run(shared_job, "everything", f"{WRITES}, Page-Faults,cs,task-clock", ranks=2)
    assert warnings_of(done) == []
    return shared_job


def test_each_thread_has_its_exact_total_without_the_pause(everything):
    for rank in (0, 1):
        totals = {row["thread"]: row["value"] for row in rows_of(everything, WRITES, rank)}
        assert totals[0] == 75
        # Another thread reads the count of the one that outlives the run.
        assert sorted(filter(None, totals.values())) == [40, 75, 300]
    assert [counters[WRITES] for counters in counters_of(everything)] == [415, 415]


def test_regions_have_their_counts(everything):
    counts = {(row["path"], row["event"]): row["value"]
              for row in everything.rows("counters/regions")}
    assert (counts["outer", WRITES], counts["outer/inner", WRITES]) == (70, 50)
    assert 4000 <= counts["outer/inner", "Page-Faults"] < 4100
    assert counts["sleeps", WRITES] == 0


def test_an_ordinary_user_gets_true_context_switches(everything):
    switches = [row["value"] for row in everything.rows("counters/regions")
                if (row["path"], row["event"]) == ("sleeps", "cs")]
    assert 190 <= switches[0] < 2000


def test_each_flush_adds_to_the_timeline(everything):
    values = [row["value"] for row in everything.rows("core/timeline")
              if (row["plugin"], row["key"]) == ("counters", WRITES)]
    assert values == sorted(values) and 410 in values and values[-1] == 415


def test_default_events_need_no_warning_and_are_never_0(job):
    assert warnings_of(run(job, "plain", env={"INSTR_COUNTERS_REGIONS": "off"})) == []
    counters = counters_of(job)[0]
    for event in job.rows("counters/events"):
        assert bool(event["available"]) != bool(event["reason"])
        assert (counters[event["event"]] is not None) == bool(event["available"])
    assert counters["task-clock"] >= 90e6 and 0 not in (counters["cycles"], counters["page-faults"])
    metrics = {row["name"]: row["formula"] for row in job.rows("counters/metrics")}
    assert metrics["ipc"] == "{instructions} / {cycles}"
    with pytest.raises(KeyError):
        job.rows("counters/regions")


@pytest.mark.parametrize("error", ["EACCES", "EPERM", "ENOSYS", "ENOENT"])
def test_refused_perf_gives_one_warning_and_still_a_profile(job, error):
    warnings = warnings_of(run(job, "plain", ranks=2, under=refusing_perf(job, error)))
    assert len(warnings) == 1 and "perf_event" in warnings[0]
    report = job.report()
    for rank in report["ranks"]:
        assert {name for name, count in rank["counters"].items() if count is not None} == {
            "task-clock", "page-faults", "context-switches"}
        assert rank["counters"]["task-clock"] >= 90e6 and rank["samples"] > 0
    assert [row["calls"] for row in report["mpi"] if row["function"] == "MPI_Barrier"] == [2]
    assert not re.search(r"\b(ipc|cycles) +0", job.instr("report").stdout, re.I)


@pytest.mark.skipif(PARANOID < 2, reason="this machine lets any user count in kernel mode")
def test_one_refused_event_leaves_the_rest(job):
    warnings = warnings_of(run(job, "plain", f"page-faults:k,{WRITES},PAPI_CA_SNP", ranks=2))
    assert len(warnings) == 1 and "sysctl kernel.perf_event_paranoid=1" in warnings[0]
    assert counters_of(job) == [{"page-faults:k": None, WRITES: 100, "PAPI_CA_SNP": None}] * 2


def test_a_typo_gets_the_nearest_name_and_the_defaults(job):
    warnings = warnings_of(run(job, "plain", "task-clok", ranks=2))
    assert len(warnings) == 1 and "did you mean 'task-clock'" in warnings[0]
    assert counters_of(job)[1]["page-faults"] > 0


def test_a_users_group_is_recorded_and_reported(job):
    run(job, "plain", "faults", env={"INSTR_METRICS": copy_data(job, "own.metrics")})
    assert set(counters_of(job)[0]) == {"page-faults", "minor-faults"}
    assert "minor-share" in job.instr("report").stdout


@needs_cpus_0_and_1
def test_an_event_that_never_runs_is_not_measured(job):
    run(job, "plain", "instructions", under=["taskset", "-c", "1"], preload=with_fake_pmu(job),
        options=["--bind-to", "none"])
    assert rows_of(job, "instructions")[0]["value"] == NOT_MEASURED
    assert counters_of(job) == [{"instructions": None}]


@needs_cpus_0_and_1
def test_multiplexed_counts_are_marked_and_never_fall(job):
    run(job, "hop", "instructions", preload=with_fake_pmu(job))
    main = rows_of(job, "instructions")[0]
    assert main["estimated"] == 1 and main["value"] > 3000
    values = [row["value"] for row in job.rows("core/timeline") if row["key"] == "instructions"]
    assert len(values) >= 10 and values == sorted(values) and values[0] >= 0
    report = job.report()
    [counter], [note] = report["counters"], [n for n in report["quality"] if "event" in n["kind"]]
    assert counter["estimated"] and not counter["partial"] and 0.05 < counter["coverage"] < 1
    assert note["kind"] == "estimated_event" and re.search(r"for [\d.]+% of", note["text"])


@needs_cpus_0_and_1
def test_the_start_is_not_scaled_up_to_a_run_that_lost_its_counters(job):
    run(job, "starve", f"instructions,{WRITES}", under=["taskset", "-c", "0"],
        preload=with_fake_pmu(job), options=["--bind-to", "none"])
    hardware, software = job.report()["counters"]
    assert 100 <= hardware["value"] < 125 and hardware["partial"] and not hardware["estimated"]
    assert 0.1 < hardware["coverage"] < 0.4 and hardware["left_out"] > 0.6
    assert (software["value"], software["coverage"], software["partial"]) == (1100, 1, False)


@needs_cpus_0_and_1
def test_instr_yields_to_the_programs_own_counters(job):
    (job.folder / "own").write_text("[own]\nrate = {cycles} / time\nall = {cycles} / {task-clock}")
    done = run(job, "own-late", f"own,cache-misses,{WRITES}", under=["taskset", "-c", "0"],
               preload=with_fake_pmu(job), options=["--bind-to", "none"],
               env={"INSTR_METRICS": "own", **model_machine(job, 0x410fd4f0)})
    assert "counters of its own" in done.stderr
    report = job.report()
    counters = by_name(report["counters"])
    assert [(counters[name]["value"], counters[name]["partial"], counters[name]["estimated"])
            for name in ("cycles", WRITES)] == [(100, True, False), (2100, False, False)]
    assert [metric["value"] for metric in report["metrics"]] == [None, None]
    assert report["regions"][0]["counters"]["cycles"] is None
    text = " ".join(job.instr("report").stdout.split())
    assert "100 (partial)" in text and "is an estimate" not in text
    assert "cache-misses counts level 1 data cache misses" in text
    diff = by_name(json_of(job, "diff", "instr-results", "instr-results")["counters"])
    assert (diff["cycles"]["old"], diff[WRITES]["old"]) == (None, 2100)


def test_a_sum_that_lacks_threads_is_partial_and_no_estimate(job):
    run(job, "everything", "cycles", preload=with_fake_pmu(job, "-DAS_CLOCK", "-DFIRST_THREAD"))
    report = job.report()
    [counter] = report["counters"]
    assert counter["partial"] and not counter["estimated"] and 0 < counter["left_out"] < 1
    assert [note["kind"] for note in report["quality"] if "event" in note["kind"]] == [
        "partial_event"]


def test_sampling_on_a_hardware_event_is_not_the_programs_own_counting(job):
    done = run(job, "plain", "instructions", preload=with_fake_pmu(job, "-DAS_CLOCK"),
               env={"INSTR_SAMPLE": "cycles@4000000"})
    [counter] = job.report()["counters"]
    assert warnings_of(done) == [] and counter["value"] > 90e6 and counter["coverage"] == 1


@needs_cpus_0_and_1
def test_a_count_of_under_5_percent_is_not_measured(job):
    run(job, "own-at-once", "cycles", under=["taskset", "-c", "0"], preload=with_fake_pmu(job),
        options=["--bind-to", "none"])
    [counter] = job.report()["counters"]
    assert counter["value"] is None and 0 < counter["coverage"] < 0.05
    assert "needs 5%" in counter["reason"] and counters_of(job) == [{"cycles": None}]


@needs_cpus_0_and_1
def test_a_hybrid_cpu_adds_both_kinds_without_scaling(job):
    run(job, "hop", "instructions", preload=with_fake_pmu(job),
        env={"SYSFS_PATH": copy_data(job, "hybrid-sys")})
    main = rows_of(job, "instructions")[0]
    assert (main["value"], main["estimated"]) == (9000, 0)


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_node_wide_counter_counts_once(job, ranks):
    plugin = job.build("node_counter.c", "-shared", "-fPIC", compiler="cc", name="wide.so")
    run(job, "plain", "wide::of_node,wide::of_rank", ranks, env={"INSTR_PLUGINS": plugin})
    assert counters_of(job) == [{"wide::of_node": None if rank else 100, "wide::of_rank": 100}
                                for rank in range(ranks)]


@pytest.mark.skipif(os.geteuid() != 0 and PARANOID > 0, reason="node-wide events need root")
def test_an_uncore_event_counts_once(job):
    pmu = job.folder / "sys/bus/event_source/devices/wall"  # the kernel's clock of CPU 0
    pmu.mkdir(parents=True)
    (pmu / "type").write_text("1\n")
    (pmu / "cpumask").write_text("0\n")
    run(job, "plain", "wall/config=0/", 2, env={"SYSFS_PATH": job.folder / "sys"}, privileged=True)
    first, second = job.report()["ranks"]
    assert first["counters"]["wall/config=0/"] >= 90e6
    assert second["counters"] == {"wall/config=0/": None}


def test_short_threads_keep_their_counts_and_no_descriptor(job):
    done = run(job, "short", f"{WRITES},task-clock", under=["prlimit", "--nofile=256"])
    assert abs(int(done.stdout.split()[0])) <= 2 and warnings_of(done) == []
    assert counters_of(job)[0][WRITES] == 1000


def test_many_threads_are_all_counted_and_leave_the_job_its_descriptors(job):
    """Their events need more descriptors than one table may hold."""
    done = run(job, "crowd", f"{WRITES},cpu-clock,page-faults:u,task-clock",
               env={"INSTR_SAMPLE": "cpu-time@1M"}, under=["prlimit", "--nofile=128"])
    assert done.stdout == "opened 20 files\n" and warnings_of(done) == []
    assert counters_of(job)[0][WRITES] == 100
    assert all(row["value"] >= 0 and not row["estimated"] for row in job.rows("counters/totals"))


@statistical
def test_default_hardware_events_of_countless_short_threads_are_estimated(job):
    run(job, "tasks", preload=with_fake_pmu(job, "-DAS_CLOCK"))
    cycles, clock = (max(rows_of(job, name), key=lambda row: row["value"])
                     for name in ("cycles", "task-clock"))
    assert (cycles["estimated"], clock["estimated"]) == (1, 0)
    assert cycles["value"] == pytest.approx(clock["value"], rel=0.2)


def test_the_defaults_open_no_software_event(job):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    done = run(job, "everything", under=["strace", "-f", "-e", "trace=perf_event_open"],
               env={"INSTR_SAMPLE": "off"})
    assert "PERF_TYPE_HARDWARE" in done.stderr and "PERF_TYPE_SOFTWARE" not in done.stderr


def test_counts_lost_to_a_closed_descriptor_are_not_passed_off_as_whole(job):
    done = run(job, "close", WRITES, env={"INSTR_SAMPLE": "off"},
               under=["prlimit", "--nofile=1024"])
    assert "closed a counter's descriptor" in done.stderr
    assert counters_of(job) == [{WRITES: None}]
