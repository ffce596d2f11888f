"""Runs the sampler's test programs, and reads their stacks with h5py and nm alone."""
import functools
import subprocess
import time
from collections import namedtuple
from pathlib import Path

CLOCK_MONOTONIC_COARSE = 6
NOT_MEASURED = -2**63
MARKERS = {1: "[incomplete]", 2: "[folded]", 3: "[no module]", 4: "[kernel]", 5: "[unsampled]",
           6: "[searched]", 7: "[instr]"}

Frame = namedtuple("Frame", "function path")


@functools.lru_cache(maxsize=None)
def functions_in(path):
    listing = "".join(subprocess.run(["nm", "-S", "--defined-only", *table, path], text=True,
                                     capture_output=True).stdout for table in ([], ["-D"]))
    return [(int(words[0], 16), int(words[1], 16), words[3].split("@")[0])
            for words in map(str.split, listing.splitlines()) if len(words) == 4]


class Samples:
    """One rank's profile. Each row gains `frames`, innermost first."""

    def __init__(self, job, rank=0, path=None):
        self.table = functools.partial(job.rows, rank=rank, path=path)
        self.modules = {row["id"]: row for row in self.table("core/modules")}
        self.events = {row["event"]: row for row in self.table("sampler/events")}
        self.warnings = " ".join(row["text"] for row in self.table("core/warnings"))
        nodes = {row["id"]: row for row in self.table("core/stacks")}
        frame_at = functools.lru_cache(maxsize=None)(self.frame_at)
        self.rows = self.table("sampler/profile")
        for row in self.rows:
            node = row["stack"]
            row["frames"] = [] if node in nodes else [Frame("[folded]", None)]
            while node in nodes:
                row["frames"].append(frame_at(nodes[node]["address"]))
                node = nodes[node]["parent"]

    def frame_at(self, cell):
        if cell in MARKERS:
            return Frame(MARKERS[cell], None)
        path, address = self.modules[cell >> 48]["path"], cell & (2**48 - 1)
        return Frame(next((name for start, size, name in functions_in(path)
                           if start <= address < start + size), None), path)

    def under(self, function, event="cpu-time"):
        return [row for row in self.rows if row["event"] == event
                and any(frame.function == function for frame in row["frames"])]

    def seconds(self, function):
        return sum(row["weight"] for row in self.under(function)) / 1e9

    def share(self, function):
        """Of all samples."""
        return (sum(row["samples"] for row in self.under(function))
                / sum(row["samples"] for row in self.rows))


def build(job, source, *flags, mpi=True):
    if not mpi:
        flags = (*flags, "-DWITHOUT_MPI", *job.installation.libinstr_flags)
    return job.build(source, *flags, compiler=None if mpi else "cc")


def tick_period():
    """Of the kernel's tick, in nanoseconds; None where samples may not ride on it."""
    tickless = Path("/sys/devices/system/cpu/nohz_full")
    if tickless.exists() and tickless.read_text()[:1].isdigit():
        return None
    return round(1e9 * time.clock_getres(CLOCK_MONOTONIC_COARSE))


def refusal(job, source):
    """What to put before a command so that samples come from `source`, perf or timer."""
    return [job.build("refuse_perf.c", compiler="cc"), "EACCES"] if source == "timer" else []


def play(job, program, scenario, source="perf", mpi=True, preload=True, ranks=1, timed=False,
         **settings):
    """Runs a scenario to its end, and returns the lines that it printed on the way."""
    command = [*refusal(job, source), build(job, program, mpi=mpi), scenario]
    environment = {"INSTR_SAMPLE": "cpu-time@1M", **settings}
    if mpi:
        done = job.mpirun(*command, ranks=ranks, env=environment, timed=timed)
    else:
        environment["LD_PRELOAD"] = job.installation.preload if preload else ""
        done = job.run(*command, env=environment, timed=timed)
    assert done.stdout.endswith("done\n"), done.stderr
    return done.stdout.splitlines()[:-1]


def build_libraries(job, *flags):
    """Two libraries that differ only in the name of a function."""
    return [job.build("sampled_library.c", "-shared", "-fPIC", f"-DWORK=work_{name}", *flags,
                      compiler="cc", name=f"lib{name}.so") for name in ("one", "two")]


def run_storm(job, seconds, source):
    """Returns its samples, having checked that it ended well and that names stayed apart."""
    done = job.mpirun(*refusal(job, source), job.build("storm.cpp", "-ldl"), seconds,
                      *build_libraries(job), ranks=1, timeout=60,
                      env={"INSTR_SAMPLE": "4000Hz", "INSTR_FLUSH": "100ms"})
    assert done.stdout == "done\n", done.stderr
    samples = Samples(job)
    threads = [{row["thread"] for row in samples.under(name)} for name in ("work_one", "work_two")]
    assert not threads[0] & threads[1]
    return samples
