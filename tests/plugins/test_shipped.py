"""The shipped plugins, each against amounts that the test knows."""
import os
import resource
import shutil
from pathlib import Path

import pytest

from harness import SOURCE, statistical

MEGABYTE = 1 << 20


def measure(job, scenario, plugins="", ranks=2, **env):
    result = job.mpirun(job.build("plugins/subject.c"), scenario, ranks=ranks,
                        env={"INSTR_PLUGINS": plugins, **env})
    return result, job.report()["plugins"]


def keyed(rows, key):
    return {row[key]: row for row in rows}


def write_tree(job, files):
    for name, text in files.items():
        path = job.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        path.chmod(0o666)


@statistical
def test_os(job):
    result, plugins = measure(job, "os", ranks=1)
    [row] = plugins["os"]["process"]
    assert 200 * MEGABYTE <= row["peak_memory"] <= 300 * MEGABYTE
    assert row["resident_memory"] <= row["peak_memory"] - 190 * MEGABYTE
    assert row["minor_faults"] == pytest.approx(200 * MEGABYTE / resource.getpagesize(), rel=0.1)
    assert 100 <= row["voluntary_switches"] <= 400
    assert 0.15 <= row["user_time_s"] < 0.7 and row["system_time_s"] > 0
    if Path("/proc/self/sched").exists():
        assert row["migrations"] >= int(result.stdout.split()[0])
    if Path("/proc/self/schedstat").exists():
        assert row["run_queue_delay_s"] > 0.1
    assert "peak" in job.instr("report").stdout


@pytest.mark.parametrize("flags", [(), ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")])
def test_io_counts_known_bytes_and_leaves_mpi_io_to_mpi(job, flags):
    job.mpirun(job.build("plugins/subject.c", *flags), "files", env={"INSTR_PLUGINS": "io"})
    report = job.report()
    moved = {os.path.basename(row["file"]): (row["calls"], row["bytes_read"], row["bytes_written"])
             for row in report["plugins"]["io"]["files"]}
    assert moved == {"posix-0": (10, 500, 7000), "posix-1": (10, 500, 7000),
                     "stdio-0": (6, 210, 210), "stdio-1": (6, 210, 210),
                     "temporary-0": (2, 20, 30), "temporary-1": (2, 20, 30),
                     "folder-0": (1, 0, 0), "folder-1": (1, 0, 0), "[failed to open]": (2, 0, 0)}
    assert (job.folder / "posix-0").stat().st_mode & 0o777 == 0o640
    lines = (SOURCE / "tests/apps/plugins/subject.c").read_text().splitlines()
    [line] = {row["site"]["line"] for row in report["plugins"]["io"]["sites"]
              if row["function"] == "write" and "posix" in row["file"]}
    assert "the writing line" in lines[line - 1]
    assert keyed(report["mpi"], "function")["MPI_File_write_at"]["calls"] == 2
    assert "posix-0" in job.instr("report").stdout


def test_io_sees_the_dump_that_lammps_writes(job):
    example = Path("/usr/share/lammps/examples/melt/in.melt")
    if not (shutil.which("lmp") and example.exists()) or job.installation.is_mpich:
        pytest.skip("needs lammps and lammps-examples, built for this MPI")
    script = example.read_text().replace("#dump\t\tid", "dump id").replace("250", "50")
    (job.folder / "in.melt").write_text(script)
    job.mpirun("lmp", "-in", "in.melt", env={"INSTR_PLUGINS": "io"})
    dump = job.folder / "dump.melt"
    row = keyed(job.report()["plugins"]["io"]["files"], "file")[str(dump)]
    assert row["bytes_written"] == dump.stat().st_size > 100000


def test_energy_follows_a_wrapping_counter_once_per_node(job):
    zones = {"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "dram",
             "intel-rapl-mmio:0": "package-0"}
    base = "sys/class/powercap"
    for zone, name in zones.items():
        write_tree(job, {f"{base}/{zone}/name": name, f"{base}/{zone}/energy_uj": 262000000000,
                         f"{base}/{zone}/max_energy_range_uj": 262143328850})
    write_tree(job, {
        "step-1": f"for zone in {base}/*; do echo 262100000000 >$zone/energy_uj; done",
        "step-2": f"echo 6671150 >{base}/intel-rapl:0/energy_uj"})
    _, plugins = measure(job, "steps", "energy", INSTR_ENERGY_ROOT=job.folder)
    assert {row["zone"]: row["energy"] for row in plugins["energy"]["zones"]} == \
        {"package-0": 150000000, "package-0/core": 100000000, "package-0/dram": 100000000}
    assert [row["energy"] for row in plugins["energy"]["total"]] == [250000000]
    assert "250 J" in job.instr("report").stdout


def test_energy_from_a_counter_that_never_moves_is_not_measured(job):
    zone = "sys/class/powercap/intel-rapl:0"
    write_tree(job, {f"{zone}/name": "package-0", f"{zone}/energy_uj": 0})
    measure(job, "steps", "energy", ranks=1, INSTR_ENERGY_ROOT=job.folder)
    assert [row["energy"] for table in ("zones", "total") for row in job.rows(f"energy/{table}")] \
        == [-1 << 63] * 2


def test_energy_that_cannot_be_read_names_the_cure(job):
    write_tree(job, {"sys/class/powercap/intel-rapl:0/energy_uj": 5})
    (job.folder / "sys/class/powercap/intel-rapl:0/energy_uj").chmod(0)
    result, plugins = measure(job, "steps", "energy", INSTR_ENERGY_ROOT=job.folder)
    assert result.stderr.count("chmod") == 1 and "energy" not in plugins


def test_network_sees_real_loopback_traffic(job):
    if job.installation.is_mpich:
        pytest.skip("only Open MPI is told here to use TCP")
    before = int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())
    _, plugins = measure(job, "bulk", "network", OMPI_MCA_btl="self,tcp")
    after = int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())
    loopback = keyed(plugins["network"]["ports"], "port")["lo"]
    assert 20 * MEGABYTE <= loopback["bytes_sent"] <= after - before
    assert loopback["packets_received"] > 100


