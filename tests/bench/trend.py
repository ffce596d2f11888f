"""instr trend on 1,000 stored profiles, against a report on one of them. `make bench-trend`."""
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

TOOLS = Path(os.environ["TEST_BUILD"]) / "tests/bench"
INSTR = Path(os.environ["TEST_PREFIX"]) / "bin/instr"
PROFILES, RANKS, TARGET_SECONDS = 1000, 4, 10


def measure(*arguments):
    """Elapsed and CPU seconds."""
    start, before = time.monotonic(), sum(os.times()[2:4])
    subprocess.run([INSTR, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start, sum(os.times()[2:4]) - before


def main():
    with tempfile.TemporaryDirectory(prefix="instr-bench-", dir=TOOLS) as name:
        run, first = Path(name) / "run", Path(name) / "stored/0.h5"
        first.parent.mkdir()
        subprocess.check_output([TOOLS / "synth-run", str(RANKS), run])
        subprocess.check_output([INSTR, "merge", "--log-rows", "1000", run, "-o", first])
        for number in range(1, PROFILES):
            shutil.copy(first, first.with_stem(str(number)))
        report = min(measure("report", first) for _ in range(5))[0]
        print(f"{PROFILES:,} profiles of {RANKS} ranks and about 2,000 call paths; "
              f"a report on one takes {report * 1e3:.0f} ms")
        for kind in "text", "html":
            elapsed, cpu = measure("trend", first.parent, "--format", kind)
            print(f"  trend as {kind}{elapsed:7.2f} s {cpu:7.2f} s of CPU, or "
                  f"{elapsed / report:.0f} reports   target {TARGET_SECONDS} s",
                  "met" if elapsed <= TARGET_SECONDS else "MISSED")


if __name__ == "__main__":
    main()
