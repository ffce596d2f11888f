"""The merge of many ranks, against one thread that only reads their files. `make bench-merge`."""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOOLS = Path(os.environ["TEST_BUILD"]) / "tests/bench"
INSTR = Path(os.environ["TEST_PREFIX"]) / "bin/instr"
MB = 1 << 20


def tree_memory(pid):
    """The resident bytes of a process and all below it. Shared pages count each time."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return own + sum(map(tree_memory, children))


def measure(*command, stdin=None):
    """Elapsed seconds, CPU seconds, and the peak memory of all its processes together."""
    start, before, peak = time.monotonic(), sum(os.times()[2:4]), 0
    process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, tree_memory(process.pid))
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - start, sum(os.times()[2:4]) - before, peak


def study(folder, ranks, light, rounds):
    run, profile, listing = folder / f"run-{ranks}", folder / f"{ranks}.h5", folder / "files"
    written = subprocess.check_output([TOOLS / "synth-run", str(ranks), run, *light], text=True)
    files = sorted(run.rglob("*.h5"))
    listing.write_text("".join(f"{file}\n" for file in files))
    trials = {"read": [], "merge": [], "report": []}
    for _ in range(rounds):
        with listing.open() as names:
            trials["read"].append(measure(TOOLS / "read-datasets", stdin=names))
        trials["merge"].append(measure(INSTR, "merge", "-j", "2", run, "-o", profile))
        trials["report"].append(measure(INSTR, "report", profile))
    best = {name: min(times) for name, times in trials.items()}
    best["memory"] = max(trial[2] for trial in trials["merge"])

    report = json.loads(subprocess.check_output([INSTR, "report", "--format", "json", profile]))
    slow_host = written.split()[-1]
    found = any(finding["kind"] == "slow_host" and slow_host in finding["text"]
                for finding in report["findings"])
    print(f"{ranks:,} ranks: {sum(file.stat().st_size for file in files) / MB:,.0f} MB of rank "
          f"files, a profile of {profile.stat().st_size / MB:,.0f} MB; "
          f"the slow host is {'found' if found else 'NOT FOUND'}")
    for name in trials:
        print(f"  {name:7}{best[name][0]:8.2f} s {best[name][1]:8.2f} s of CPU "
              f"{best[name][2] / MB:6.0f} MB", flush=True)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=10000)
    parser.add_argument("--rounds", type=int, default=2)
    for size in "--light", "--minimal":
        parser.add_argument(size, dest="light", action="append_const", const=size, default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="instr-bench-", dir=TOOLS) as folder:
        small, large = (study(Path(folder), ranks, options.light, options.rounds)
                        for ranks in (options.ranks // 10, options.ranks))
    for name, value, target in [
            ("merge / reading every dataset", large["merge"][0] / large["read"][0], 1.5),
            ("merge's memory, MB", large["memory"] / MB, 512),
            ("growth for ten times the ranks", large["merge"][0] / small["merge"][0], 12),
            ("report / merge", large["report"][0] / large["merge"][0], 0.1)]:
        print(f"{name:32}{value:8.2f}   target {target:<5}", "met" if value <= target else "MISSED")


if __name__ == "__main__":
    main()
