"""What the tests of events, counters and placement share."""
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import SOURCE

NOT_MEASURED = -2**63
WRITES = "mem:0x10000000/8:w"  # to the word of tests/apps/watched.h
CPUS = sorted(os.sched_getaffinity(0))
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

needs_perf = pytest.mark.skipif(PARANOID > 2, reason="perf_event_paranoid refuses ordinary users")
needs_cpus_0_and_1 = pytest.mark.skipif(CPUS[:2] != [0, 1], reason="needs CPUs 0 and 1")


def copy_data(job, name):
    """A copy, which the job's user can read, of a file or folder beside the tests."""
    source = SOURCE / "tests/events" / name
    return (shutil.copytree if source.is_dir() else shutil.copy)(source, job.folder / name)


def refusing_perf(job, error):
    return [job.build("refuse_perf.c", compiler="cc"), error]


def json_of(job, command, *arguments, under=(), **how):
    done = job.run(*under, job.installation.instr, command, "--format", "json", *arguments, **how)
    return json.loads(done.stdout)


def cpus_in(text):
    """The set that a list such as "0-3,8" stands for."""
    ranges = [part.split("-") for part in text.split(",")]
    return {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


def cores_of(cpus):
    """The cores that these CPUs are in, as sysfs has them: a set of sets of CPUs."""
    return {frozenset(cpus_in(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/"
                                   "thread_siblings_list").read_text())) for cpu in cpus}


def affinities(stdout):
    """What tests/apps/affinity.c printed: by rank, the CPUs of its three threads."""
    lines = sorted((line.split() for line in stdout.splitlines()), key=lambda words: int(words[0]))
    return [[cpus_in(word) for word in words[1:]] for words in lines]


def model_machine(job, identity, pmus=()):
    """A sysfs tree, as settings. `identity` is a MIDR, or x86's vendor, family and model."""
    files = {f"bus/event_source/devices/{name}": text for name, text in dict(pmus).items()}
    if isinstance(identity, int):
        files["devices/system/cpu/cpu0/regs/identification/midr_el1"] = f"{identity:#018x}"
    else:
        files["devices/system/cpu/modalias"] = (
            "cpu:type:x86,ven{:04X}fam{:04X}mod{:04X}:feature:,0000,0001".format(*identity))
    for name, text in files.items():
        path = job.folder / "sys" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    # This does not load, so libpfm4 has no say.
    (job.folder / "libpfm.so.4").write_text("")
    return {"SYSFS_PATH": job.folder / "sys", "LD_LIBRARY_PATH": job.folder}
