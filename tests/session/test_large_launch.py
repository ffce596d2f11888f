"""What each rank of a large launch asks of its node and of the file system."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from session.traced import calls_by_process

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


def model_node(root, cpus=256):
    """The sysfs of two packages, with two CPUs to a core."""
    def write(path, text):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{text}\n")

    def mask(first, count):
        digits = f"{(2**count - 1) << first:0{cpus // 4}x}"
        return ",".join(re.findall(".{8}", digits))
    write("sys/devices/system/cpu/online", f"0-{cpus - 1}")
    write("proc/cpuinfo", "")
    for cpu in range(cpus):
        folder, package = f"sys/devices/system/cpu/cpu{cpu}/topology", 2 * cpu // cpus
        write(f"{folder}/core_id", cpu // 2)
        write(f"{folder}/physical_package_id", package)
        write(f"{folder}/core_cpus", mask(cpu // 2 * 2, 2))
        write(f"{folder}/package_cpus", mask(package * cpus // 2, cpus // 2))


def test_one_rank_of_a_node_discovers_its_topology(job):
    model_node(job.folder / "model")
    left_before = set(Path("/dev/shm").glob("instr-*"))
    inside = ["env", f"HWLOC_FSROOT={job.folder}/model", "HWLOC_THISSYSTEM=1",
              "HWLOC_COMPONENTS=-x86"]
    opened = {}
    for preload in False, True:
        ranks = calls_by_process(job, "open,openat", job.build("session/endings.c"), "finish",
                                 ranks=4, inside=inside, preload=preload)["rank"]
        opened[preload] = sorted(
            sum(bool(re.search(r"model|system/(cpu|node)|cpuset|instr-topology|libhwloc", call))
                for call in calls) for calls in ranks)
    added = [run - bare for run, bare in zip(opened[True], opened[False])]
    assert max(added[:3]) <= 20 and added[3] > 500
    rows = [job.rows("core/placement", rank)[0] for rank in range(4)]
    assert {(row["node_cpus"], row["node_cores"]) for row in rows} == {(256, 128)}
    assert len({row["layout"] for row in rows}) == 1
    assert set(Path("/dev/shm").glob("instr-*")) <= left_before


def test_nothing_is_left_when_only_some_ranks_are_measured(job):
    left_before = set(Path("/dev/shm").glob("instr-*"))
    program = job.build("session/endings.c")
    job.run(*job.mpi_command(job.installation.instr, "run", program, "finish", ranks=1,
                             preload=False), ":", "-n", 1, program, "finish")
    assert len(job.rank_files()) == 1
    assert set(Path("/dev/shm").glob("instr-*")) <= left_before


def test_sealing_ignores_the_jobs_library_path(job):
    folders = [job.folder / f"module{number}" for number in range(20)]
    for folder in folders:
        folder.mkdir()
    needed = subprocess.check_output(["objdump", "-p", job.installation.instr], text=True)
    (folders[0] / re.search(r"libhdf5\S*", needed)[0]).write_text("the job's own HDF5")
    [seal] = calls_by_process(job, "%file", job.build("session/endings.c"), "finish", ranks=1,
                              env={"LD_LIBRARY_PATH": ":".join(map(str, folders))})["seal"]
    assert len(job.rank_files()) == 1
    by_name = [call for call in seal if '"", ' not in call]
    assert 10 < len(by_name) <= 100 and not any("module" in call for call in by_name)


@pytest.mark.parametrize("ranks, syncs", [(2, 2), (100_000, 0)])
def test_the_ranks_of_a_large_job_do_not_all_sync_at_its_end(job, ranks, syncs):
    library = job.build("session/pretend_size.c", "-shared", "-fPIC")
    traced = calls_by_process(job, "fsync,fdatasync,sync_file_range",
                              job.build("session/endings.c"), "finish", ranks=1,
                              preload=f"{library}:{job.installation.preload}", env={"RANKS": ranks})
    calls = [call.partition("(")[0] for call in traced["seal"][0]]
    assert calls.count("fsync") == syncs and len(calls) == 2
    assert len(job.rank_files()) == 1
