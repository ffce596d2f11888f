"""Long lists of requests, short threads and handovers, with and without instr.

The machine's speed drifts by more than the difference, so each figure is the median of pairs.
"""
import os
from pathlib import Path
from statistics import median

from harness import Installation, Job

ROUNDS = int(os.environ.get("ROUNDS", 11))

with Installation() as installation, Job(installation) as job:
    program = job.build(Path(__file__).with_suffix(".c").resolve())
    print()
    for pattern in "MPI_Testsome", "MPI_Waitany", "threads", "handovers":
        pairs = [[float(job.mpirun(program, pattern, ranks=1, preload=preload).stdout)
                  for preload in (False, True)] for _ in range(ROUNDS)]
        ratios = sorted(measured / bare for bare, measured in pairs)
        print(f"{pattern:<14}{1e3 * median(bare for bare, _ in pairs):6.0f} ms bare; with instr "
              f"{median(ratios):.2f} x (pairs from {ratios[0]:.2f} to {ratios[-1]:.2f})")
