"""What a rank asks of the file system that holds its results, and what sealing looks up."""
import collections
import re
import shutil
import sys
from pathlib import Path

from harness import Installation, Job
from session.traced import calls_by_process

SECONDS = 20
KINDS = {"writes": "write|pwrite64|writev|ftruncate", "syncs": "fsync|fdatasync|sync_file_range",
         "reads": "read|pread64", "on metadata": r"\w+"}


def show(phase, calls, scale=1):
    counts = collections.Counter(
        next(kind for kind, names in KINDS.items() if re.match(rf"({names})\(", call))
        for call in calls)
    print(f"  {phase:28}" + "".join(f"{counts[kind] * scale:13.0f}" for kind in KINDS))


def time_of(call):
    return float(call.rsplit(maxsplit=1)[1])


if not shutil.which("strace"):
    print("File system: skipped, as it needs strace")
    sys.exit()
with Installation() as installation, Job(installation) as job:
    program = job.build(Path(__file__).resolve().with_name("busy.c"))
    traced = calls_by_process(job, "%file,%desc", program, SECONDS, ranks=1)
    [rank], [seal] = traced["rank"], traced["seal"]
    rank = [call for call in rank if "instr-results" in call and "/dev/" not in call
            and not re.match(r"write\(\d+<pipe", call)]
    start, end = time_of(rank[0]) + 0.05, time_of(seal[0]) - 0.05
    print(f"\n{'File-system calls of one rank':30}" + "".join(f"{kind:>13}" for kind in KINDS))
    show("at the start", [call for call in rank if time_of(call) < start])
    show("in the first minute", [call for call in rank if start <= time_of(call) < end],
         60 / (end - start))
    show("at the end", [call for call in rank + seal
                        if time_of(call) >= end and "instr-results" in call])
    looked_up = [call for call in seal if re.match(r'\w+\((AT_FDCWD[^,]*, )?"/', call)
                 and "instr-results" not in call]
    print(f"  and {len(looked_up)} look-ups elsewhere by instr seal, mostly of libraries")
