"""Prints the wrappers' C source, or the functions that the table has not classified."""
import argparse
import subprocess
import sys
from pathlib import Path

from .emit import source
from .entries import entries_of
from .probe import Tools, probe
from .table import Table


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator", description=__doc__)
    parser.add_argument("--table", type=Path, required=True)
    parser.add_argument("--compiler", required=True, help="with the flags that find mpi.h")
    parser.add_argument("--link-flags", required=True)
    parser.add_argument("--objdump", default="objdump")
    parser.add_argument("--unclassified", action="store_true")
    options = parser.parse_args()

    table = Table(options.table)
    mpi = probe(Tools(options.compiler, options.objdump, options.link_flags))
    unclassified = " ".join(sorted(name for name in mpi.functions if not table.classifies(name)))
    if options.unclassified:
        print(unclassified)
        return
    if unclassified:
        print(f"{options.table}: warning: not classified, so not measured: {unclassified}",
              file=sys.stderr)
    sys.stdout.write(source(entries_of(table, mpi), mpi.libraries))


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot generate the MPI wrappers: {error}")
