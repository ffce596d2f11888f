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
    listing = output("nm", "-SCn", *options, binary)
    found = re.findall(r"^(\w+) (\w+) [tTW] ([^@\n]*)", listing, re.M)
    return [(name, range(int(start, 16), int(start, 16) + int(size, 16)))
            for start, size, name in found]


def build_id(binary):
    return re.search(r"Build ID: (\w+)", output("readelf", "-n", binary))[1]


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
            modules = [(number, str(path), build_id(path))
                       for number, path in enumerate(self.modules, 1)]
            with rank_files.create(self.job.folder / "run", rank, len(ranks)) as file:
                rank_files.add_code(file, modules, stacks)
                rank_files.add_samples(file, samples)
        return self

    def text(self, *options, **how):
        return self.job.instr("report", "run", *options, **how).stdout

    def rows(self, title, *options):
        """Without the headings and the bars."""
        return [re.sub(" [█-▏]+", "", row) for row in section(self.text(*options), title)[1:]]

    def json(self):
        return self.job.report("run")


def with_blas(job):
    """The library is found through a link, as Debian's alternatives are."""
    run = Run(job, library="blas/libblas.so.3.11")
    run.modules[1] = job.folder / "libblas.so.3"
    run.modules[1].symlink_to(run.library)
    return run


def test_time_by_library(job):
    run = with_blas(job).record({
        ("helper", "multiply", "inner_loop"): 400, ("helper", "multiply"): 100, ("helper",): 200,
        ("multiply", "second()", "multiply"): 100, ("multiply", "second()"): 50,
        ("MPI_Barrier",): 150})
    modules = run.json()["modules"]
    assert [(row["name"], row["self_s"], row["total_s"]) for row in modules] == [
        ("libblas.so.3", 0.6, 0.65), ("app", 0.25, 1), ("[MPI]", 0.15, 0.15), ("libc.so.6", 0, 1)]
    assert [row["stripped"] for row in modules[:3]] == [False, False, None]
    assert [row["is_program"] for row in modules[:3]] == [False, True, False]
    assert modules[0]["path"] == str(run.library) and modules[0]["self_wall_s"] is None
    assert not undocumented(modules)
    overview = run.rows("Libraries")
    assert overview[0] == "600 ms 60.0% 65.0% libblas.so.3"
    assert "libblas.so.3 is the reference BLAS" in " ".join(overview)


def test_libraries_are_on_the_first_screen_only_if_one_dominates(job):
    run = Run(job).record({("helper",): 800, ("multiply",): 200})
    assert "Libraries" not in run.text()
    assert run.rows("Libraries", "--modules")[0].startswith("800 ms 80.0% 100.0% app /")
    run.record({("helper",): 600, ("multiply",): 400})
    assert "Libraries" in run.text() and "BLAS" not in run.text()


def test_a_profile_of_an_earlier_release_does_not_know_what_is_stripped(job):
    shutil.copy(SOURCE / "tests/merge/stored/format-1/profile.h5", job.folder)
    report = job.report("profile.h5")
    assert {row["stripped"] for row in report["modules"]} == {None}
    assert sum(row["self_s"] for row in report["modules"]) == \
        pytest.approx(sum(row["self_s"] for row in report["functions"]))


def test_the_overview_shows_library_calls_and_not_their_insides(job):
    run = with_blas(job)
    inside = ("helper", "multiply", "inner_loop")
    run.record({inside: 100, inside[:2]: 50, (*inside, "second()"): 30},
               {inside: 300, (*inside, "second()"): 20})
    # The callback is the program's own again. The spread is of what the row shows.
    assert run.rows("Hottest functions") == ["450 ms 90.0% 100.0% 150 ms 300 ms 1 multiply",
                                             "50.0 ms 10.0% 10.0% 20.0 ms 30.0 ms 0 second"]
    assert run.rows("Hottest call paths")[0] == "500 ms 100.0% 90.0% main > ... > multiply"
    assert run.rows("Hottest functions", "--functions")[0].endswith("inner_loop kernels.c")
    assert only(run.json()["functions"], name="inner_loop")["self_s"] == 0.4


def test_an_inlined_system_header_counts_as_its_caller(job):
    run = Run(job)
    run.record({(address,): 10 for address in run.places["clamped"]})
    names = [row["name"] for row in run.json()["functions"]]
    assert any("std::max<int>" in name for name in names)
    shown = " ".join(run.rows("Hottest functions"))
    assert "clamped" in shown and "max" not in shown


def test_the_example_shows_pow(job):
    """A single rank never waits, so even on a busy machine a third of its samples are in pow."""
    job.mpirun(job.build(SOURCE / "docs/examples/solver.c"), ranks=1)
    text = job.instr("report", "--event", "cpu", "--top", 20).stdout
    shown = {row.split()[-1] for row in section(text, "Hottest functions")}
    assert {"pow", "diffuse"} <= shown
    assert not [name for name in shown if re.search(r"_inline|_pow|_exp|libm\.", name)]
    inside = [row for row in job.report()["functions"] if row["module"] == "libm.so.6"]
    assert max(inside, key=lambda row: row["self_s"])["name"] != "pow", "JSON keeps the detail"


