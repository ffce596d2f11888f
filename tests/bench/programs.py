"""instr's cost on whole programs, from launch to exit: the least of ROUNDS runs with each tool."""
import os
import shutil
import sys
import time
from pathlib import Path

from bench.peers import PEER_SETTINGS, PEERS
from harness import Installation, Job
from harness.gromacs import prepare_water
from harness.openfoam import has_openfoam, prepare_openfoam

ROUNDS = int(os.environ.get("ROUNDS", 40))


def compare(job, name, *command, env=None, **how):
    tools = {"no tool": False, "instr": True, **PEERS}
    runs = {tool: [] for tool in tools}
    for number in range(ROUNDS):
        for tool in sorted(tools, reverse=number % 2):
            settings = {**PEER_SETTINGS, **(env or {}), "INSTR_OUTPUT": f"{name}/{number}"}
            start = time.monotonic()
            job.mpirun(*command, preload=tools[tool], env=settings, **how)
            runs[tool].append((time.monotonic() - start, settings["INSTR_OUTPUT"]))
    bare = min(runs.pop("no tool"))[0]
    estimate = job.report(min(runs["instr"])[1])["overhead"]["share"]
    added = ", ".join(f"{tool} {min(times)[0] / bare - 1:+.1%}" for tool, times in runs.items())
    print(f"  {name}, {bare:.2f} s: {added}; instr's own estimate {estimate:.1%}")


with Installation() as installation, Job(installation) as job:
    print(f"\nWhole programs, the least of {ROUNDS} runs")
    if has_openfoam(job):
        compare(job, "OpenFOAM", "simpleFoam", "-parallel", env=prepare_openfoam(job, steps=60))
    else:
        print("  OpenFOAM: skipped, as it needs Open MPI, openfoam and openfoam-examples")
    if shutil.which("gmx_mpi"):
        prepare_water(job)
        compare(job, "GROMACS on 2 threads", "gmx_mpi", "mdrun", "-ntomp", 2, "-pin", "off",
                "-nsteps", 500, "-nobackup", ranks=1, options=["--bind-to", "none"])
    else:
        print("  GROMACS: skipped, as it needs gromacs")
    shutil.copy(Path(__file__).with_name("jacobi.py"), job.folder)
    if job.run(sys.executable, "-c", "import mpi4py, numpy", status=None).returncode == 0:
        compare(job, "Python", sys.executable, "jacobi.py", env={"OPENBLAS_NUM_THREADS": 1})
    else:
        print("  Python: skipped, as it needs python3-mpi4py and python3-numpy")
