"""The cost of a 20-frame sample with the default counters, beside that of an empty handler."""
import statistics

from harness import SOURCE, Installation, Job
from unwind.sampled import Samples

TARGET = 1.3
# The default, which rides on the kernel's tick where it can, and the same rate from perf_event.
REQUESTS = "250Hz", "cpu-time@4M"


def main():
    with Installation() as installation:
        program = installation.build(SOURCE / "tests/bench/sample_cost.c",
                                     *installation.libinstr_flags)
        for request in REQUESTS:
            with Job(installation) as job:
                done = job.mpirun(program, ranks=1, status=None, env={"INSTR_SAMPLE": request})
                if done.returncode == 77:
                    print("sample: skipped, as perf_event cannot sample here")
                    return
                empty, full, tick = map(int, done.stdout.split())
                samples = Samples(job)
                rows, (event,) = samples.rows, samples.events.values()
                note = ""
                if event["source"] == "tick":
                    full -= tick
                    note = f" beyond the tick's own {tick / 1000:.2f}"
                frames = statistics.median(len(row["frames"]) for row in rows
                                           for _ in range(row["samples"]))
                counters = sum(name.startswith("counter:") for name in rows[0])
                print(f"sample by {event['source']}, {frames:.0f} frames, {counters} counters: "
                      f"{full / 1000:.2f} us{note}; empty handler {empty / 1000:.2f} us; "
                      f"ratio {full / empty:.2f} (target {TARGET})")


if __name__ == "__main__":
    main()
