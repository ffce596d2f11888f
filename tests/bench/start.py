"""What starting and ending cost: an empty 2-rank job, with and without instr."""
import time

from harness import Installation, Job

ROUNDS = 40

with Installation() as installation, Job(installation) as job:
    program = job.build("session/endings.c")
    least = {False: 1e9, True: 1e9}
    for _ in range(ROUNDS):
        for preload in least:
            start = time.monotonic()
            job.mpirun(program, "finish", preload=preload)
            least[preload] = min(least[preload], time.monotonic() - start)
    print(f"\nAn empty 2-rank job: {1e3 * least[False]:.0f} ms bare, {1e3 * least[True]:.0f} ms "
          f"with instr: {least[True] / least[False]:.2f} x")