def test_stripped_code_is_called_so_once_and_shows_its_named_caller(job):
    run = Run(job).record({("multiply", "inner_loop"): 700, ("helper",): 200,
                           ("helper", "MPI_Barrier"): 100})
    assert not [note for note in run.json()["quality"] if note["kind"] == "stripped_binary"]
    inner = f"libkernels.so+{run.places['inner_loop'][0] % rank_files.MODULE:#x}"
    shutil.copy(run.app, job.folder / "app.full")
    output("strip", run.app, run.library)
    report, text = run.json(), flowing(run.text())
    assert only(report["quality"], kind="stripped_binary")["subject"] == "app, libkernels.so"
    assert text.count("stripped,") == 1 and "--binaries" in text and "DEBUGINFOD_URLS" in text
    assert [row["stripped"] for row in report["modules"][:2]] == [True, True]
    assert only(report["functions"], name=inner)["named_caller"] == "multiply"
    assert run.rows("Hottest functions")[0].endswith(f"{inner} under multiply")
    assert {row["named_caller"] for row in report["functions"] if row["module"] == "app"} == {None}
    cured = job.report("run", "--binaries", "app.full")
    assert only(cured["quality"], kind="stripped_binary")["subject"] == "libkernels.so"


def test_an_unnamed_function_with_several_named_callers_says_so(job):
    run = Run(job).record({("multiply", "inner_loop"): 300, ("second()", "inner_loop"): 700})
    output("strip", run.library)
    assert run.rows("Hottest functions")[0].endswith(" under second etc.")


@pytest.mark.parametrize("compiler, debug", [("g++", "-g"), ("g++", "-g0"), ("clang++", "-g")])
def test_overloads_and_static_functions_stay_apart(job, compiler, debug):
    run = Run(job, compiler, debug)

    def named(start, nth=0):
        return [name for name in run.places if name.startswith(start)][nth]
    run.record({(named("helper"),): 500, (named("helper", 1),): 400,
                (named("tidy"),): 300, (named("tidy", 1),): 200,
                (named("Smoother::smooth(int)"), named("Smoother::smooth(int, d")): 100})
    rows = run.rows("Hottest functions")
    assert [re.sub(r".*% ", "", row) for row in rows] == [
        "helper [one.cpp]", "helper [two.cpp]", "tidy [one.cpp]", "tidy [two.cpp]",
        "Smoother::smooth"]
    assert [row.split("% ")[1] for row in run.rows("Callers", "--callers", "smooth(int, double)")] \
        == ["Smoother::smooth(int, double)", "└ Smoother::smooth(int)", "└ main"]
    assert run.rows("Callers", "--callers", "helper [two.cpp]")[0].startswith("400 ms")
    folded = job.instr("export", "run", "--format", "folded").stdout
    assert ";main;helper [two.cpp] 400000\n" in folded


def test_an_inlined_lambda_has_its_file(job):
    run = Run(job)
    run.record({(address,): 1 for address in run.places["clamped"]})
    [row] = [row for row in run.json()["functions"] if "lambda" in row["name"]]
    assert (row["file"], row["line"]) == \
        (str(job.folder / "one.cpp"), line_of("libraries/program.cpp", "the lambda"))


def test_all_functions_include_those_with_no_time_of_their_own(job):
    run = Run(job).record({("second()", "helper"): 100})
    assert run.rows("Hottest", "--functions")[1:] == ["... and 4 more (--all)"]
    rows = run.rows("Hottest", "--functions", "--all")
    assert len(rows) == 5 and "0 s 0.0% 100.0% second two.cpp" in rows


def test_a_deep_tree_stays_aligned(job):
    deep = ("second()",) * 50
    run = Run(job).record({(*deep[:depth], "helper"): 60 - depth for depth in range(51)})
    lines = run.text("--tree", "--all").splitlines()
    assert max(map(len, lines)) <= 100
    start = next(line.index("function") for line in lines if "function" in line)
    drawn = [re.fullmatch(r"(?:\+(\d+) )?([│├└ ]*)(\w.*)", line[start:])
             for line in lines if "%" in line]
    depths = [int(row[1] or 0) + len(row[2]) // 2 for row in drawn]
    # Each call of `second` is one level down, and its sibling `helper` is drawn beneath it.
    assert [depth for depth, row in zip(depths, drawn) if row[3] == "second"] == [*range(3, 53)]
    assert sorted(depth for depth, row in zip(depths, drawn) if row[3] == "helper") == \
        [*range(3, 54)]
    assert len({(depth, row.start(3)) for depth, row in zip(depths, drawn)}) == len(set(depths))


def test_callers_omit_the_start_up_frames_even_without_main(job):
    run = Run(job).record({("multiply",): 100})
    main = f"app+{run.places['main'][0] % rank_files.MODULE:#x}"
    output("strip", run.app)
    assert [row.split()[-1] for row in run.rows("Callers", "--callers", "multiply")] == \
        ["multiply", main]
