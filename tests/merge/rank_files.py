"""Rank files written and read with h5py, from docs/reference/file-formats.md alone."""
import collections

import h5py
import numpy

from harness import BUILD

NOT_MEASURED = -2**63
MODULE = 1 << 48


def text(value):
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def records(names, rows, is_text):
    rows = [tuple(cell.encode() if isinstance(cell, str) else cell for cell in row) for row in rows]
    types = [f"S{max([len(row[i]) for row in rows], default=0) + 1}" if is_text[i] else "<i8"
             for i in range(len(names))]
    return numpy.array(rows, dtype=list(zip(names, types)))


def describe(dataset, columns, scope="rank", is_log=0, version=1, kept_level=0, lost=0):
    dataset.attrs["table"] = records(
        ["description", "scope", "is_log", "version", "kept_level", "lost"],
        [("", scope, is_log, version, kept_level, lost)], [1, 1, 0, 0, 0, 0])[0]
    dataset.attrs["columns"] = records(
        ["name", "type", "merge", "flags", "unit", "description"],
        [(*column, 0, "", "") for column in columns], [1, 1, 1, 0, 1, 1])


def add_table(file, name, columns, rows, **facts):
    """`columns` is "name:type:rule ...". Returns the dataset."""
    columns = [column.rsplit(":", 2) for column in columns.split()]
    data = records([column[0] for column in columns], rows,
                   [column[1] == "string" for column in columns])
    dataset = file.create_dataset(name, data=data)
    describe(dataset, columns, **facts)
    return dataset


def create(folder, rank, ranks, **header):
    """An open rank file without tables."""
    folder.mkdir(parents=True, exist_ok=True)
    file = h5py.File(folder / f"rank-{rank:05}.h5", "w")
    header = {"format": "instr-rank", "format_version": 1, "run_key": "test", "host": "host",
              "state": "finished", "rank": rank, "ranks": ranks, "pid": 1, "start_unix_ns": 2**62,
              "wall_ns": 10**9, "paused_ns": 0, "next_flush_ns": 0, "torn": 0, **header}
    for name, value in header.items():
        file.attrs[name] = numpy.bytes_(value) if isinstance(value, str) else value
    return file


def add_code(file, modules, stacks):
    add_table(file, "core/modules", "id:integer:key path:string:last build_id:string:last", modules)
    add_table(file, "core/stacks", "id:integer:key parent:integer:last address:address:last",
              stacks)


def add_samples(file, rows, available=1, period=None):
    """Rows of thread, mpi_function, stack, weight."""
    add_table(file, "sampler/events",
              "event:string:key is_time:integer:last available:integer:last",
              [("cpu-time", 1, available)])
    add_table(file, "sampler/profile",
              "thread:integer:key event:string:key mpi_function:string:key stack:stack:key "
              "samples:integer:sum weight:integer:sum",
              [(thread, "cpu-time", call, stack, weight // period if period else 1, weight)
               for thread, call, stack, weight in rows],
              scope="thread")


class Tables(collections.UserDict):
    """A file's tables by name, each a list of dicts, read when first used."""

    def __init__(self, path):
        super().__init__()
        self.path = path

    def __missing__(self, name):
        with h5py.File(self.path, "r") as file:
            table = file[name][()]
        self[name] = [dict(zip(table.dtype.names, map(text, row))) for row in table.tolist()]
        return self[name]

    def function(self, number):
        return self["code/functions"][number]["name"]

    def frames(self, location):
        """(function, file, line), the innermost first."""
        place = self["code/locations"][location]
        return [(self.function(frame["function"]), frame["file"], frame["line"])
                for frame in self["code/frames"][place["first_frame"]:][:place["frames"]]]

    def call_path(self, node):
        node = self["code/nodes"][node]
        if not node["id"]:
            return ()
        return (*self.call_path(node["parent"]), self.function(node["function"]))

    def self_by_path(self):
        return {self.call_path(row["node"]): row["self"]
                for row in self["totals/profile/nodes"] if row["self"]}

    def by_function(self):
        return {self.function(row["function"]): row for row in self["totals/profile/functions"]}

    def problems(self):
        return {row["subject"]: row["reason"] for row in self["profile/problems"]}


def merged(job, path, *options, output="profile.h5"):
    """Runs `instr merge`. The result also has its `stderr`."""
    tables = Tables(job.folder / output)
    tables.stderr = job.instr("merge", path, "-o", output, *options).stderr
    return tables


def contents(path):
    """All that a file holds, for comparing."""
    found = {}

    def note(name, item):
        data = (item.dtype, item[()].tobytes()) if isinstance(item, h5py.Dataset) else None
        found[name] = data, {key: value.tobytes() for key, value in item.attrs.items()}

    with h5py.File(path, "r") as file:
        file.visititems(note)
    return found


def synthesize(job, ranks, folder="run"):
    """A light run by the real writer, from a copy that the job's user can read."""
    program = job.installation.root / "synth-run"
    if not program.exists():
        program.write_bytes((BUILD / "tests/bench/synth-run").read_bytes())
        program.chmod(0o755)
    slow_host = job.run(program, ranks, folder, "--light").stdout.split()[-1]
    return job.folder / folder, slow_host
