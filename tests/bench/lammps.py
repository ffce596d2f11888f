"""instr's cost on a small, chatty LAMMPS run: its own estimate, checked in two ways.

Paired runs see all of the cost, and all of the machine's noise. Stretches of 40 steps, with and
without the tool in turn, are ten times as precise, but leave out the flushes.
ROUNDS sets the number of runs.
"""
import os
import re
import shutil
import statistics
import sys
from pathlib import Path

from bench.peers import PEER_SETTINGS, PEERS
from harness import Installation, Job

HERE = Path(__file__).resolve().parent
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
ROUNDS = int(os.environ.get("ROUNDS", 20))


def write_input(job, name, commands):
    script = MELT.read_text().replace("0 10 0 10 0 10", "0 6 0 6 0 6")
    (job.folder / name).write_text(re.sub(r"(?m)^run.*", commands, script))


def lammps(job, script, preload, *flags, **env):
    return job.mpirun("lmp", "-in", script, "-log", "none", *flags, preload=preload,
                      env={**PEER_SETTINGS, **env}).stdout


def loop_seconds(job, preload):
    output = lammps(job, "in.melt", preload)
    return float(re.search(r"Loop time of (\S+) on 2 procs for 8000 steps with 864", output)[1])


def print_added(name, pairs):
    """The range holds the true median 19 times in 20."""
    added = sorted(100 * (run / base - 1) for base, run in pairs)
    outside = max(0, round(len(added) / 2 - len(added) ** 0.5 - 0.5))
    print(f"    {name:24}median {statistics.median(added):+.2f}% "
          f"({added[outside]:+.2f} to {added[-1 - outside]:+.2f}), {len(added)} pairs")


def compare_runs(job):
    tools = {"none": False, "instr": True, **PEERS}
    times = {name: [] for name in tools}
    for number in range(ROUNDS):
        for name in sorted(tools, reverse=number % 2):
            times[name].append(loop_seconds(job, tools[name]))
    bare = times.pop("none")
    print(f"  paired runs, of {statistics.median(bare):.2f} s without a tool")
    for name, runs in times.items():
        print_added(name, zip(bare, runs))


def print_estimate(job):
    overhead = job.report()["overhead"]
    print(f"  instr's own estimate: {100 * overhead['share']:.2f}%")
    for part in overhead["parts"]:
        share = overhead["share"] * part["time_s"] / overhead["time_s"]
        print(f"    {part['part']:12}{part['count']:9,}{1000 * part['time_s']:8.2f} ms"
              f"{100 * share:6.2f}%")


def stretch_pairs(job, preload, env):
    output = lammps(job, "in.stretches", preload, "-screen", "none", **env)
    stretches = [(on, float(time)) for on, time in re.findall(r"stretch (\d) (\S+)", output)]
    return [[time for _, time in sorted(pair)] for pair in zip(stretches[::2], stretches[1::2])]


def compare_stretches(job):
    switch = job.build(HERE / "alternate.c", "-shared", "-fPIC", "-D_GNU_SOURCE")
    both = f"{switch}:{job.installation.preload}"
    cases = {"no tool": (switch, {}), "instr": (both, {}),
             "instr, not sampling": (both, {"INSTR_SAMPLE": "off"}),
             "instr, a quarter rate": (both, {"INSTR_SAMPLE": "62.5Hz"}),
             "instr after ten minutes": (both, {"INSTR_SAMPLE": "31.25Hz"}),
             **{name: (f"{switch}:{library}", {}) for name, library in PEERS.items()}}
    pairs = {name: [] for name in cases}
    for _ in range(ROUNDS // 2 + 1):
        for name, case in cases.items():
            pairs[name] += stretch_pairs(job, *case)
    print("  stretches within runs of 24,000 steps")
    for name in cases:
        print_added(name, pairs[name])


if not (shutil.which("lmp") and MELT.exists()):
    print("LAMMPS: skipped, as it needs lammps and lammps-examples")
    sys.exit()
with Installation() as installation, Job(installation) as scratch:
    print("\nLAMMPS, 864 atoms, 8,000 steps, 2 ranks")
    write_input(scratch, "in.melt", "run 8000")
    write_input(scratch, "in.stretches", "thermo 40\nrun 24000")
    compare_runs(scratch)
    print_estimate(scratch)
    compare_stretches(scratch)
