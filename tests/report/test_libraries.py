"""Time by library, library calls, stripped code and short names. The runs are made up, with samples
at the addresses of real binaries, so every figure is known exactly."""
import re
import shutil

import pytest

from harness import SOURCE
from merge import rank_files
from merge.test_symbols import output
from report.reporting import flowing, line_of, only, section, undocumented

APPS = SOURCE / "tests/apps/libraries"
LIBC = output("gcc", "-print-file-name=libc.so.6").strip()
MS = 10**6


def functions(binary, *options):
    """The name and addresses of each, in order of address."""
    found = re.findall(r"^(\w+) (\w+) [tTW] ([^@\n]*)", output("nm", "-SCn", *options, binary), re.M)
    return [(name, range(int(start, 16), int(start, 16) + int(size, 16)))
            for start, size, name in found]


class Run:
    def __init__(self, job, compiler="g++", debug="-g", library="libkernels.so"):
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} is not installed")
        self.job, self.app, self.library = job, job.folder / "app", job.folder / library
        for name, flags in ("one", []), ("two", ["-DSECOND"]):
            source = shutil.copy(APPS / "program.cpp", job.folder / f"{name}.cpp")
            output(compiler, debug, "-O1", "-c", *flags, source, "-o", job.folder / f"{name}.o")
        output(compiler, job.folder / "one.o", job.folder / "two.o", "-o", self.app)
        self.library.parent.mkdir(exist_ok=True)
        output("gcc", "-g", "-O1", "-shared", "-fPIC", APPS / "kernels.c", "-o", self.library)
        self.modules = [self.app, self.library, LIBC]
        self.places = {}
        for number, binary in enumerate(self.modules, 1):
            for name, span in functions(binary, *["-D"] * (binary == LIBC)):
                name = name + "'" * (name in self.places and binary != LIBC)
                self.places.setdefault(name, [number * rank_files.MODULE + at for at in span])

    def record(self, *ranks):
        """Each rank is {path: milliseconds}. A path is of names, from main's callee on; a second
        function of one name has a prime. An integer is an address, and "MPI_x" a call."""
        for rank, paths in enumerate(ranks):
            stacks, samples = [], []
            for path, time in paths.items():
                call = path[-1] if str(path[-1]).startswith("MPI_") else ""
                frames = ["_start", "__libc_start_main", "main", *path[:len(path) - bool(call)]]
                for depth, frame in enumerate(frames):
                    address = frame if isinstance(frame, int) else self.places[frame][1]
                    stacks.append((len(stacks) + 1, len(stacks) if depth else 0, address))
                samples.append((0, call, len(stacks), time * MS))
            modules = [(number, str(path), re.search(r"ID: (\w+)", output("readelf", "-n", path))[1])
                       for number, path in enumerate(self.modules, 1)]
            with rank_files.create(self.job.folder / "run", rank, len(ranks)) as file:
                rank_files.add_code(file, modules, stacks)
                rank_files.add_samples(file, samples)
        return self

    def text(self, *options, **how):
        return self.job.instr("report", "run", *options, **how).stdout

    def rows(self, title, *options):
        """Without the headings and the bars."""
        return [re.sub(" [▏-██-▏]+", "", row) for row in section(self.text(*options), title)[1:]]

    def json(self):
        return self.job.report("run")
