"""The cost of a 20-frame sample with the default counters, beside that of an empty handler."""
import statistics

from harness import SOURCE, Installation, Job
from unwind.sampled import Samples

TARGET = 1.3
# Near the default, but out of step with a 250 Hz kernel tick; then a rate with warmer caches.
RATES = 263, 1013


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
                if max(empty, full) == 2**63 - 1:
                    print(f"sample at {rate} Hz: not measured, as the machine is too busy")
                    continue
                rows = Samples(job).rows
                frames = statistics.median(len(row["frames"]) for row in rows
                                           for _ in range(row["samples"]))
                counters = sum(name.startswith("counter:") for name in rows[0])
                print(f"sample at {rate} Hz, {frames:.0f} frames, {counters} counters: "
                      f"{full / 1000:.2f} us; empty handler {empty / 1000:.2f} us; "
                      f"ratio {full / empty:.2f} (target {TARGET})")


if __name__ == "__main__":
    main()
