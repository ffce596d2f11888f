"""The cost of a 20-frame sample with the default counters, beside that of an empty handler."""
import statistics

from harness import SOURCE, Installation, Job
from unwind.sampled import Samples

TARGET = 1.3
# The default, which rides on the kernel's tick where it can, and the same rate from perf_event.
REQUESTS = "250Hz", "cpu-time@4M"


def print_costs(job, rounds):
    samples = Samples(job)
    rows, source = samples.rows, samples.events["cpu-time"]["source"]
    frames = statistics.median(len(row["frames"]) for row in rows for _ in range(row["samples"]))
    counters = sum(name.startswith("counter:") for name in rows[0])
    print(f"sample by {source}, {frames:.0f} frames, {counters} counters (target {TARGET})")
    # Other guests of the host empty the caches, and do so for seconds at a time.
    for label, pick in ("least", min), ("median", statistics.median):
        empty, tick, full = (pick(column) / 1000 for column in zip(*rounds))
        added, note = (full - tick, f" beyond the tick's own {tick:.1f}") if source == "tick" \
            else (full, "")
        print(f"  {label:8}{added:.1f} us{note}; empty handler {empty:.1f} us; "
              f"ratio {added / empty:.2f}")


def main():
    with Installation() as installation:
        program = installation.build(SOURCE / "tests/bench/sample_cost.c",
                                     f"-I{SOURCE}/libinstr", f"-I{SOURCE}/libinstr/include",
                                     *installation.libinstr_flags)
        for request in REQUESTS:
            with Job(installation) as job:
                done = job.mpirun(program, ranks=1, status=None, env={"INSTR_SAMPLE": request})
                if done.returncode == 77:
                    print("sample: skipped, as perf_event cannot sample here")
                    return
                print_costs(job, [list(map(int, line.split()))
                                  for line in done.stdout.splitlines()])


if __name__ == "__main__":
    main()
