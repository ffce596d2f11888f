"""Kernel time by caller in OpenFOAM's pitzDaily, against `perf record` of the same run.

Needs root, for perf to see the kernel, and Debian's linux-perf, openfoam and openfoam-examples.
"""
import collections
import gzip
import os
import re
import shutil
import sys
from pathlib import Path

from harness import Installation, Job

CASE = Path("/usr/share/doc/openfoam-examples/examples/incompressible/simpleFoam/pitzDaily")
DECOMPOSITION = """
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }
"""
HOW = {"privileged": True, "env": {"WM_PROJECT_DIR": "/usr/share/openfoam"}}
RATE, MOST_POINTS = 307, 6


def prepare(job):
    shutil.copytree(CASE, job.folder, dirs_exist_ok=True)
    for packed in job.folder.rglob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
        packed.unlink()
    control = job.folder / "system/controlDict"
    text = re.sub(r"^(endTime|writeInterval) .*", r"\1 2000;", control.read_text(), flags=re.M)
    control.write_text(text[:text.index("\nfunctions")])
    solution = job.folder / "system/fvSolution"
    solution.write_text(solution.read_text().replace("residualControl", "unused"))
    (job.folder / "system/decomposeParDict").write_text(DECOMPOSITION)
    job.run("blockMesh", **HOW)
    job.run("decomposePar", **HOW)


def callers_of(names):
    """With None for the whole. perf cannot unwind from brk, so that stands by itself."""
    return {None, "brk"} if names & {"brk", "__brk"} else {None, *names}


def perf_kernel_seconds(job):
    """In all, and under each function. Only the ranks' main threads, once they are solving, and
    without interrupts and signals, most of which are the two profilers' own."""
    script = job.run("perf", "script", "-i", "perf.data", "--no-inline", "--comms", "simpleFoam",
                     "-F", "pid,tid,ip,sym,dso", timeout=600, **HOW).stdout
    seconds, started = collections.Counter(), set()
    for sample in script.strip().split("\n\n"):
        head, *frames = sample.splitlines()
        pid, tid = head.strip().split("/")
        names = {re.sub(r"^\s*\w+ | \([^()]*\)$", "", frame) for frame in frames}
        if "Foam::fvMesh::fvMesh" in names:
            started.add(pid)
        if (pid == tid and pid in started and frames and "kernel" in frames[0]
                and not re.search("sysvec|signal|sigreturn|libinstr.so|__restore_rt", sample)):
            seconds.update(dict.fromkeys(callers_of(names), 1 / RATE))
    return seconds


def instr_kernel_seconds(tree):
    paths, seconds = {None: set()}, collections.Counter()
    for node in tree:
        paths[node["id"]] = paths[node["parent"]] | {node["function"]}
        seconds.update(dict.fromkeys(callers_of(paths[node["id"]]), node["kernel_s"]))
    return seconds


def main():
    if os.geteuid() != 0 or not CASE.exists() or not shutil.which("perf"):
        sys.exit(__doc__)
    with Installation() as installation, Job(installation) as job:
        job.user = None
        prepare(job)
        job.run("perf", "record", "-q", "-o", "perf.data", "-F", RATE, "-e", "cpu-clock",
                "--call-graph", "dwarf,16384", "--", *job.mpi_command("simpleFoam", "-parallel"),
                **HOW)
        perf, own = perf_kernel_seconds(job), instr_kernel_seconds(job.report()["call_tree"])
    print(f"kernel time: perf {perf[None]:.2f} s, instr {own[None]:.2f} s\n  perf  instr  under")
    worst = 0
    for name, seconds in perf.most_common():
        if name and name.startswith(("Foam::", "brk")) and seconds > 0.05 * perf[None]:
            shares = seconds / perf[None], max(
                (time for full, time in own.items() if full and name + "(" in full + "("),
                default=0) / own[None]
            worst = max(worst, 100 * abs(shares[0] - shares[1]))
            print(f"{shares[0]:6.1%} {shares[1]:6.1%}  {name[:80]}")
    print(f"greatest difference: {worst:.1f} points")
    sys.exit(not 0 < worst <= MOST_POINTS)


main()
