"""Seeded random runs: any grouping gives one profile, whose figures are those of the rank files."""
import collections
import random
import statistics

import pytest

from merge import rank_files
from merge.rank_files import MODULE, NOT_MEASURED, Tables, add_table, contents, merged

RULES = {"sum": sum, "min": min, "max": max}
LIBRARIES = ["/gone/program", "/gone/liba.so", "/gone/libb.so"]


def write_code(file, chance):
    """The same paths have other ids, and other load orders, on every rank."""
    ids = dict(zip(LIBRARIES, [1, *chance.sample([2, 3], 2)]))
    paths = {(): 0}
    for number in chance.sample(range(1, 1000), chance.randrange(40)):
        frame = chance.choice(LIBRARIES), 16 * chance.randrange(1, 4)
        paths.setdefault((*chance.choice(list(paths)), frame), number)
    stacks = [(number, paths[path[:-1]], ids[path[-1][0]] * MODULE + path[-1][1])
              for path, number in paths.items() if path]
    rank_files.add_code(file, [(ids[path], path, "ab") for path in LIBRARIES], sorted(stacks))
    rank_files.add_samples(file, [(thread, "", stack[0], chance.randrange(1, 10**7))
                                  for thread in range(2) for stack in stacks
                                  if chance.random() < .6])


def write_run(folder, seed, order):
    ranks = random.Random(seed).randrange(5, 14)
    for rank in order(range(ranks)):
        chance = random.Random(seed * 1000 + rank)
        if rank and chance.random() < .1:
            continue
        with rank_files.create(folder, rank, ranks, host=f"host{rank % 3}") as file:
            write_code(file, chance)
            keys = {(chance.randrange(3), "n" * chance.randrange(1, 6), chance.randrange(3))
                    for _ in range(chance.randrange(25))}
            add_table(file, "plug/values",
                      "thread:integer:key name:string:key peer:rank:key sum:integer:sum "
                      "min:duration:min max:duration:max",
                      [(*key, chance.randrange(-3, 6) * 10**chance.choice([0, 12]),
                        *(chance.choice([NOT_MEASURED, chance.randrange(9)]) for _ in "ab"))
                       for key in sorted(keys)], scope="thread")
            add_table(file, "plug/log", "time:timestamp:last note:string:last level:integer:max",
                      [(chance.getrandbits(62), f"{rank:>{i % 90}}", 0)
                       for i in range(chance.choice([0, 3, 900]))], is_log=1)


@pytest.fixture(scope="module", params=range(4))
def run(shared_job, request):
    folder = shared_job.folder / f"run{request.param}"
    write_run(folder, request.param, list)
    files = {int(path.stem[5:]): Tables(path) for path in sorted(folder.iterdir())}
    profile = merged(shared_job, folder, "-j", 1, output=f"{folder.name}.h5")
    return collections.namedtuple("Run", "seed folder files profile")(
        request.param, folder, files, profile)


def test_workers_and_file_order_change_nothing(job, run):
    write_run(job.folder / "reversed", run.seed, reversed)
    for folder, jobs in [(run.folder, 2), ("reversed", 3), (run.folder, 64)]:
        assert contents(merged(job, folder, "-j", jobs).path) == contents(run.profile.path)


def test_mpi_gives_the_same(job, run):
    program = job.installation.prefix / "bin/instr-merge-mpi"
    job.mpirun(program, run.folder, "-o", "mpi.h5", ranks=[1, 2, 3, 7][run.seed], preload=False)
    assert contents(job.folder / "mpi.h5") == contents(run.profile.path)


def test_every_row_is_kept(run):
    for name in "plug/values", "plug/log":
        rows = run.profile[name]
        assert rows == [{"rank": rank, **row} for rank, file in run.files.items()
                        for row in file[name]]
        for part in run.profile[f"index/{name}"]:
            assert [row["rank"] for row in rows[part["first_row"]:][:part["rows"]]] == \
                [part["rank"]] * len(run.files[part["rank"]][name])


def check_spread(spread, values):
    """`values` by rank, in rising order."""
    low, high = min(values, key=values.get), max(values, key=values.get)
    assert [spread[name] for name in ("ranks", "sum", "min", "max", "min_rank", "max_rank")] == \
        [len(values), sum(values.values()), values[low], values[high], low, high]
    assert spread["mean"] == pytest.approx(statistics.mean(values.values()))
    assert spread["deviation"] == pytest.approx(statistics.pstdev(values.values()))


def test_totals_and_spreads_are_those_of_the_rank_files(run):
    totals = {(row["name"], row["peer"]): row for row in run.profile["totals/plug/values"]}
    assert set(totals) == {(row["name"], row["peer"]) for row in run.profile["plug/values"]}
    assert len(run.profile["spread/plug/values"]) == len(RULES) * len(totals)
    for spread in run.profile["spread/plug/values"]:
        key, column, values = (spread["name"], spread["peer"]), spread["column"], {}
        for rank, file in run.files.items():
            cells = [row[column] for row in file["plug/values"]
                     if (row["name"], row["peer"]) == key and row[column] != NOT_MEASURED]
            if cells or column == "sum":
                values[rank] = RULES[column](cells)
        assert totals[key][column] == (RULES[column](values.values()) if values else NOT_MEASURED)
        if values:
            check_spread(spread, values)
        else:
            assert (spread["ranks"], spread["min"]) == (0, NOT_MEASURED)


def weights_by_path(file):
    modules = {row["id"]: row["path"].split("/")[-1] for row in file["core/modules"]}
    stacks = {row["id"]: row for row in file["core/stacks"]}
    weights = collections.Counter()
    for row in file["sampler/profile"]:
        path, stack = [], stacks[row["stack"]]
        while stack:
            module, offset = divmod(stack["address"], MODULE)
            path.insert(0, f"{modules[module]}+{offset:#x}")
            stack = stacks.get(stack["parent"])
        weights[tuple(path)] += row["weight"]
    return weights


def test_one_tree_with_recursion_counted_once(run):
    weights = {rank: weights_by_path(file) for rank, file in run.files.items()}
    assert run.profile.self_by_path() == sum(weights.values(), collections.Counter())
    assert any(node["recursive"] for node in run.profile["code/nodes"])
    for spread in run.profile["spread/profile/functions"]:
        name = run.profile.function(spread["function"])
        check_spread(spread, {
            rank: sum(weight for path, weight in paths.items()
                      if name in (path[-1:] if spread["column"] == "self" else path))
            for rank, paths in weights.items()})
