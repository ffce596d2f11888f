"""The cost of a 20-frame sample with the default counters, beside that of an empty handler."""
import statistics

from harness import SOURCE, Installation, Job
from unwind.sampled import Samples

TARGET = 1.3
# The default, and a rate that finds the caches warmer.
RATES = 250, 1000


def main():
    with Installation() as installation:
        program = installation.build(SOURCE / "tests/bench/sample_cost.c",
                                     *installation.libinstr_flags)
        for rate in RATES:
            with Job(installation) as job:
                done = job.mpirun(program, rate, ranks=1, status=None,
                                  env={"INSTR_SAMPLE": f"{rate}Hz"})
                if done.returncode == 77:
                    print("sample: skipped, as perf_event cannot sample here")
                    return
                empty, full = map(int, done.stdout.split())
                rows = Samples(job).rows
                frames = statistics.median(len(row["frames"]) for row in rows
                                           for _ in range(row["samples"]))
                counters = sum(name.startswith("counter:") for name in rows[0])
                print(f"sample at {rate} Hz, {frames:.0f} frames, {counters} counters: "
                      f"{full / 1000:.2f} us; empty handler {empty / 1000:.2f} us; "
                      f"ratio {full / empty:.2f} (target {TARGET})")


if __name__ == "__main__":
    main()
