"""The view of files, against the programs' own counts and clocks."""
import os
import subprocess

import pytest

from harness import statistical
from report.reporting import flowing, line_of, only, read_csv, undocumented

WITH_IO = {"INSTR_PLUGINS": "io"}


def measure(job, *command, ranks=1, env=WITH_IO):
    """The report, and {function: [calls, bytes, seconds]} as the ranks printed them."""
    told = {}
    for line in job.mpirun(*command, ranks=ranks, env=env).stdout.splitlines():
        function, *figures = line.split()
        told[function] = [a + float(b) for a, b in zip(told.get(function, [0, 0, 0]), figures)]
    return job.report(), told


def file_named(job, report, name, interface):
    return only(report["files"], name=str(job.folder / name), interface=interface)


def moved_by(report, caller, member):
    """The rows whose innermost function is `caller`, and that moved something."""
    return [row for row in report["file_paths"] if caller in row["path"][-1] and row[member]]


@statistical
@pytest.mark.parametrize("scenario, size", [("small", 1024), ("large", 8 << 20)])
def test_callers_of_one_helper_get_their_own_calls_bytes_and_time(job, scenario, size):
    report, told = measure(job, job.build("files/writers.c"), scenario)
    state = file_named(job, report, "state-0", "posix")
    calls, size_in_all, seconds = map(sum, zip(*told.values()))
    assert (state["requests"], state["bytes_written"]) == (calls, size_in_all)
    assert (state["calls"], state["opens"], state["syncs"]) == (calls + 3, 1, 1)
    assert state["sizes"] == [{"from_bytes": size, "requests": calls}]
    assert state["bandwidth"] == pytest.approx(size_in_all / state["time_s"])
    writes = moved_by(report, "put", "bytes_written")
    assert sum(row["bytes_written"] for row in writes) == pytest.approx(size_in_all, abs=1)
    # The program's clock also holds what instr spends between the calls.
    own = only(report["overhead"]["parts"], part="file calls")["time_s"]
    assert 0.9 * (seconds - own) <= sum(row["time_s"] for row in writes) <= seconds
    for function, (its_calls, its_bytes, its_seconds) in told.items():
        [row] = [row for row in writes if row["path"][-2] == function]
        assert (row["calls"], row["bytes_written"]) == \
            pytest.approx((its_calls, its_bytes), rel=0.1)
        assert row["time_s"] == pytest.approx(its_seconds - own * its_calls / calls, rel=0.1)
        assert row["estimated"] == (scenario == "small")
    assert f"writers.c:{line_of('files/writers.c', 'fields')}" in \
        [row["lines"][-2] for row in writes]
    log = file_named(job, report, "log-0", "stdio")
    assert (log["requests"], log["bytes_written"], log["opens"]) == (100, 1000, 1)
    assert undocumented(report) == set()
    text = job.instr("report", "--files").stdout
    assert "from save_fields" in text and "Not measured" not in text


@statistical
@pytest.mark.parametrize("env", [{}, WITH_IO], ids=["default", "io"])
def test_mpi_io_has_names_and_is_counted_once(job, env):
    report, told = measure(job, job.build("files/writers.c"), "mpi", ranks=2, env=env)
    calls, size, seconds = told["save_together"]
    shared = only(report["files"], name=str(job.folder / "shared"))
    assert (shared["interface"], shared["bytes_written"], shared["bytes_read"], shared["opens"]) \
        == ("mpi-io", size, 2000, 2)
    [row] = moved_by(report, "save_together", "bytes_written")
    assert (row["function"], row["calls"], row["estimated"]) == \
        ("MPI_File_write_at_all", calls, False)
    assert row["time_s"] == pytest.approx(seconds, rel=0.1)
    ahead = file_named(job, report, "ahead", "mpi-io")
    assert (ahead["bytes_read"], ahead["bytes_written"], ahead["opens"], ahead["bandwidth"]) == \
        (8000, 0, 0, None)
    assert only(report["files"], name="[failed to open]")["opens"] == 2
    assert file_named(job, job.report("--rank", 1), "shared", "mpi-io")["bytes_written"] == size / 2
    assert [row["measured"] for row in report["file_interfaces"]] == [bool(env), bool(env), True]
    text = flowing(job.instr("report", "--files").stdout)
    assert "mpi-io shared" in text and ("instr run --plugins io" in text) == (not env)


@pytest.mark.parametrize("flags", [(), ("-DF08",)], ids=["mpi", "mpi_f08"])
def test_fortran_is_seen_through_its_runtime(job, flags):
    report, _ = measure(job, job.build("files/units.F90", *flags))
    for caller, name, size in [("save_field", "field", 800000), ("save_table", "table", 50000),
                               ("save_together", "together", 8000)]:
        rows = moved_by(report, caller, "bytes_written")
        assert sum(row["bytes_written"] for row in rows) == size
        assert {row["name"] for row in rows} == {str(job.folder / name)}
    assert "gfortran" in moved_by(report, "save_field", "bytes_written")[0]["through"]


def test_cpp_is_seen_through_its_streams(job):
    report, _ = measure(job, job.build("files/streams.cpp"))
    for caller, member in [("save_mesh", "bytes_written"), ("load_mesh", "bytes_read")]:
        rows = moved_by(report, caller, member)
        assert sum(row[member] for row in rows) == 50000
        assert rows[0]["through"].startswith("std::")


@pytest.mark.parametrize("interface", ["posix", "mpi-io"])
def test_hdf5_is_seen_through(job, interface):
    mpi = "mpich" if job.installation.is_mpich else "openmpi"
    package = "hdf5-serial" if interface == "posix" else f"hdf5-{mpi}"
    flags = subprocess.run(["pkg-config", "--cflags", "--libs", package], capture_output=True,
                           text=True)
    if flags.returncode:
        pytest.skip(f"needs {package}")
    report, _ = measure(job, job.build("files/datasets.c", *flags.stdout.split()))
    row = only(moved_by(report, "save_dataset", "bytes_written"), through="H5Dwrite")
    assert (row["interface"], row["bytes_written"]) == (interface, 8000000)
    assert only(report["files"], name=str(job.folder / "values.h5"))["interface"] == interface


def test_many_files_fold_and_keep_their_call_path(job):
    report, told = measure(job, job.build("files/writers.c"), "many")
    calls, size, _ = told["scatter_files"]
    rows = [row for row in report["files"] if row["interface"] == "posix"]
    assert len(rows) <= 2049 and only(rows, name="[other]")["opens"] > 0
    assert sum(row["bytes_written"] for row in rows) == size
    [row] = moved_by(report, "put", "bytes_written")
    assert (row["path"][-2], row["calls"], row["files"]) == ("scatter_files", calls, None)


def test_a_files_name_stays_text(job):
    name = "=a\x1b[31m<b>%s\udcff"
    report, _ = measure(job, job.build("files/writers.c"), "mpi", name)
    assert os.path.basename(report["files"][0]["name"]) == name[:-1] + "\ufffd"
    text = job.instr("report", "--files").stdout
    assert r"=a\x1b[31m<b>%s" in text and "\x1b" not in text
    assert read_csv(job, "--files")[0]["interface"] == "mpi-io"
