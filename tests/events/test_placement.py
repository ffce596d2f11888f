"""Pinning in real runs, and the hardware information."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from events.support import CPUS, affinities, cores_of, cpus_in
from harness.job import MPI_ENVIRONMENT

ALL = set(CPUS)
needs_two_cores = pytest.mark.skipif(len(cores_of(CPUS)) < 2, reason="needs two cores")


@pytest.fixture(autouse=True)
def all_of_hwloc(monkeypatch):
    monkeypatch.delitem(MPI_ENVIRONMENT, "HWLOC_COMPONENTS")


def launch(job, pin="auto", ranks=2, bind_to="none", outside=(), inside=(), env=None, **how):
    """By rank, the CPUs of each thread, having checked that the rank file records the same."""
    command = job.mpi_command(*inside, job.build("affinity.c"), ranks=ranks,
                              options=["--bind-to", bind_to], **how)
    done = job.run(*outside, *command, env={"INSTR_PIN": pin, **(env or {})})
    threads = affinities(done.stdout)
    for rank in range(len(job.rank_files())):
        assert cpus_in(placement(job, rank)["cpus"]) == threads[rank][0]
    return threads


def placement(job, rank=0):
    return job.rows("core/placement", rank)[0]


@needs_two_cores
def test_auto_gives_unbound_ranks_their_own_shares(job):
    (first, early, bound), (second, *_) = launch(job)
    assert first | second == ALL and not cores_of(first) & cores_of(second)
    assert early == first and bound == {CPUS[-1]}
    row = placement(job, 1)
    assert (row["policy"], row["pinned"], row["bound_by"]) == ("auto", 1, "instr")
    assert cpus_in(row["launch_cpus"]) == ALL and row["core_count"] == len(cores_of(second))
    assert row["node_cpus"] == os.sysconf("SC_NPROCESSORS_ONLN")
    cores = {frozenset(cpus_in(word)) for word in row["layout"].split() if word[0].isdigit()}
    assert cores >= cores_of(CPUS) and len(cores) == row["node_cores"]
    assert [cpus_in(rank["cpus"]) for rank in job.report()["ranks"]] == [first, second]


@needs_two_cores
def test_auto_keeps_the_launchers_binding(job):
    assert launch(job, bind_to="core", preload=False) == launch(job, bind_to="core")
    assert (placement(job)["pinned"], placement(job)["bound_by"]) == (0, "launcher")


def test_auto_leaves_ranks_that_outnumber_the_cores(job):
    few = set(CPUS[:2])
    threads = launch(job, ranks=3, outside=["taskset", "-c", ",".join(map(str, few))])
    assert [own[0] for own in threads] == [few] * 3


@pytest.mark.parametrize("pin", ["", " OFF ", "none"])
def test_off_is_the_default_and_only_records(job, pin):
    assert [own[0] for own in launch(job, pin)] == [ALL, ALL]
    assert placement(job)["core_count"] == len(cores_of(ALL))
    assert (placement(job)["policy"], placement(job)["bound_by"]) == ("off", "none")


@needs_two_cores
def test_core_gives_each_rank_one(job):
    first, second = (cores_of(own[0]) for own in launch(job, "core"))
    assert len(first) == len(second) == 1 and first != second


@needs_two_cores
def test_package_widens_a_binding_to_a_core(job):
    own = launch(job, "package", bind_to="core")[0][0]
    package = Path(f"/sys/devices/system/cpu/cpu{min(own)}/topology/core_siblings_list")
    assert own == cpus_in(package.read_text()) & ALL


@pytest.mark.parametrize("pin", ["core", "package"])
def test_a_confined_job_stays_inside(job, pin):
    threads = launch(job, pin, outside=["taskset", "-c", CPUS[-1]],
                     inside=["sh", "-c", '"$0"; exit $?'])
    assert [own[0] for own in threads] == [{CPUS[-1]}] * 2


@needs_two_cores
@pytest.mark.parametrize("pin, warnings", [("core", 1), ("off", 0)])
def test_pinning_that_squeezes_a_team_is_warned_of_and_named(job, pin, warnings):
    done = job.mpirun(job.build("harmless/team.c", "-fopenmp"), 100, ranks=1,
                      options=["--bind-to", "none"], env={"INSTR_PIN": pin, "OMP_NUM_THREADS": 2})
    if len(cores_of(ALL)) != len(ALL):
        pytest.skip("a core here has room for two threads")
    assert done.stderr.count("INSTR_PIN=core leaves 2 busy threads 1 CPU") == warnings
    assert sum("INSTR_PIN=core" in row["text"] for row in job.report()["findings"]) == warnings


@needs_two_cores
@pytest.mark.parametrize("fast", [0, 1])
def test_a_fast_core_is_taken_before_a_slow_one(job, fast):
    if CPUS[:2] != [0, 1]:
        pytest.skip("needs CPUs 0 and 1")
    kinds = "".join(f'<cpukind cpuset="{1 << cpu:#x}" forced_efficiency="{int(cpu == fast)}"/>'
                    for cpu in (0, 1))

    def holder(kind, number, cpus, inner=""):
        sets = " ".join(f'{part}cpuset="{cpus:#x}" {part}nodeset="0x1"'
                        for part in ("", "complete_"))
        return f'<object type="{kind}" os_index="{number}" {sets}>{inner}</object>'
    cores = "".join(holder("Core", cpu, 1 << cpu, holder("PU", cpu, 1 << cpu)) for cpu in (0, 1))
    machine = holder("Machine", 0, 3, holder("NUMANode", 0, 3) + cores)
    (job.folder / "node.xml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
        f'<topology version="2.0">{machine}{kinds}</topology>\n')
    threads = launch(job, "core", ranks=1, outside=["taskset", "-c", "0,1"],
                     inside=["env", "HWLOC_XMLFILE=node.xml", "HWLOC_THISSYSTEM=1"])
    assert threads[0][0] == {fast}


def test_without_hwloc_the_run_still_records_its_cpus(job):
    source = job.folder / "main.c"
    source.write_text("#include <instr/instr.h>\nint main(void) { return instr_start(); }\n")
    program = job.build(source, *job.installation.libinstr_flags, compiler="cc")
    done = job.run(program, env={"HWLOC_SYNTHETIC": "pack:2 core:4 pu:2"})
    assert "HWLOC_SYNTHETIC" in done.stderr
    assert cpus_in(placement(job)["cpus"]) == ALL and placement(job)["node_cores"] == -2**63


# ---- <instr/machine.h> ----

def machine_info(job, *flags, env=None):
    program = job.build("machine_info.c", *flags, *job.installation.libinstr_flags, compiler="cc")
    return json.loads(job.run(program, env=env).stdout)


def test_machine_agrees_with_sysfs(job):
    machine = machine_info(job)
    online = cpus_in(Path("/sys/devices/system/cpu/online").read_text())
    assert {cpu[0] for cpu in machine["cpus"]} == online
    assert machine["cores"] == len(cores_of(online))
    for model in re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]:
        assert machine["model"].strip() == model.strip()
    for size in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size"):
        level = int(size.with_name("level").read_text())
        kind = ["Unified\n", "Data\n", "Instruction\n"].index(size.with_name("type").read_text())
        assert [level, kind, int(size.read_text()[:-2]) * 1024] in [
            cache[:3] for cache in machine["caches"]]


def test_os_numbers_are_not_logical_ones(job):
    machine = machine_info(job, env={
        "HWLOC_THISSYSTEM": 1,
        "HWLOC_SYNTHETIC": "pack:2(indexes=3,7) numa:1(indexes=4,6) l3:1 core:2 "
                           "pu:2(indexes=0,4,2,6,1,5,3,7)"})
    assert (machine["packages"], machine["numa_nodes"], machine["cores"]) == (2, 2, 4)
    assert machine["cpus"][1:5] == [[4, 0, 0, 4, 3], [2, 1, 0, 4, 3], [6, 1, 0, 4, 3],
                                    [1, 2, 1, 6, 7]]


def test_an_applications_other_hwloc_is_never_called(job):
    assert machine_info(job, "-DOTHER_HWLOC", "-rdynamic") == machine_info(job)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_reading_the_topology_loads_no_plugin_and_moves_no_thread(job):
    program = job.build("machine_info.c", *job.installation.libinstr_flags, compiler="cc")
    calls = job.run("strace", "-e", "trace=openat,sched_setaffinity", program).stderr
    assert "libhwloc" in calls and not re.search(r"hwloc_\w+\.so|sched_setaffinity|/pci/", calls)
