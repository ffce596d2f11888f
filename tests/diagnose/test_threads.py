"""What threads lose among themselves, under both OpenMP runtimes, against the program's timers."""
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from diagnose.runs import run, summary
from harness import SOURCE, assert_rate
from harness.gromacs import prepare_water
from harness.installation import mpi_tool

SOURCE_LINES = (SOURCE / "tests/apps/teams.c").read_text().splitlines()

# case: its kind, its function, and text on the line that it names, or near it
CASES = {
    "serial": ("serial_section", "setup", "void setup("),
    "uneven_worker": ("thread_imbalance", "uneven", "parallel reduction"),
    "uneven_leader": ("thread_imbalance", "uneven", "parallel reduction"),
    "critical": ("lock_contention", "critical", "omp critical"),
    "pthreads": ("lock_contention", "update", "pthread_mutex_lock"),
}

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@functools.cache
def has_libomp():
    return shutil.which("clang") and subprocess.run(
        ["clang", "-fopenmp", "-xc", "-", "-o", os.devnull], capture_output=True,
        input=b"#include <omp.h>\nint main(){return omp_get_max_threads();}").returncode == 0


def run_case(job, runtime, *arguments, policy="active", threads=2, ranks=1):
    """Returns the first rank's own figures, the threads' lost time and its time; and the report."""
    flags, compiler = ["-fopenmp", "-fno-optimize-sibling-calls"], None
    if runtime == "libomp":
        if not has_libomp():
            pytest.skip("needs clang and libomp-dev")
        compiler = "clang"
        flags += subprocess.check_output([mpi_tool("mpicc"), "-show"], text=True).split()[1:]
    program = job.build("teams.c", *flags, *job.installation.libinstr_flags, compiler=compiler)
    output, report = run(job, program, *arguments, ranks=ranks, options=["--bind-to", "none"],
                         env={"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": policy})
    return (*map(float, output.split()[:2]), report)


def own_findings(report):
    """Two busy threads on two CPUs lose some time to whatever else runs."""
    return [finding for finding in report["findings"] if finding["kind"] != "placement"]


def check_case(job, runtime, policy, case):
    kind, function, text = CASES[case]
    lost, took, report = run_case(job, runtime, case, policy=policy)
    assert summary(own_findings(report)) == [(kind, [0], function)]
    [finding] = own_findings(report)
    assert finding["file"].endswith("teams.c")
    assert text in "".join(SOURCE_LINES[finding["line"] - 2:finding["line"] + 1])
    assert finding["cost_s"] == approx(lost / 2, rel=0.1)
    assert finding["saving_s"] == approx(lost / 2, rel=0.1)
    assert report["run"]["threads"] == 2
    if case != "pthreads":
        assert report["efficiency"]["openmp"] == approx(1 - lost / 2 / took, abs=0.04)
        assert report["efficiency"]["hybrid"] == approx(
            report["efficiency"]["openmp"] * report["efficiency"]["parallel"])
        assert not [row for row in report["functions"] if re.search("_fn|outlined", row["name"])]


def check_healthy(job, runtime, policy, *arguments):
    report = run_case(job, runtime, *arguments, policy=policy)[2]
    assert own_findings(report) == []
    assert arguments[0] == "pthreads" or report["efficiency"]["openmp"] > 0.92


@pytest.mark.parametrize("policy", ["active", "passive"])
@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_kind_function_cost_and_saving(job, runtime, policy):
    uneven = "uneven_worker" if (runtime == "libomp") == (policy == "active") else "uneven_leader"
    cases = ["serial", uneven, "critical"]
    twin = functools.partial(check_healthy, job, runtime, policy)
    assert_rate([*(functools.partial(check_case, job, runtime, policy, case) for case in cases),
                 *(functools.partial(twin, case, "mended") for case in cases),
                 functools.partial(twin, "tasks")], most_failures=1)


