"""Rising memory, its limit and its keeper, against the program's own counts. The limits are
files that the tests write, as they may not make cgroups."""
import ctypes.util
from types import SimpleNamespace

import pytest
from pytest import approx

from harness import statistical
from harness.job import wait_until
from report.reporting import flowing, line_of, only, undocumented

MIB = 1 << 20
GIB = 1 << 30
SOURCE = "memory/growth.cpp"
OFTEN = ("--flush", "100ms")


def command(job, seconds, *modes, options=OFTEN):
    return job.mpi_command(job.installation.instr, "run", "--set", f"os_root={job.folder}",
                           *options, job.build(SOURCE), seconds, *modes, ranks=len(modes),
                           preload=False, options=["--bind-to", "none"])


def measure(job, seconds, *modes, options=OFTEN, **how):
    """The report, and each rank's own figures."""
    told = {}
    for line in job.run(*command(job, seconds, *modes, options=options), **how).stdout.splitlines():
        if line[:1].isdigit():
            rank, kept, churned, took = map(float, line.split())
            told[rank] = SimpleNamespace(kept=kept, churned=churned, rate=kept / took)
    return job.report(), told


def write(job, files):
    for name, text in files.items():
        (job.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (job.folder / "new").write_text(f"{text}\n")
        (job.folder / "new").rename(job.folder / name)


def node(available):
    return {"proc/meminfo": f"MemTotal: {64 << 20} kB\nMemFree: 1 kB\n"
                            f"MemAvailable: {available >> 10} kB"}


def cgroup(version, available, kills=3):
    """A job's limit of 8 GiB, above a task with none. A GiB of its use is cache."""
    used = 9 * GIB - available
    if version == 2:
        job = "sys/fs/cgroup/job"
        return {"proc/self/cgroup": "0::/job/task", f"{job}/task/memory.max": "max",
                f"{job}/memory.max": 8 * GIB, f"{job}/memory.current": used,
                f"{job}/memory.stat": f"inactive_file {GIB - MIB}\nactive_file {MIB}",
                f"{job}/memory.events": f"oom 9\noom_kill {kills}\noom_group_kill 0"}
    job = "sys/fs/cgroup/memory/job"
    return {"proc/self/cgroup": "5:cpu:/\n4:memory:/job/task\n0::/",
            f"{job}/task/memory.limit_in_bytes": 9223372036854771712,
            f"{job}/memory.limit_in_bytes": 8 * GIB, f"{job}/memory.usage_in_bytes": used,
            f"{job}/memory.stat": f"total_inactive_file {GIB - MIB}\ntotal_active_file {MIB}",
            f"{job}/task/memory.oom_control": f"oom_kill_disable 0\noom_kill {kills}"}


def kinds(report):
    return {finding["kind"] for finding in report["findings"]}


@statistical
def test_the_defaults_tell_growth_from_a_ramp_and_from_churn(job):
    write(job, {**node(32 * GIB), **cgroup(2, 4 * GIB)})
    report, told = measure(job, 5, "blocks", "ramp", "churn", "nodes", options=())
    finding = only(report["findings"], kind="memory_growth")
    assert (finding["ranks"], finding["function"], finding["cost_s"]) == ([0, 3], None, None)
    assert "instr run --plugins heap" in finding["text"] and "cgroup's 8.00 GiB" in finding["text"]
    assert [row["growing"] for row in report["memory"]] == [True, False, False, True]
    for rank in (0, 3):
        row = report["memory"][rank]
        assert row["growth"] == approx(told[rank].rate, rel=0.1)
        assert row["exhausted_in_s"] == approx(4 * GIB / (told[0].rate + told[3].rate), rel=0.1)
        assert (row["cgroup"], row["oom_kills"], row["out_of_memory"]) == ("/job", 0, None)
    text = flowing(job.instr(*finding["next"].split()[1:]).stdout)
    assert text.count("keeps rising") == 2 and "Not measured" in text


def test_a_healthy_twin_has_no_finding(job):
    report, told = measure(job, 2, "ramp", "churn")
    assert told[0].kept > 40 * MIB and [row["growing"] for row in report["memory"]] == [False] * 2
    assert not kinds(report) & {"memory_growth", "out_of_memory"}
    assert report["memory"][0]["limit_bytes"] is None


def test_a_short_run_is_not_judged_but_has_this_machines_limit(job):
    job.mpirun(job.build(SOURCE), 0.1, "blocks", ranks=1)
    [row] = job.report()["memory"]
    assert (row["growing"], row["growth"], row["exhausted_in_s"]) == (None, None, None)
    assert 0 < row["available_bytes"] <= row["limit_bytes"]


@statistical
@pytest.mark.parametrize("allocator, mode, keeper", [
    (None, "blocks", "record_history"), (None, "nodes", "record_nodes"),
    ("jemalloc", "nodes", "record_nodes"), ("tcmalloc_minimal", "nodes", "record_nodes")])
def test_the_heap_plugin_names_the_keeper_and_not_the_churner(job, allocator, mode, keeper):
    library = ctypes.util.find_library(allocator) if allocator else ""
    if library is None:
        pytest.skip(f"needs lib{allocator}")
    write(job, node(2 * GIB))
    report, told = measure(job, 1.5, mode, options=(*OFTEN, "--plugins", "heap"),
                           env={"LD_PRELOAD": library})
    finding = only(report["findings"], kind="memory_growth")
    assert keeper in finding["function"] and "node's 64.0 GiB" in finding["text"]
    assert mode != "blocks" or finding["line"] == line_of(SOURCE, "the keeping line")
    first = report["heap"][0]
    assert keeper in first["path"][-1]
    assert (first["allocated_bytes"], first["growth"]) == \
        approx((told[0].kept, told[0].rate), rel=0.1)
    assert first["live_bytes"] == (0 if mode == "blocks" else first["allocated_bytes"])
    churn = [row for row in report["heap"] if row["path"] and "scratch" in row["path"][-1]]
    assert sum(row["allocated_bytes"] for row in churn) == approx(told[0].churned, rel=0.01)
    assert {(row["live_bytes"], row["growth"]) for row in churn} == {(0, 0)}
    assert undocumented(report) == set()


def test_memory_that_no_allocation_explains_names_no_function(job):
    report, _ = measure(job, 1.5, "mapped", options=(*OFTEN, "--plugins", "heap"))
    finding = only(report["findings"], kind="memory_growth")
    assert finding["function"] is None and "mapped directly" in finding["text"]
    assert "limit on memory is not known" in finding["text"]


def test_the_heap_plugin_says_how_to_preload_it(job):
    done = job.mpirun(job.build(SOURCE), 0.1, "churn", ranks=1, env={"INSTR_PLUGINS": "heap"})
    assert "instr run --plugins heap" in done.stderr and job.report()["heap"] == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_kill_that_the_cgroup_counted_is_reported(job, version):
    write(job, {**node(32 * GIB), **cgroup(version, 4 * GIB)})
    running = job.start(*command(job, 1, "killed"))
    wait_until(lambda: list(job.folder.glob("instr-results/*/*.journal")))
    write(job, cgroup(version, 4 * GIB, kills=4))
    job.finish(running, status=None)
    report = job.report()
    finding = only(report["findings"], kind="out_of_memory")
    assert "killed 1 process " in finding["text"] and "likely" not in finding["text"]
    assert (report["memory"][0]["out_of_memory"], report["memory"][0]["available_bytes"]) == \
        ("yes", 4 * GIB)


@pytest.mark.parametrize("available, verdict", [(20 * MIB, "likely"), (4 * GIB, None)])
def test_a_kill_near_the_limit_is_only_likely_for_memory(job, available, verdict):
    write(job, {**node(32 * GIB), **cgroup(2, available)})
    report, _ = measure(job, 0.5, "killed", status=None)
    assert report["memory"][0]["out_of_memory"] == verdict
    assert ["likely killed" in finding["text"] for finding in report["findings"]
            if finding["kind"] == "out_of_memory"] == [True] * bool(verdict)