def test_network_reads_a_recorded_infiniband_node(job):
    base = "sys/class/infiniband/mlx5_0/ports/1/counters"
    line = "  eth0: {} 10 0 0 0 0 0 0 {} 20 0 0 0 0 0 0"
    write_tree(job, {
        f"{base}/port_rcv_data": 1000, f"{base}/port_xmit_data": 1 << 40,
        f"{base}/port_rcv_packets": 7, f"{base}/port_xmit_packets": 9,
        "proc/net/dev": "Inter-|\n face |\n" + line.format(100, 200),
        "step-1": f"echo 1250 >{base}/port_rcv_data; echo {(1 << 40) + 5} >{base}/port_xmit_data;"
                  f"echo 10 >{base}/port_rcv_packets; echo 4294967295 >{base}/port_xmit_packets;"
                  f"echo '{line.format(150, 30)}' >proc/net/dev"})
    _, plugins = measure(job, "steps", "network", INSTR_NETWORK_ROOT=job.folder)
    figures = ("bytes_received", "packets_received", "bytes_sent", "packets_sent")
    assert {row["port"]: [row[name] for name in figures] for row in plugins["network"]["ports"]} \
        == {"mlx5_0:1": [1000, 3, 20, None], "eth0": [50, 0, 30, 0]}


def test_mpit_sees_a_planted_backlog(job):
    if job.installation.is_mpich:
        pytest.skip("stock MPICH has no performance variables")
    measure(job, "backlog", "mpit")
    peaks = [keyed(job.rows("mpit/levels", rank), "variable")["pml_ob1_unexpected_msgq_length"]
             ["peak"] for rank in (0, 1)]
    assert peaks[0] <= 1 and 50 <= peaks[1] <= 51
    assert "unexpected" in job.instr("report").stdout


