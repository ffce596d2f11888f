"""What tracing adds to an MPI call, beside EZTrace, and what it takes on disk.

A trace is written in the background, so this compares the CPU time of whole runs."""
import os
import re
import shutil
import sys
from pathlib import Path

from harness import Installation, Job

HERE = Path(__file__).resolve().parent
ROUNDS = int(os.environ.get("ROUNDS", 5))
CALLS = 1500000
PATTERNS = {"send": "Bsend, Recv", "requests": "Irecv, Isend, Waitall"}
MOST_SHARE, MOST_BYTES = 0.25, 16


def measure(job: Job, tool: list[object], program: Path, pattern: str) -> tuple[float, float]:
    """Nanoseconds, and bytes on disk, for each call."""
    output = job.mpirun(*tool, program, pattern, CALLS, ranks=1, preload=False,
                        options=["--bind-to", "none"]).stdout
    size = sum(path.stat().st_size for suffix in ("trace", "evt")
               for path in job.folder.rglob(f"*.{suffix}"))
    for folder in [*job.folder.glob("instr-results"), *job.folder.glob("*_trace")]:
        shutil.rmtree(folder)
    return float(re.findall(r"nanoseconds (\S+)", output)[0]), size / CALLS


def main(job: Job) -> bool:
    program, instr = job.build(HERE / "tracing.c"), [job.installation.instr, "run"]
    tools = {"none": [], "instr": instr, "traced": [*instr, "--trace"]}
    if shutil.which("eztrace"):
        tools["EZTrace"] = ["eztrace", "-t", "mpich" if job.installation.is_mpich else "openmpi"]
    else:
        print("The comparison with EZTrace is skipped: install eztrace.")
    is_met = True
    for pattern, label in PATTERNS.items():
        rounds = [{name: measure(job, tool, program, pattern) for name, tool in tools.items()}
                  for _ in range(ROUNDS)]
        time = {name: min(each[name][0] for each in rounds) for name in tools}
        added, size = time["traced"] - time["instr"], rounds[0]["traced"][1]
        print(f"{label}: {time['none']:.0f} ns a call; instr adds "
              f"{time['instr'] - time['none']:.1f} ns")
        print(f"  --trace adds {added:.1f} ns more, in {size:.1f} bytes (at most {MOST_BYTES})")
        is_met &= size <= MOST_BYTES
        if "EZTrace" in tools:
            theirs = time["EZTrace"] - time["none"]
            print(f"  EZTrace adds {theirs:.1f} ns, in {rounds[0]['EZTrace'][1]:.1f} bytes; "
                  f"--trace adds {added / theirs:.2f} of that (at most {MOST_SHARE}), and with "
                  f"the rest of instr {(time['traced'] - time['none']) / theirs:.2f}")
            is_met &= added <= MOST_SHARE * theirs
    return is_met


if __name__ == "__main__":
    with Installation() as installation, Job(installation) as scratch:
        sys.exit(0 if main(scratch) else "tracing misses its target")
