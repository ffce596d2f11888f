"""A recipe for Spack 1.0 or later. docs/installing.md says how to use it."""
import os

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import depends_on, license, requires, version


class Instr(AutotoolsPackage):
    """An MPI-aware profiler and instrumentation library."""

    url = f"file://{os.getcwd()}/instr-1.1.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    version("1.1.0")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # For libstdc++'s demangler.
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("elfutils")
    depends_on("hdf5@1.10.7: ~mpi")
    depends_on("hwloc@2.1:")
    depends_on("jansson")
    depends_on("otf2@3:")
    depends_on("libdeflate")
    depends_on("libpfm4")
    depends_on("mpi")
    depends_on("zlib-api")

    def configure_args(self):
        return [f"MPICC={self.spec['mpi'].mpicc}", "OTHER_MPICC=",
                f"PYTHON={self.spec['python'].command.path}"]
