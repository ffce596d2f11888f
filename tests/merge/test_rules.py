"""How any plugin's tables merge, and what the commands take as PATH."""
import os
import pty
import subprocess

import h5py
import pytest

from merge import rank_files
from merge.rank_files import MODULE, NOT_MEASURED, add_table, merged, synthesize


def test_columns_are_united_by_name_and_nothing_becomes_zero(job):
    tables = [("key:string:key a:integer:sum", [("x", 1), ("y", 2)]),
              ("key:string:key b:integer:sum rank:integer:last a:integer:sum", [("x", 5, 9, 10)])]
    for rank, table in enumerate(tables):
        with rank_files.create(job.folder / "run", rank, 2) as file:
            add_table(file, "plug/t", *table)
    profile = merged(job, "run")
    assert profile["totals/plug/t"] == [
        {"key": "x", "a": 11, "b": 5, "rank_": 9},
        {"key": "y", "a": 2, "b": NOT_MEASURED, "rank_": NOT_MEASURED}]
    spreads = {(row["key"], row["column"]): row for row in profile["spread/plug/t"]}
    assert (spreads["x", "b"]["ranks"], spreads["x", "b"]["min"]) == (1, 5)
    assert (spreads["y", "a"]["ranks"], spreads["y", "a"]["min_rank"]) == (2, 1)


@pytest.mark.parametrize("columns, facts", [("k:integer:key v:integer:max", {}),
                                            ("j:integer:key v:integer:sum", {}),
                                            ("k:integer:key v:integer:sum", {"version": 2})])
def test_a_table_of_another_meaning_is_named_and_left_out(job, columns, facts):
    for rank in range(3):
        with rank_files.create(job.folder / "run", rank, 3) as file:
            add_table(file, "plug/t", columns if rank == 1 else "k:integer:key v:integer:sum",
                      [(0, 10**rank)], **(facts if rank == 1 else {}))
    profile = merged(job, "run")
    assert profile["totals/plug/t"] == [{"k": 0, "v": 101}]
    assert list(profile.problems()) == ["plug/t of rank 1"]


def test_a_node_counts_once(job):
    for rank, (host, rows) in enumerate([("a", []), ("b", [(7,)]), ("a", [(100,)]), ("b", [(8,)])]):
        with rank_files.create(job.folder / "run", rank, 4, host=host) as file:
            add_table(file, "energy/t", "joules:integer:sum", rows, scope="node")
    profile = merged(job, "run", "-j", 2)
    assert profile["totals/energy/t"] == [{"joules": 107}]
    assert [row["rank"] for row in profile["energy/t"]] == [1, 2]


def test_a_sum_past_64_bits_is_not_wrapped(job):
    for rank in range(3):
        with rank_files.create(job.folder / "run", rank, 3) as file:
            add_table(file, "index/t", "cycles:integer:sum", [(2**62 + rank,)])
    profile = merged(job, "run")
    assert profile["totals/index_/t"] == [{"cycles": NOT_MEASURED}]
    spread, = profile["spread/index_/t"]
    assert (spread["mean"], spread["deviation"]) == pytest.approx((2**62, (2 / 3)**.5))


def test_nor_is_one_over_threads(job):
    with rank_files.create(job.folder / "run", 0, 1) as file:
        add_table(file, "plug/t", "thread:integer:key cycles:integer:sum",
                  [(thread, 2**62) for thread in range(5)], scope="thread")
    assert merged(job, "run")["totals/plug/t"] == [{"cycles": NOT_MEASURED}]


def test_mpi_and_own_frames(job):
    modules = [(1, "/gone/app", "aa"), (2, "/gone/libinstr-mpi.so.1", "bb"),
               (3, "/gone/libmpi.so.40", "cc"), (4, "/gone/libfabric.so", "dd")]
    stacks = [(1, 0, 2 * MODULE + 16), (2, 1, MODULE + 16), (3, 2, 2 * MODULE + 32),
              (4, 3, 3 * MODULE + 16), (5, 4, 4 * MODULE + 16), (6, 0, 1), (7, 6, 4 * MODULE + 16)]
    with rank_files.create(job.folder / "run", 0, 1) as file:
        rank_files.add_code(file, modules, stacks)
        rank_files.add_samples(file, [(0, "", 2, 1), (0, "", 3, 2), (0, "MPI_Send", 3, 4),
                                      (0, "MPI_Send", 5, 8), (0, "MPI_Wait", 7, 16)])
    assert merged(job, "run").self_by_path() == {
        ("app+0x10",): 1, ("app+0x10", "[instr]"): 2, ("app+0x10", "MPI_Send"): 12,
        ("[incomplete stack]", "MPI_Wait"): 16}
    paths = merged(job, "run", "--mpi-internals").self_by_path()
    assert paths["app+0x10", "MPI_Send", "libmpi.so.40+0x10", "libfabric.so+0x10"] == 8


def test_a_rank_that_could_not_sample_does_not_count(job):
    for rank in range(2):
        with rank_files.create(job.folder / "run", rank, 2) as file:
            rank_files.add_code(file, [(1, "[vdso]", "")], [(1, 0, MODULE + 16)])
            rank_files.add_samples(file, [(0, "", 1, 8)] * rank, available=rank)
    profile = merged(job, "run")
    assert profile.self_by_path() == {("[vdso]",): 8} and not profile.problems()
    assert {(row["ranks"], row["min"]) for row in profile["spread/profile/functions"]} == {(1, 8)}