def test_mpit_leaves_out_what_a_counter_gains_in_a_pause(job):
    if job.installation.is_mpich:
        pytest.skip("stock MPICH has no performance variables")
    name = "coll_monitoring_a2a_count"
    _, plugins = measure(job, "barriers", "mpit", INSTR_MPIT_VARIABLES=name,
                         OMPI_MCA_pml="ob1,monitoring", OMPI_MCA_pml_monitoring_enable=1)
    if "mpit" not in plugins:
        pytest.skip("this Open MPI has no monitoring component")
    assert [(row["variable"], row["total"]) for row in job.rows("mpit/counters")] == [(name, 5)]


def test_mpit_follows_32_bit_counters_as_they_wrap(job):
    job.mpirun(job.build("plugins/narrow_counter.c", "-rdynamic"), ranks=1,
               env={"INSTR_PLUGINS": "mpit", "INSTR_MPIT_VARIABLES": "narrow"})
    assert [row["total"] for row in job.rows("mpit/counters")] == [10_000_000_100]


def test_mpit_survives_being_asked_for_everything(job):
    result, _ = measure(job, "backlog", "mpit", INSTR_MPIT_VARIABLES="*")
    assert result.stdout == "done\ndone\n"


def run_teams(job, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler} with its OpenMP runtime")
    mpi_flags = job.run(shutil.which(os.environ["MPICC"]), "-show").stdout.split()[1:]
    program = job.build("plugins/teams.c", "-fopenmp", *mpi_flags, compiler=compiler)
    return job.mpirun(program, ranks=1, env={"INSTR_PLUGINS": "openmp"})


@statistical
def test_openmp_finds_the_thread_that_waits(job):
    waited = float(run_teams(job, "clang").stdout)
    [region] = job.report()["plugins"]["openmp"]["regions"]
    assert (region["calls"], region["site"]["caller"]) == (3, "main")
    rows = job.rows("openmp/barriers")
    late, early = ({column: sum(row[column] for row in rows if (row["thread"] == 0) == is_main)
                    for column in ("barriers", "wait")} for is_main in (True, False))
    assert late["barriers"] == early["barriers"] == 3
    assert early["wait"] / 1e9 == pytest.approx(waited, rel=0.1)
    assert late["wait"] < early["wait"] / 4


def test_openmp_says_that_libgomp_has_no_ompt(job):
    assert "libgomp, which has no OMPT" in run_teams(job, "gcc").stderr
    assert "openmp" not in job.report()["plugins"]


def test_kokkos_kernels_and_regions(job, kernels):
    assert job.mpirun(kernels, env={"INSTR_PLUGINS": "kokkos"}).stdout == "45\n45\n"
    report = job.report()
    rows = keyed(report["plugins"]["kokkos"]["kernels"], "name")
    assert {name: (row["kind"], row["calls"]) for name, row in rows.items()} == \
        {"nap": ("for", 8), "add": ("reduce", 2)}
    [region] = report["regions"]
    assert region["name"] == "solve" and region["time_s"] >= rows["nap"]["time_s"] >= 0.08


def test_kokkos_started_before_mpi_is_told_what_to_set(job, kernels):
    env = {"INSTR_PLUGINS": "kokkos"}
    told = job.mpirun(kernels, "early", ranks=1, env=env).stderr
    variable = "KOKKOS_" + told.split("set KOKKOS_")[1].split("=")[0]
    env[variable] = job.installation.lib / "instr/kokkos.so"
    job.mpirun(kernels, "early", ranks=1, env=env)
    assert len(job.report()["plugins"]["kokkos"]["kernels"]) == 2


@pytest.mark.parametrize("release, variable", [(3, "PROFILE_LIBRARY"), (4, "TOOLS_LIBS")])
def test_a_static_kokkos_gets_only_the_variable_that_it_wants(job, release, variable):
    program = job.build("plugins/kokkos_variables.c", f"-DRELEASE={release}", name=f"k{release}")
    done = job.mpirun(program, ranks=1, env={"INSTR_PLUGINS": "kokkos"})
    assert done.stdout == f"KOKKOS_{variable}\n"
