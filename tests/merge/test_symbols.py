"""Names and lines: against binutils, for a real run, and when the binary has changed."""
import http.server
import os
import re
import shutil
import socket
import subprocess
import threading

import pytest

from harness import SOURCE
from merge import rank_files
from merge.rank_files import MODULE, merged

NAMED = SOURCE / "tests/apps/merge/named.c"


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


def line_with(words):
    return next(number for number, line in enumerate(NAMED.read_text().splitlines(), 1)
                if words in line)


def extents(program):
    found = re.findall(r"^(\w+) (\w+) [tTW] (.*)$", output("nm", "-S", program), re.M)
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size, name in found}


def record(job, program, addresses, **header):
    """A run with one sample at each address."""
    build_id = re.search(r"Build ID: (\w+)|$", output("readelf", "-n", program))[1] or ""
    with rank_files.create(job.folder / "run", 0, 1, **header) as file:
        numbers = range(1, len(addresses) + 1)
        rank_files.add_code(file, [(1, str(program), build_id)],
                            [(n, 0, MODULE + address) for n, address in zip(numbers, addresses)])
        rank_files.add_samples(file, [(0, "", n, 1) for n in numbers])


def build(job, compiler, source, *flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return job.build(f"merge/{source}", *flags, compiler=compiler)


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-gdwarf-4", "-no-pie", "-gz"]),
                                             ("gcc", ["-flto"]), ("clang", []),
                                             ("clang", ["-gdwarf-4"])])
def test_inlined_frames_and_lines_agree_with_addr2line(job, compiler, flags):
    program = build(job, compiler, "named.c", *flags)
    addresses = next(span for name, span in extents(program).items() if name.startswith("descend"))
    record(job, program, addresses)
    profile = merged(job, "run")
    ours = {row["address"]: profile.frames(row["id"]) for row in profile["code/locations"]}
    # binutils cannot follow all of what clang writes.
    reference = shutil.which("llvm-addr2line" if compiler == "clang" else "addr2line")
    deepest = [("innermost", str(NAMED), line_with("sink += i")),
               ("middle", str(NAMED), line_with("innermost();")),
               ("descend", str(NAMED), line_with("middle();"))]
    assert deepest in ours.values()
    if not reference:
        pytest.skip("there is no addr2line for this compiler")
    answers = output(reference, "-aife", program, *map(hex, addresses)).split("0x")[1:]
    for address, answer in zip(addresses, answers):
        lines = [int(line.replace("?", "0")) for line in re.findall(r":(\d+|\?)", answer)]
        assert [frame[2] for frame in ours[address]] == lines, answer
    assert [profile.function(node["function"]) for node in profile["code/nodes"]
            if node["inlined"]] == ["middle", "innermost"]


@pytest.mark.parametrize("compiler, source, flags, expected", [
    ("g++", "named.cpp", [], {"physics::Grid<double>::relax(double)", "physics::hidden",
                              "main::{lambda:23}::operator()"}),
    ("g++", "named.cpp", ["-g0"], {"physics::Grid<double>::relax(double)", "physics::hidden()"}),
    ("clang++", "named.cpp", [], {"physics::Grid<double>::relax(double)", "physics::hidden()"}),
    ("gfortran", "named.f90", ["-O0"], {"ocean::mix", "tides"}),
    ("gfortran", "named.f90", ["-O0", "-g0"], {"ocean::mix", "MAIN__"}),
    ("gcc", "named.c", ["-gsplit-dwarf"], {"descend", "middle", "innermost"})])
def test_names(job, compiler, source, flags, expected):
    program = build(job, compiler, source, *flags)
    record(job, program, [address for span in extents(program).values() for address in span])
    assert expected <= set(merged(job, "run").by_function())


@pytest.fixture
def program(job):
    """A copy that was sampled all over `descend`, which follows the exported function."""
    copy = job.folder / "app"
    shutil.copy(build(job, "gcc", "named.c", "-rdynamic"), copy)
    record(job, copy, extents(copy)["descend"])
    return copy


def test_stripped_code_never_takes_a_neighbours_name(job, program):
    start = extents(program)["descend"].start
    output("strip", program)
    assert "exported" in output("nm", "-D", program)
    assert set(merged(job, "run").by_function()) == {f"app+{start:#x}"}


def split_debug_file(program, debug):
    output("objcopy", "--only-keep-debug", program, debug)
    output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)


def test_a_separate_debug_file_is_found(job, program):
    split_debug_file(program, job.folder / "app.dbg")
    assert "innermost" in merged(job, "run").by_function()


@pytest.mark.parametrize("change, reason", [("rebuilt", "build id differs"), ("moved", "moved"),
                                            ("overwritten", "no longer a program")])
def test_a_changed_binary_gives_no_names_until_its_place_is_given(job, program, change, reason):
    (job.folder / "old/bin").mkdir(parents=True)
    program.rename(job.folder / "old/bin/app")
    if change == "rebuilt":
        shutil.copy(build(job, "gcc", "named.c", "-rdynamic", "-DSHARE=5"), program)
    elif change == "overwritten":
        program.write_text("notes\n")
    profile = merged(job, "run")
    assert reason in profile.problems()[str(program)] and "--binaries" in profile.stderr
    assert all(name.startswith("app+0x") for name in profile.by_function())
    for place in "old", "old/bin/app":
        profile = merged(job, "run", "--binaries", place)
        assert "innermost" in profile.by_function() and not profile.problems()


