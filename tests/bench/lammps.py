"""instr's cost on a small, chatty LAMMPS run: its own estimate, checked against paired runs.

PEERS="name=path ..." adds preload libraries, and ROUNDS sets the number of pairs.
"""
import os
import re
import shutil
import statistics
import sys
from pathlib import Path

from harness import Installation, Job

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
ROUNDS = int(os.environ.get("ROUNDS", 20))


def loop_seconds(job, preload):
    output = job.mpirun("lmp", "-in", "in.melt", "-log", "none", preload=preload).stdout
    return float(re.search(r"Loop time of (\S+) on 2 procs for 8000 steps with 864", output)[1])


def main(job):
    script = MELT.read_text().replace("0 10 0 10 0 10", "0 6 0 6 0 6")
    (job.folder / "in.melt").write_text(re.sub(r"(?m)^run.*", "run 8000", script))
    tools = {"none": False, "instr": True,
             **dict(peer.split("=", 1) for peer in os.environ.get("PEERS", "").split())}
    times = {name: [] for name in tools}
    for number in range(ROUNDS):
        for name in sorted(tools, reverse=number % 2):
            times[name].append(loop_seconds(job, tools[name]))

    bare = times.pop("none")
    print(f"\nLAMMPS, 864 atoms, 8,000 steps, 2 ranks: {min(bare):.2f} s at best without a tool")
    for name, runs in times.items():
        added = [100 * (run / base - 1) for run, base in zip(runs, bare)]
        error = 2 * statistics.stdev(added) / len(added) ** 0.5
        print(f"  {name:12}best against best {100 * (min(runs) / min(bare) - 1):+.1f}%; {ROUNDS} "
              f"pairs: median {statistics.median(added):+.1f}%, "
              f"mean {statistics.mean(added):+.1f}% +- {error:.1f}")
    overhead = job.report()["overhead"]
    print(f"  instr's own estimate: {100 * overhead['share']:.2f}%")
    for part in overhead["parts"]:
        print(f"    {part['part']:12}{part['count']:9,}{1000 * part['time_s']:8.2f} ms")


if not (shutil.which("lmp") and MELT.exists()):
    print("LAMMPS: skipped, as it needs lammps and lammps-examples")
    sys.exit()
with Installation() as installation, Job(installation) as scratch:
    main(scratch)
