"""A bad rank file is named, and the rest are merged."""
import random
import shutil

import h5py
import numpy
import pytest

from merge import rank_files
from merge.rank_files import MODULE, NOT_MEASURED, add_table, contents, merged, synthesize

RANKS = 4


@pytest.fixture(scope="module")
def healthy(shared_job):
    run, _ = synthesize(shared_job, RANKS)
    return run, merged(shared_job, run)


@pytest.fixture
def run(job, healthy):
    return shutil.copytree(healthy[0], job.folder / "run")


def set_attribute(name, value):
    def damage(path):
        with h5py.File(path, "r+") as file:
            file.attrs[name] = value
    return damage


def flip_in_rows(path):
    with h5py.File(path) as file:
        offset = file["mpi/sites"].id.get_chunk_info(0).byte_offset + 20
    data = bytearray(path.read_bytes())
    data[offset] ^= 4
    path.write_bytes(data)


def claim(rows, chunk_rows):
    def damage(path):
        with h5py.File(path, "r+") as file:
            dataset = file.create_dataset("plug/huge", (rows,), [("n", "<i8")],
                                          chunks=(chunk_rows,), compression="gzip")
            rank_files.describe(dataset, [("n", "integer", "sum")])
            dataset.id.write_direct_chunk((0,), bytes(64))
    return damage


def borrow_rows(path):
    with h5py.File(path, "r+") as file:
        dataset = file.create_dataset("plug/outside", (4,), [("n", "<i8")],
                                      external=[(str(path.with_name("rank-00003.h5")), 0, 32)])
        rank_files.describe(dataset, [("n", "integer", "sum")])


DAMAGES = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-999]),
    "checksum": flip_in_rows,
    "empty": lambda path: path.write_bytes(b""),
    "not HDF5": lambda path: path.write_text("an essay\n" * 999),
    "not one of instr's": lambda path: h5py.File(path, "w").close(),
    "another run": set_attribute("run_key", numpy.bytes_("yesterday")),
    "newer format": set_attribute("format_version", 2),
    "holds rank 2": set_attribute("rank", 2),
    "rank 0 of 1099511627776": set_attribute("ranks", 2**40),
    "claims 1099511627776 rows": claim(2**40, 2**20),
    "claims 268435456 rows": claim(2**28, 2**28),
    "claims 4 rows": borrow_rows,
}


def sites(profile):
    return [{**row, "site": profile.frames(row["site"])} for row in profile["mpi/sites"]]


def check_rest_is_merged(profile, healthy, lost):
    assert [row["state"] for row in profile["profile/ranks"]] == \
        ["damaged" if rank in lost else "finished" for rank in range(RANKS)]
    assert sites(profile) == [row for row in sites(healthy[1]) if row["rank"] not in lost]
    assert "incomplete" in profile.stderr
    assert all(f"rank-{rank:05}.h5" in profile.stderr for rank in lost)


@pytest.mark.parametrize("reason", DAMAGES)
def test_one_bad_file(job, run, healthy, reason):
    DAMAGES[reason](run / "rank-00000.h5")
    profile = rank_files.Tables(job.folder / "profile.h5")
    capped = f"ulimit -v 500000; {job.installation.instr} merge run"
    profile.stderr = job.run("sh", "-c", capped).stderr
    assert reason in profile["profile/ranks"][0]["reason"]
    check_rest_is_merged(profile, healthy, {0})


def test_the_report_says_so(job, run):
    DAMAGES["empty"](run / "rank-00002.h5")
    facts = job.report(run)["run"]
    assert (facts["complete"], facts["ranks"], facts["ranks_measured"]) == (False, RANKS, RANKS - 1)
    assert "rank-00002.h5" in job.instr("report", run).stdout


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_crash_inside_hdf5_costs_one_rank(job, run, healthy, jobs):
    faults = job.build("merge/file_faults.c", "-shared", "-fPIC", compiler="cc")
    profile = rank_files.Tables(job.folder / "profile.h5")
    profile.stderr = job.instr("merge", run, "-j", jobs,
                               env={"LD_PRELOAD": faults, "FAULT_CRASH": "rank-00002"}).stderr
    assert "crashed" in profile["profile/ranks"][2]["reason"]
    check_rest_is_merged(profile, healthy, {2})


def test_nothing_readable_is_a_failure(job, run):
    for path in run.iterdir():
        path.write_bytes(b"")
    assert "it is empty" in job.instr("merge", run, status=1).stderr
    assert [path.name for path in job.folder.iterdir()] == ["run"]


def test_a_flipped_bit_is_never_believed(job):
    run, _ = synthesize(job, 40)
    before, chance = merged(job, run, output="before.h5"), random.Random(1)
    for path in sorted(run.iterdir())[1:]:
        data = bytearray(path.read_bytes())
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
    after = merged(job, run)
    kept = {row["rank"] for row in after["profile/ranks"] if row["measured"]}
    assert len(kept) < 20
    for name in "profile/ranks", "counters/totals", "mpi/traffic", "profile/activity":
        assert [row for row in after[name] if row["rank"] in kept] == \
            [row for row in before[name] if row["rank"] in kept]


def test_files_that_another_tool_rewrote_are_read(job, run, healthy):
    with h5py.File(run / "rank-00001.h5", "r+") as file:
        rows, attributes = file["mpi/sites"][()], dict(file["mpi/sites"].attrs)
        del file["mpi/sites"]
        file.create_dataset("mpi/sites", data=rows, chunks=(7,),
                            compression="gzip").attrs.update(attributes)
        file.attrs["added_later"] = 1
    assert contents(merged(job, run).path) == contents(healthy[1].path)


def test_h5repack_takes_a_profile_and_it_is_read_after(job, healthy):
    if not shutil.which("h5repack"):
        pytest.skip("h5repack is not installed")
    assert [] in (healthy[1][name] for name in ("profile/problems", "code/sources"))
    job.run("h5repack", "-f", "GZIP=9", healthy[1].path, "small.h5")
    assert job.report("small.h5")["functions"] == job.report(healthy[1].path)["functions"]


def test_stacks_that_make_no_sense_are_marked(job):
    with rank_files.create(job.folder / "run", 0, 1) as file:
        chain = [(number, number - 1, MODULE + 16) for number in range(101, 9000)]
        rank_files.add_code(file, [(1, "/gone/app", "aa")],
                            [(1, 2, MODULE), (2, 1, MODULE), (3, 77, 9 * MODULE), *chain])
        rank_files.add_samples(file, [(0, "", 1, 1), (0, "", 3, 2), (0, "", -5, 4),
                                      (0, "", 8999, 8)])
        add_table(file, "plug/t", "at:address:key n:integer:sum", [(NOT_MEASURED, 1), (-1, 2)])
    functions = merged(job, "run").by_function()
    assert functions["[incomplete stack]"]["total"] == 15 and functions["[no module]"]["self"] == 2
    assert job.report("profile.h5")["run"]["complete"]


def test_a_damaged_profile_fails_the_report(job, healthy):
    path = job.folder / "profile.h5"
    data = bytearray(healthy[1].path.read_bytes())
    with h5py.File(healthy[1].path) as file:
        data[file["code/functions"].id.get_chunk_info(0).byte_offset + 9] ^= 1
    path.write_bytes(data)
    assert "damaged" in job.instr("report", path, status=1).stderr
