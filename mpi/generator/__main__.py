"""Writes the stubs and wrappers, or prints the functions that the table has not classified."""
import argparse
import subprocess
import sys
from pathlib import Path

from . import emit
from .entries import entries_of
from .probe import Tools, probe
from .table import Table


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator", description=__doc__)
    parser.add_argument("--table", type=Path, required=True)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--objdump", default="objdump")
    parser.add_argument("--mpi", action="append", required=True, metavar="FAMILY:CPPFLAGS:LIBS")
    parser.add_argument("--output", type=Path, help="the folder to write to")
    options = parser.parse_args()

    table = Table(options.table)
    mpis = {family: probe(Tools(family, f"{options.compiler} {flags}", options.objdump, libraries))
            for family, flags, libraries in (text.split(":", 2) for text in options.mpi)}
    unclassified = " ".join(sorted({name for mpi in mpis.values() for name in mpi.functions
                                    if not table.classifies(name)}))
    if not options.output:
        print(unclassified)
        return
    if unclassified:
        print(f"{options.table}: warning: not classified, so not measured: {unclassified}",
              file=sys.stderr)
    entries = {family: entries_of(table, mpi) for family, mpi in mpis.items()}
    numbering = emit.Numbering(entry for listed in entries.values() for entry in listed)
    for family, mpi in mpis.items():
        (options.output / f"wrappers_{family}.c").write_text(
            emit.layer(entries[family], mpi.libraries, numbering))
    # Last, since make takes it to stand for all.
    (options.output / "stubs.c").write_text(emit.stubs(list(mpis), numbering))


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot generate the MPI wrappers: {error}")
