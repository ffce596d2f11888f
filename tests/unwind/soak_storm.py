"""Many short storms, one in four on the timer. Usage: soak_storm.py [RUNS]"""
import sys

from harness import Installation, Job
from unwind.sampled import run_storm


def main():
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    taken = 0
    with Installation() as installation:
        for run in range(runs):
            with Job(installation) as job:
                samples = run_storm(job, 0.5, "timer" if run % 4 == 3 else "perf")
                taken += sum(row["samples"] for row in samples.rows)
    print(f"{runs} storms, {taken} samples: no hang, crash, EINTR or mixed-up library")


if __name__ == "__main__":
    main()
