"""Every test program does the same with instr's defaults as without instr.

TEST_SAMPLE sets INSTR_SAMPLE instead, and TEST_STORMS how many storms are run.
"""
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

from harmless.differential import assert_unchanged
from harness import SOURCE
from unwind.sampled import build_libraries

APPS = SOURCE / "tests/apps"
SHARED = ("-shared", "-fPIC")


@dataclass
class Run:
    source: str
    arguments: str = ""
    ranks: int = 2  # 0 for a program without MPI
    varies: bool = False
    status: int = 0
    flags: tuple = ()


def each(source, scenarios, **how):
    return [Run(source, scenario, **how) for scenario in scenarios.split()]


RUNS = [
    Run("affinity.c"),
    *each("counted.c", "everything short crowd plain", ranks=1),
    *each("harmless/routing.c", "profiling alarms ignored", ranks=1),
    *each("harmless/stacks.c", "fibre fibre-on-early-thread fibre-on-late-thread early-alternate "
          "late-alternate alternate-on-early-thread disarming runtime overflow", ranks=1),
    *each("harmless/state.c", "errno floating-point dlerror loader library-list process "
          "closed-stderr redirected-stderr scratch descriptors lowest-descriptor "
          "shared-handle", ranks=1),
    Run("harmless/team.c", "50", flags=("-fopenmp",)),
    *each("harmless/waits.c", "own-handler interrupted ring ring-interrupted guard-page",
          ranks=1),
    Run("chains.c", "stencil 1", ranks=4),
    *(Run("ways.c", f"{way} sleeping", varies=True) for way in ("post_and_start", "neighbors")),
    *each("files/writers.c", "small mpi", varies=True),
    Run("files/units.F90", ranks=1),
    Run("files/streams.cpp", ranks=1),
    Run("memory/growth.cpp", "0.2 blocks nodes", varies=True),
    Run("plugins/many_requests.c"),
    Run("formatted.f90", ranks=1),
    Run("formatted.cpp", ranks=1),
    Run("own_losses.c", "remaps", varies=True),
    Run("machine_info.c", ranks=0),
    Run("many_paths.c", ranks=1),
    Run("merge/named.c", flags=("-DMPI_RUN",)),
    Run("merge/named.cpp", ranks=0),
    Run("merge/named.f90", ranks=0),
    Run("mpi/bindings.F90", flags=("-DUSE_F08", "-ffree-line-length-none")),
    Run("mpi/churn.c", "300", varies=True),
    *(Run(f"mpi/{name}.c", ranks=4) for name in ("collectives", "communicators")),
    *(Run(f"mpi/{name}.c", ranks=1) for name in ("freed_type", "variety")),
    *(Run(f"mpi/{name}") for name in "messages.c paused.c ring.c ring.cpp ring.f90 scripted.c "
      "threads.c windows_and_files.c".split()),
    Run("mpi/stuck.c", ranks=3, status=1),
    *(Run(f"planted/{path.name}", ranks=3 if path.stem == "subcommunicator" else 2, varies=True)
      for path in sorted(APPS.glob("planted/*.c"))),
    *each("plugins/subject.c", "messages files", varies=True),
    Run("plugins/narrow_counter.c", ranks=1),
    Run("plugins/teams.c", ranks=1, varies=True, flags=("-fopenmp",)),
    Run("reported.c", "20 10 10 one"),
    *each("sampled_process.c", "children short-threads smallest-stack crowd", ranks=1, varies=True),
    *each("sampled_signals.c", "sleeps handlers-early handlers-late handlers-strict taken "
          "small-stack blocked pending-at-wait pending-at-unblock cancel pending-at-end", ranks=1),
    *each("sampled_work.c", "page-faults threads odd-frames", ranks=1),
    *each("session/awkward.c", "small-stack traps", ranks=1),
    *each("session/endings.c", "finish atexit", ranks=1),
    *each("session/endings.c", "abort exit segv", ranks=1, status=1),
    *each("session/regions.c", "nested threads", ranks=1, varies=True),
    Run("session/regions.f90", ranks=0),
    Run("session/shared_state.c", "work", ranks=0, flags=("-DWITHOUT_MPI",)),
    Run("session/wander.c", "2 0.2", ranks=1, varies=True),
    Run("side_by_side.c", "naps"),
    Run("viewed.c"),
    Run("layered.c", "10 10 1"),
    Run("traced.c", "ring 10"),
    *each("wall/elsewhere.c", "window children c11 timer-thread", ranks=1),
    Run("wall/faults.c", "calls", ranks=1),
    Run("wall/large_frame.c", "600", ranks=1),
    Run("wall/phases.c", "2 20", ranks=1, varies=True),
    Run("wall/rhythms.c", "sleepy 1000 0.2", ranks=1, varies=True),
]