def test_logs_are_bounded_and_totals_stay_exact(job):
    run, _ = synthesize(job, 8)
    whole, thinned = merged(job, run, output="whole.h5"), merged(job, run, "--log-rows", 800)
    level = thinned["index/sampler/samples"][0]["kept_level"]
    assert level > 0 and len(thinned["sampler/samples"]) <= 800 < len(whole["sampler/samples"])
    assert [row for row in thinned["sampler/samples"] if row["rank"] == 0] == \
        [row for row in whole["sampler/samples"] if row["rank"] == 0 and row["level"] >= level]
    for name in "totals/sampler/profile", "profile/activity", "totals/waits/totals":
        assert thinned[name] == whole[name]
    assert sum(row["mpi"] for row in whole["profile/activity"]) == \
        sum(row["weight"] for row in whole["sampler/profile"] if row["mpi_function"])


def test_a_profile_stands_alone_and_shows_the_slow_host(job):
    run, slow_host = synthesize(job, 16)
    merged(job, run)
    on_the_fly = job.report(run)
    run.rename(job.folder / "elsewhere")
    report = job.report("profile.h5")
    for finding in report["findings"] + on_the_fly["findings"]:
        del finding["next"]
    for section in "ranks", "functions", "mpi_sites", "findings", "losses":
        assert report[section] == on_the_fly[section]
    assert [slow_host in finding["text"] for finding in report["findings"]
            if finding["kind"] == "slow_host"] == [True]


def test_the_newest_run_is_the_one_that_started_last(job):
    for name, start in ("b", 1), ("7777", 3), ("c", 2):
        folder = job.folder / "out" / name
        rank_files.create(folder, 0, 1, run_key=name, start_unix_ns=start).close()
    profile = merged(job, "out")
    assert "out/7777" in profile.stderr
    with h5py.File(profile.path) as file:
        assert file.attrs["run_key"] == b"7777"


@pytest.mark.parametrize("stray", [{"run_key": "other"}, {"ranks": 2**22}])
def test_one_stray_file_of_two_does_not_pass_for_the_run(job, stray):
    rank_files.create(job.folder / "mine", 0, **{"ranks": 2, "run_key": "mine", **stray}).close()
    rank_files.create(job.folder / "mine", 1, 2, run_key="mine").close()
    assert [row["state"] for row in merged(job, "mine")["profile/ranks"]] == ["damaged", "finished"]


def test_folders_of_a_thousand_and_one_file(job):
    for rank in 3, 1001:
        rank_files.create(job.folder / f"run/{rank // 1000:03}", rank, 1002).close()
    for path, expected in ("run", [3, 1001]), ("run/001/rank-01001.h5", [1001]):
        ranks = merged(job, path)["profile/ranks"]
        assert len(ranks) == 1002 and ranks[0]["wall"] == NOT_MEASURED
        assert [row["rank"] for row in ranks if row["state"] != "missing"] == expected


def test_a_misplaced_file_does_not_hide_its_thousand(job):
    for folder, rank in ("000", 3), ("001", 1001), ("001", 4):
        rank_files.create(job.folder / "run" / folder, rank, 1002).close()
    assert [row["rank"] for row in merged(job, "run")["profile/ranks"] if row["measured"]] == \
        [3, 4, 1001]


def test_a_profile_inside_the_run_folder_is_no_problem(job):
    run, _ = synthesize(job, 2)
    merged(job, run, output="run/mine.h5")
    assert merged(job, run).problems() == {}


def test_merging_a_profile_copies_it(job):
    rank_files.create(job.folder / "run", 0, 1).close()
    original = merged(job, "run").path
    assert merged(job, original, output="copy.h5").path.read_bytes() == original.read_bytes()
    assert "merged already" in job.instr("merge", "copy.h5", "-b", ".", status=2).stderr
    assert "cannot write" in job.instr("merge", "copy.h5", "-o", "no/copy.h5", status=1).stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["nowhere"], 1, "No such file"), (["."], 1, "holds no run"), (["-j", "0"], 2, "whole number"),
    (["-o", "/dev/null"], 2, "not an ordinary file"), (["-o", "rank-0.h5"], 2, "a rank's file"),
    (["a", "b"], 1, "cannot open a"), (["--binaries", "nowhere"], 2, "No such file")])
def test_bad_requests(job, arguments, status, message):
    assert message in job.instr("merge", *arguments, status=status).stderr
    assert not list(job.folder.iterdir())


def test_mpi_merge_fails_once_and_ends(job):
    program = job.installation.prefix / "bin/instr-merge-mpi"
    done = job.mpirun(program, "nowhere", ranks=3, preload=False, status=1)
    assert done.stderr.count("cannot open nowhere") == 1


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_mpi_merge_explains_itself_without_mpi(job, option):
    program = job.installation.prefix / "bin/instr-merge-mpi"
    assert "instr-merge-mpi" in job.run(program, option, env={"OMPI_MCA_pml": "none"}).stdout


def test_progress_only_on_a_terminal(job):
    run, _ = synthesize(job, 2)
    faults = job.build("merge/file_faults.c", "-shared", "-fPIC", compiler="cc")
    slowly = {"LD_PRELOAD": str(faults), "FAULT_STALL": "rank-00001"}
    assert job.instr("merge", run, env=slowly).stderr == ""
    terminal, other_end = pty.openpty()
    subprocess.run([job.installation.instr, "merge", run], cwd=job.folder, stderr=other_end,
                   env=slowly, check=True, timeout=120)
    assert b"\rinstr: merging ranks: 0 of 2" in os.read(terminal, 4096)