def test_without_a_build_id_a_newer_file_is_not_trusted(job):
    program = build(job, "gcc", "named.c", "-Wl,--build-id=none")
    written = program.stat().st_mtime_ns
    for start, is_named in (written, True), (written - 60 * 10**9, False):
        record(job, program, extents(program)["descend"], start_unix_ns=start)
        assert ("descend" in merged(job, "run").by_function()) == is_named


def test_without_a_build_id_a_debug_link_is_checked_by_its_checksum(job):
    program, debug = job.folder / "app", job.folder / "app.debug"
    shutil.copy(build(job, "gcc", "named.c", "-Wl,--build-id=none"), program)
    record(job, program, extents(program)["descend"])
    split_debug_file(program, debug)
    assert "innermost" in merged(job, "run").by_function()
    (job.folder / "elsewhere").mkdir()
    debug.rename(job.folder / "elsewhere/app.debug")
    other = build(job, "gcc", "named.c", "-Wl,--build-id=none", "-DSHARE=5")
    output("objcopy", "--only-keep-debug", other, debug)
    assert all(name.startswith("app+0x") for name in merged(job, "run").by_function())
    for place in "elsewhere", "elsewhere/app.debug":
        assert "innermost" in merged(job, "run", "--binaries", place).by_function()


@pytest.fixture
def server(job, program):
    """A debuginfod server on loopback, which alone has the program's debug file."""
    if "libdebuginfod.so.1" not in output("/sbin/ldconfig", "-p"):
        pytest.skip("needs libdebuginfod1")
    build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", program))[1]
    folder = job.folder / "served/buildid" / build_id
    folder.mkdir(parents=True)
    split_debug_file(program, folder / "debuginfo")
    shutil.copy(program, folder / "executable")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=job.folder / "served")

        def log_message(self, *_):
            served.asked.append(self.path.rpartition("/")[2])

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.asked = []
        served.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{served.server_port}"}
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def names_in_report(job, env):
    done = job.instr("report", "run", "--format", "csv", env=env)
    return {line.split(",")[0] for line in done.stdout.splitlines()[1:]}, done.stderr


@pytest.mark.parametrize("is_deleted, asked", [(False, ["debuginfo"]),
                                               (True, ["executable", "debuginfo"])])
def test_debuginfod_gives_names_only_when_it_is_set(job, program, server, is_deleted, asked):
    if is_deleted:
        program.unlink()
    assert "innermost" not in names_in_report(job, {})[0] and not server.asked
    for _ in "fetched", "cached":
        names, stderr = names_in_report(job, server.env)
        assert "innermost" in names and not stderr and server.asked == asked


def test_a_file_of_another_build_from_debuginfod_is_not_used(job, server):
    other = build(job, "gcc", "named.c", "-rdynamic", "-DSHARE=5")
    output("objcopy", "--only-keep-debug", other, *job.folder.glob("served/*/*/debuginfo"))
    names, _ = names_in_report(job, server.env)
    assert server.asked == ["debuginfo"] and all(name.startswith("app+0x") for name in names)


def test_a_dead_debuginfod_server_is_named_once(job, program, server):
    program.unlink()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        names, stderr = names_in_report(job, env)
    assert names and stderr.count("DEBUGINFOD_URLS is not used: Connection refused") == 1


def test_neither_the_job_nor_the_sealer_asks_debuginfod(job, server):
    program = shutil.copy(job.build("merge/named.c", "-DMPI_RUN"), job.folder / "job")
    output("strip", program)
    job.mpirun(program, ranks=1, env=server.env)
    assert job.rank_files() and not server.asked
    job.instr("report", env=server.env)
    assert server.asked


def test_source_text_is_kept_unless_it_was_edited(job):
    source = shutil.copy(NAMED, job.folder / "edited.c")
    output("gcc", "-g", "-O2", source, "-o", job.folder / "app")
    record(job, job.folder / "app", extents(job.folder / "app")["descend"])
    texts = {row["line"]: row["text"] for row in merged(job, "run")["code/sources"]}
    assert "hot line" in texts[line_with("hot line")] and 1 not in texts
    later = (job.folder / "app").stat().st_mtime + 5
    os.utime(source, (later, later))
    assert merged(job, "run")["code/sources"] == []


def test_a_fresh_copy_of_the_binary_does_not_vouch_for_edited_source(job):
    source = shutil.copy(NAMED, job.folder / "edited.c")
    output("gcc", "-g", "-O2", source, "-o", job.folder / "app")
    copied = (job.folder / "app").stat().st_mtime_ns
    record(job, job.folder / "app", extents(job.folder / "app")["descend"],
           start_unix_ns=copied - 60 * 10**9)
    for age, is_kept in (90, True), (30, False):
        os.utime(source, ns=(copied - age * 10**9,) * 2)
        assert bool(merged(job, "run")["code/sources"]) == is_kept


@pytest.mark.statistical
def test_a_real_run(job):
    job.mpirun(job.build("merge/named.c", "-DMPI_RUN"))
    profile = merged(job, "instr-results")
    paths = {path[path.index("main"):]: weight for path, weight in profile.self_by_path().items()
             if "main" in path}
    hot = ("main", *["descend"] * 4, "middle", "innermost")
    assert {row["rank"] for row in profile["sampler/profile"] if profile.call_path(
        profile["code/stacks"][row["stack"]]["node"])[-len(hot):] == hot} == {0, 1}
    assert paths[hot] <= profile.by_function()["descend"]["total"] < 1.5 * paths[hot]
    assert [path for path in paths if "MPI_Barrier" in path] == [("main", "MPI_Barrier")]
    site, = [row for row in profile["totals/mpi/sites"] if row["function"] == "MPI_Barrier"]
    assert (site["calls"], profile.frames(site["site"])) == \
        (6, [("main", str(NAMED), line_with("the site"))])
