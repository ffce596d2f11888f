"""Fortran in all three bindings, C++ and Python."""
import subprocess
import sys

import pytest

from harness import SOURCE
from harness.mpi_tables import assert_as_expected, assert_ring, by_function

BINDINGS = {"mpif.h": [], "use mpi": ["-DUSE_MPI"], "mpi_f08": ["-DUSE_F08"],
            "mpi_f08 without ierror": ["-DUSE_F08", "-DNO_IERROR"]}


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran(job, binding):
    program = job.build("mpi/bindings.F90", "-O0", "-ffree-line-length-none",
                        "-fallow-argument-mismatch", *BINDINGS[binding])
    job.mpirun(program)
    assert_as_expected(job, program, 2)
    assert "MPI_Barrier" not in by_function(job), "it was called in a pause"
    assert "reversed" in {row["name"] for row in job.rows("mpi/communicators")}
    assert (job.folder / "fortran data").stat().st_size == 16


def test_cpp_with_mpi_started_by_a_static_object(job):
    assert_ring(job, job.mpirun(job.build("mpi/ring.cpp", "-DOMPI_SKIP_MPICXX")))
    assert job.report()["run"]["complete"]


def test_mpi4py(job):
    ask = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; " \
          "print(MPI.Get_library_version())"
    version = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True).stdout
    job.mpirun(job.build("mpi/ring.c"), ranks=1, env={"INSTR_OUTPUT": "own"})
    info = job.rows("core/info", path=job.rank_files("own")[0])
    library = next(row["value"] for row in info if row["key"] == "mpi_library")
    if version.split()[:3] != library.split()[:3]:
        pytest.skip(f"no mpi4py is installed for {library}")
    (job.folder / "ring.py").write_text((SOURCE / "tests/apps/mpi/ring.py").read_text())
    assert_ring(job, job.mpirun(sys.executable, "ring.py"))
