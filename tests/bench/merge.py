"""The merge of many ranks, against one thread that only reads their files. `make bench-merge`.

With --against INSTR SYNTH_RUN, another build's `instr` takes turns at merging a run from its own
`synth-run`. Pass options in BENCH_MERGE_FLAGS."""
import argparse
import collections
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


def measure(*command, stdin=None, env=None):
    """Elapsed seconds, CPU seconds, and the peak memory of all its processes together."""
    start, before, peak = time.monotonic(), sum(os.times()[2:4]), 0
    process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL, env=env)
    while process.poll() is None:
        peak = max(peak, tree_memory(process.pid))
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - start, sum(os.times()[2:4]) - before, peak


def study(folder, ranks, options):
    run, profile, listing = folder / f"run-{ranks}", folder / f"{ranks}.h5", folder / "files"
    other_run, cache = folder / f"other-{ranks}", folder / "cache"
    written = subprocess.check_output([TOOLS / "synth-run", str(ranks), run, *options.light],
                                      text=True)
    if options.against:
        subprocess.check_output([options.against[1], str(ranks), other_run, *options.light])
    files = sorted(run.rglob("*.h5"))
    listing.write_text("".join(f"{file}\n" for file in files))
    merge = ["merge", "-j", "2", "--log-rows", str(options.log_rows), "-o", profile]
    trials = collections.defaultdict(list)
    for _ in range(options.rounds):
        with listing.open() as names:
            trials["read"].append(measure(TOOLS / "read-datasets", stdin=names))
        if options.against:
            trials["other merge"].append(measure(options.against[0], *merge, other_run))
        trials["merge"].append(measure(INSTR, *merge, run))
        trials["report"].append(measure(INSTR, "report", profile))
    for name in "first report", "second report":
        trials[name].append(measure(INSTR, "report", "-j", "2", run,
                                    env={**os.environ, "XDG_CACHE_HOME": str(cache)}))
    best = {name: tuple(map(min, zip(*times))) for name, times in trials.items()}
    best["memory"] = max(trial[2] for trial in trials["merge"])

    report = json.loads(subprocess.check_output([INSTR, "report", "--format", "json", profile]))
    slow_host = written.split()[-1]
    found = any(finding["kind"] == "slow_host" and slow_host in finding["text"]
                for finding in report["findings"])
    print(f"{ranks:,} ranks: {sum(file.stat().st_size for file in files) / MB:,.0f} MB of rank "
          f"files, a profile of {profile.stat().st_size / MB:,.0f} MB; "
          f"the slow host is {'found' if found else 'NOT FOUND'}")
    for name in trials:
        print(f"  {name:14}{best[name][0]:8.2f} s {best[name][1]:8.2f} s of CPU "
              f"{best[name][2] / MB:6.0f} MB", flush=True)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", nargs=2, metavar=("INSTR", "SYNTH_RUN"))
    parser.add_argument("--log-rows", type=int, default=4000000,
                        help="400 a rank gives a small run the shape of 10,000 ranks")
    parser.add_argument("--ranks", type=int, default=10000)
    parser.add_argument("--rounds", type=int, default=2)
    for size in "--light", "--minimal":
        parser.add_argument(size, dest="light", action="append_const", const=size, default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="instr-bench-", dir=TOOLS) as folder:
        small, large = (study(Path(folder).resolve(), ranks, options)
                        for ranks in (options.ranks // 10, options.ranks))
    ratios = [
        ("merge / reading every dataset", large["merge"][0] / large["read"][0], 1.5),
        ("merge's memory, MB", large["memory"] / MB, 512),
        ("growth for ten times the ranks", large["merge"][0] / small["merge"][0], 12),
        ("report / merge", large["report"][0] / large["merge"][0], 0.1),
        ("second report / first", large["second report"][0] / large["first report"][0], 0.1)]
    if options.against:
        for name, own, other in zip(["elapsed", "CPU"], large["merge"], large["other merge"]):
            ratios.append((f"merge / the other's, {name}", own / other, 0.5))
    for name, value, target in ratios:
        print(f"{name:32}{value:8.2f}   target {target:<5}", "met" if value <= target else "MISSED")


if __name__ == "__main__":
    main()