ELSEWHERE = {"files/datasets.c", "libraries/program.cpp", "teams.c",
             "python/churn.py", "python/embedded.c", "python/mixed.py", "python/planted.py",
             "python/unknown_version.c",
             "harmless/translated.c", "mpi/late_loader.c", "mpi/ring.py", "mpi/sessions.c",
             "mpi/optional.c", "mpi/unknown_mpi.c",
             "mpi/spawn.c", "plugins/kernels.cpp", "sampled_hdf5.c", "storm.cpp"}
NOT_JOBS = {"stuck.c": "it never ends",
            "refuse_perf.c": "it only starts another program",
            "plugins/kokkos_variables.c": "it prints what a plugin sets",
            "merge/leave_journal.c": "it waits for instr's own journal"}


def test_no_program_is_left_out():
    programs = {str(path.relative_to(APPS)) for path in APPS.rglob("*.*")
                if re.search(r"^int main\(|^program |^from mpi4py", path.read_text(), re.M)}
    assert programs == {run.source for run in RUNS} | ELSEWHERE | set(NOT_JOBS)


def write_inputs(folder):
    (folder / "script.txt").write_text("0 1 0 8 0 0\n-1 0 0 0 0 0\n")
    (folder / "go").touch()


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.source} {run.arguments}".strip())
def test_program(job, run):
    program = job.build(run.source, *run.flags, "-Wl,--as-needed", *job.installation.libinstr_flags)
    library = job.build("harmless/state.c", "-DLIBRARY", *SHARED)
    assert_unchanged(job, program, *run.arguments.split(), ranks=run.ranks, varies=run.varies,
                     status=run.status, options=["--bind-to", "none"], env={"LIBRARY": library},
                     prepare=write_inputs)
    assert run.status or not run.ranks or list(job.folder.glob("instr-results/*/rank-*"))


@pytest.mark.parametrize("number", range(int(os.environ.get("TEST_STORMS", 1))))
def test_storm(job, number):
    assert_unchanged(job, job.build("storm.cpp", "-ldl"), 1, *build_libraries(job),
                     options=["--bind-to", "none"])


def test_llvms_openmp(job):
    if not shutil.which("clang"):
        pytest.skip("clang is not installed")
    flags = subprocess.getoutput("pkg-config --cflags --libs mpi-c").split()
    assert_unchanged(job, job.build("harmless/team.c", "-fopenmp", *flags, compiler="clang"), 50,
                     ranks=2, options=["--bind-to", "none"])


@pytest.mark.parametrize("scenario", ["library", "library-beside-alternate"])
def test_a_go_library(job, scenario):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    library = job.installation.root / "runtime.so"
    if not library.exists():
        subprocess.run(["go", "build", "-buildmode=c-shared", "-o", library,
                        APPS / "harmless/runtime.go"], check=True,
                       env={**os.environ, "GOCACHE": str(job.installation.root / "go")})
    assert_unchanged(job, job.build("harmless/stacks.c"), scenario, env={"LIBRARY": library})
    assert sum(row["samples"] for row in job.rows("sampler/profile")) > 10


@pytest.mark.parametrize("scope", ["RTLD_LOCAL|RTLD_DEEPBIND", "RTLD_GLOBAL"])
def test_a_translated_abi_is_left_alone(job, scope):
    mpi = re.search(r"libmpi(ch)?\.so[.\d]*",
                    job.run("objdump", "-p", job.build("mpi/ring.c")).stdout)[0]
    library = job.build("harmless/translated.c", f'-DLIBRARY="{mpi}"', f"-DSCOPE={scope}", *SHARED,
                        "-Wl,--as-needed", name="libshim.so")
    done = assert_unchanged(job, job.build("harmless/translated.c", library, compiler="cc"))
    assert re.search(r"nothing is measured.* through \S*libshim.so", done.stderr)


def test_a_program_that_loads_mpi_late(job):
    assert_unchanged(job, job.build("mpi/late_loader.c", compiler="cc"),
                     job.build("mpi/ring.c", *SHARED), ranks=2)


def test_python(job):
    pytest.importorskip("mpi4py")
    shutil.copy(APPS / "mpi/ring.py", job.installation.root)
    assert_unchanged(job, sys.executable, job.installation.root / "ring.py", ranks=2)


def test_sessions(job):
    if not job.installation.has_function("MPI_Session_init"):
        pytest.skip("this MPI has no sessions")
    assert_unchanged(job, job.build("mpi/sessions.c"), ranks=2)


def test_spawning(job):
    assert_unchanged(job, job.build("mpi/spawn.c"), ranks=2)


def test_hdf5(job):
    flags = subprocess.getoutput("pkg-config --cflags --libs hdf5-serial").split()
    assert_unchanged(job, job.build("sampled_hdf5.c", "-rdynamic", *flags), varies=True)


def test_kokkos(job, kernels):
    assert_unchanged(job, kernels)
