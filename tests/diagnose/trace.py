"""The waiting in a trace from apps/tracer.c: each call's time until its partner came."""
import collections
import subprocess


def preload(job):
    front, back = (job.build("tracer.c", "-shared", "-fPIC", *flags, name="tracer.so")
                   for flags in (["-DFRONT"], []))
    return f"{front}:{job.installation.preload}:{back}"


def read(path):
    """Returns the calls, each with what it needed of the other rank; and when each such thing was
    posted here."""
    calls, posted, operations, requests = [], {}, [], {}
    counts = collections.Counter()
    other_end = {"S": "R", "R": "S", "C": "C"}
    for line in path.read_text().splitlines():
        words = line.split()
        if len(words) == 3:
            operations.append(words)
            continue
        start, needs = float(words[2]), []
        for kind, tag, request in operations:
            if kind == "W":
                needs += requests.pop(request, [])
            elif kind == "P":
                needs.append(("S", tag, counts["R", tag] + 1))
            else:
                counts[kind.upper(), tag] += 1
                posted[kind.upper(), tag, counts[kind.upper(), tag]] = start
                need = (other_end[kind.upper()], tag, counts[kind.upper(), tag])
                (needs if kind.isupper() else requests.setdefault(request, [])).append(need)
        calls.append((words[0], words[1], start, float(words[3]), needs))
        operations = []
    return calls, posted


def waiting(folder):
    """Returns it by rank, and by MPI function and caller."""
    traces = [read(folder / f"trace.{rank}") for rank in (0, 1)]
    by_rank, by_site = [0, 0], collections.Counter()
    for rank, (calls, _) in enumerate(traces):
        theirs = traces[1 - rank][1]
        for function, caller, start, end, needs in calls:
            came = [theirs[need] for need in needs if theirs.get(need, end + 1) <= end]
            wait = max([start, *came]) - start
            by_rank[rank] += wait
            by_site[function, caller] += wait
    names = subprocess.run(["c++filt", *(caller for _, caller in by_site)], capture_output=True,
                           text=True, check=True).stdout.splitlines()
    return by_rank, {(function, name): wait
                     for ((function, _), wait), name in zip(by_site.items(), names)}
