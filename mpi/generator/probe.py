"""Asks the installed MPI what it declares and exports."""
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, FrozenSet, List, Optional, Sequence, Set

HEADERS = """
#include <mpi.h>
#if defined(OPEN_MPI) && !defined(MPI_ABI_VERSION)
#include <mpi-ext.h>
#endif
"""

FORTRAN_LIBRARIES: Dict[str, Sequence[str]] = {
    "open_mpi": ["mpi_mpifh", "mpi_usempif08"], "mpich": ["mpichfort", "mpifort"], "standard": []}


@dataclass(frozen=True)
class Tools:
    """Command lines and flags, as the Makefile has them."""
    family: str
    compiler: str
    objdump: str
    link_flags: str


@dataclass(frozen=True)
class InstalledMpi:
    parameters: Dict[str, List[str]]  # of each function that returns an error code
    functions: FrozenSet[str]  # the C library's
    fortran_symbols: FrozenSet[str]
    libraries: List[Path]  # by their sonames; the C library's come first


def _output(command: str, *arguments: str, text: str = "") -> str:
    return subprocess.run([*shlex.split(command), *arguments], input=text, check=True,
                          stdout=subprocess.PIPE, universal_newlines=True).stdout


def _prototypes(source: str) -> Dict[str, List[str]]:
    found = re.findall(r"\bint\s+(MPIX?_\w+)\s*\(([^;()]*)\)", source)
    return {name: [] if text.strip() == "void" else [" ".join(p.split()) for p in text.split(",")]
            for name, text in found}


def _find_library(tools: Tools, name: str) -> Optional[Path]:
    file = f"lib{name}.so"
    folders = [flag[2:] for flag in shlex.split(tools.link_flags) if flag.startswith("-L")]
    candidates = [Path(folder) / file for folder in folders]
    candidates.append(Path(_output(tools.compiler, f"-print-file-name={file}").strip()))
    return next((path.resolve() for path in candidates if path.exists()), None)


def _exports(tools: Tools, libraries: Sequence[Path]) -> Set[str]:
    lines = [line for library in libraries
             for line in _output(tools.objdump, "-T", str(library)).splitlines()]
    return {line.split()[-1] for line in lines if " DF " in line and "*UND*" not in line}


def _by_soname(tools: Tools, library: Path) -> Path:
    soname = re.search(r"SONAME\s+(\S+)", _output(tools.objdump, "-p", str(library)))
    return library.with_name(soname.group(1)) if soname else library


def probe(tools: Tools) -> InstalledMpi:
    source = _output(tools.compiler, "-E", "-P", "-x", "c", "-", text=HEADERS)

    def find_all(names: Sequence[str]) -> List[Path]:
        return [path for path in (_find_library(tools, name) for name in names) if path]

    fortran = find_all(FORTRAN_LIBRARIES[tools.family])
    linked = find_all(re.findall(r"(?:^|\s)-l(mpi\S*)", tools.link_flags))
    c_libraries = [path for path in linked if path not in fortran]
    functions = {name for name in _exports(tools, c_libraries)
                 if re.fullmatch(r"MPIX?_[A-Z]\w*[a-z]\w*", name)}
    if "MPI_Init" not in functions:
        raise ValueError(f"no shared MPI library is among '{tools.link_flags}'; set MPICC to an "
                         "MPI that was built with shared libraries")
    return InstalledMpi(_prototypes(source), frozenset(functions),
                        frozenset(_exports(tools, fortran)),
                        [_by_soname(tools, path) for path in c_libraries + fortran])
