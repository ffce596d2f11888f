"""A copy of the staged installation that any user can read, and programs built against it."""
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD"])


def mpi_tool(name):
    """The sibling of MPICC, such as mpifort.mpich for mpicc.mpich."""
    mpicc = Path(shutil.which(os.environ.get("MPICC", "mpicc")))
    tool = mpicc.with_name(mpicc.name.replace("mpicc", name).replace("mpiexec_abi", "mpiexec"))
    if not tool.exists():
        pytest.skip(f"there is no {tool.name}")
    return str(tool)


class Installation:
    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="instr-test-"))
        self.root.chmod(0o755)
        self.prefix = self.root / "prefix"
        shutil.copytree(os.environ["TEST_PREFIX"], self.prefix, symlinks=True)
        self.instr = self.prefix / "bin/instr"
        self.lib = self.prefix / "lib"
        self.preload = self.lib / "libinstr-mpi.so"
        self.mpiexec = mpi_tool("mpiexec")
        version = subprocess.run([self.mpiexec, "--version"], capture_output=True, text=True)
        self.is_mpich = "HYDRA" in version.stdout
        # That wrapper gives programs no run path.
        mpicc = Path(mpi_tool("mpicc"))
        self.is_standard_abi = mpicc.name == "mpicc_abi"
        self.mpi_flags = [f"-Wl,-rpath,{mpicc.parents[1]}/lib"] if self.is_standard_abi else []
        self.libinstr_flags = [f"-L{self.lib}", f"-Wl,-rpath,{self.lib}", "-linstr"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.root, ignore_errors=True)

    def has_function(self, name):
        """Whether the MPI under test declares it."""
        header = subprocess.run([mpi_tool("mpicc"), "-E", "-x", "c", "-"], input="#include <mpi.h>",
                                capture_output=True, text=True, check=True).stdout
        return re.search(rf"\b{name}\b", header) is not None

    def build(self, source, *flags, compiler=None, name=None):
        """Compiles a file, named from tests/apps, once per set of flags. By default with MPI."""
        source = SOURCE / "tests/apps" / source
        wrapper = {".c": "mpicc", ".cpp": "mpicxx"}.get(source.suffix, "mpifort")
        command = [compiler or mpi_tool(wrapper), "-g", "-O2", "-pthread", "-D_GNU_SOURCE",
                   f"-I{self.prefix}/include", f"-I{SOURCE}/tests/apps", str(source),
                   *map(str, flags), *self.mpi_flags, "-lm"]
        folder = self.root / "apps" / hashlib.sha1(repr(command).encode()).hexdigest()[:10]
        program = folder / (name or source.stem)
        if not program.exists():
            folder.mkdir(parents=True, exist_ok=True)
            done = subprocess.run([*command, "-o", program], cwd=folder, capture_output=True,
                                  text=True)
            assert done.returncode == 0, done.stderr
        return program