@pytest.mark.statistical
def test_a_mutex_without_openmp(job):
    check_case(job, "libgomp", "active", "pthreads")
    check_healthy(job, "libgomp", "active", "pthreads", "mended")


@pytest.mark.statistical
@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_a_workers_paths_hang_under_each_opener(job, runtime):
    _, took, report = run_case(job, runtime, "callers")
    [worker] = [row["thread"] for row in report["threads"] if row["kind"] == "application"]
    functions = {row["name"]: row["total_wall_s"]
                 for row in job.report("--thread", worker)["functions"]}
    assert [functions[name] for name in ("main", "often", "seldom", "even")] == approx(
        [took, 0.75 * took, 0.25 * took, took], rel=0.1)


@pytest.mark.statistical
def test_a_late_rank_is_blamed_on_what_its_team_runs(job):
    report = run_case(job, "libgomp", "late_team", policy="passive", ranks=2)[2]
    assert summary(own_findings(report))[0] == ("late_arrival", [1], "refine")
    assert ("thread_imbalance", [1], "late_team") in summary(report["findings"])


@pytest.mark.statistical
def test_regions_and_comparisons(job):
    run_case(job, "libgomp", "regions", threads=1)
    job.instr("merge", "-o", "one.h5")
    lost, took, report = run_case(job, "libgomp", "regions")
    assert {row["name"]: row["efficiency"]["openmp"] for row in report["regions"]} == approx(
        {"setup": 0.5, "solve": 1}, abs=0.07)
    [region] = report["parallel_regions"]
    assert region["function"] == "even" and region["time_s"] == approx(took / 2, rel=0.1)
    assert report["time"]["serial_s"] == approx(lost, rel=0.1)
    text = job.instr("report").stdout
    assert "Hybrid efficiency" in text and "Parallel regions" in text

    def compare(command):
        return json.loads(job.instr(command, "one.h5", "instr-results", "-f", "json").stdout)

    assert [(row["old"], row["new"]) for row in compare("diff")["setup"]
            if row["kind"] == "threads"] == [("1", "2")]
    scaling = compare("scaling")
    assert [scaling["runs"][1]["efficiency"][name] for name in ("scaling", "computation")] == \
        approx([0.75, 1], abs=0.07)
    assert "from 1 to 2 threads" in job.instr("scaling", "one.h5", "instr-results").stdout


def test_a_job_without_threads_has_no_openmp_figures(job):
    report = run(job, job.build("mpi/ring.c"))[1]
    assert report["efficiency"]["openmp"] is None and report["parallel_regions"] == []


@pytest.mark.statistical
def test_gromacs_against_ompt(job):
    """LLVM's runtime stands in for libgomp, and reports its regions and barriers to the plugin."""
    libomp = next(Path("/usr/lib").glob("llvm-*/lib/libomp.so.5"), None)
    if not shutil.which("gmx_mpi") or not libomp or job.installation.is_mpich:
        pytest.skip("needs Open MPI, and Debian's gromacs and libomp-dev")
    prepare_water(job)
    report = run(job, "gmx_mpi", "mdrun", "-ntomp", 2, "-pin", "off", ranks=1,
                 options=["--bind-to", "none"], preload=f"{job.installation.preload}:{libomp}",
                 env={"INSTR_PLUGINS": "openmp", "INSTR_SAMPLE": "1000Hz"})[1]
    in_regions = sum(row["time"] for row in job.rows("openmp/regions")) / 1e9
    at_barriers = sum(row["wait"] for row in job.rows("openmp/barriers")) / 1e9
    time = report["time"]["total_s"] - report["time"]["mpi_s"]
    idle = report["time"]["serial_s"] + sum(row["idle_s"] for row in report["parallel_regions"])
    expected = time - in_regions + at_barriers
    print(f"idle {idle:.3f} s of {2 * time:.3f} s; by OMPT {expected:.3f} s")
    assert idle == approx(expected, rel=0.1, abs=0.01 * 2 * time)
