"""What an OpenMP parallel region of 10 us takes under instr, against the bare one."""
import statistics
import sys

from harness import SOURCE, Installation, Job

ROUNDS, TARGET = 9, 1.1

with Installation() as installation, Job(installation) as job:
    program = job.build(SOURCE / "tests/bench/parallel.c", "-fopenmp")

    def run(preload, policy, *arguments):
        return int(job.mpirun(program, *arguments, ranks=1, preload=preload,
                              options=["--bind-to", "none"],
                              env={"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": policy}).stdout)

    steps, worst = run(False, "active"), 0.0
    print(f"\nA parallel region, 2 threads   bare us   instr us   x bare (at most {TARGET})")
    for policy in "active", "passive":
        rounds = [(run(False, policy, steps), run(True, policy, steps)) for _ in range(ROUNDS)]
        bare, measured = (statistics.median(times) / 1000 for times in zip(*rounds))
        ratio = statistics.median(new / old for old, new in rounds)
        worst = max(worst, ratio)
        print(f"  {policy + ' waiting':28}{bare:8.2f}{measured:11.2f}{ratio:9.2f}")
    sys.exit(worst > TARGET)
