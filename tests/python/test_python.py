"""Python's frames, sites and regions. TEST_PYTHONS lists other interpreters than this one."""
import json
import os
import random
import sys
import sysconfig

import pytest
from pytest import approx

from diagnose.runs import run
from harness import SOURCE, assert_rate

APPS = SOURCE / "tests/apps/python"


@pytest.fixture(params=os.environ.get("TEST_PYTHONS", sys.executable).split())
def python(request, job):
    if job.installation.is_mpich:
        pytest.skip("mpi4py is for Open MPI")
    return request.param


def script(job, name):
    (job.folder / name).write_text((APPS / name).read_text())
    return name


def line_of(name, text):
    return 1 + next(number for number, line in enumerate((APPS / name).read_text().splitlines())
                    if text in line)


def folded(job, *options):
    """Each path's functions, the outermost first, with its weight."""
    lines = job.instr("export", "--format", "folded", *options).stdout.splitlines()
    return [(line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2])) for line in lines]


def share_below(paths, leaf, *callers):
    """Of the paths through `leaf`, the weight of those that pass `callers` first, in order."""
    def passes(path):
        rest = iter(path[:path.index(leaf)])
        return all(any(caller in name for name in rest) for caller in callers)

    through = [(path, weight) for path, weight in paths if leaf in path]
    return sum(weight for path, weight in through if passes(path)) / sum(w for _, w in through)


def test_an_imbalance_is_blamed_on_its_function(job, python):
    qualifies = job.run(python, "-c", "import sys; print(sys.version_info >= (3, 11))").stdout
    names = {"regrid": "regrid", "step": "Grid.step" if "True" in qualifies else "step"}

    def check():
        output, report = run(job, python, script(job, "planted.py"))
        first = report["findings"][0]
        assert (first["kind"], first["ranks"], first["function"], first["line"]) == \
            ("late_arrival", [1], "regrid", line_of("planted.py", "def regrid"))
        assert first["file"] == str(job.folder / "planted.py")
        assert f"MPI_Barrier at planted.py:{line_of('planted.py', 'Barrier')}" in first["text"]
        totals = {row["name"]: row["total_s"]
                  for row in job.report("--all")["functions"]}
        for name, seconds in json.loads(output).items():
            assert totals[names[name]] == approx(seconds, rel=0.1)

    assert_rate([check] * 2, most_failures=1)
    assert "total += i * i" in job.instr("report", "--lines").stdout


def test_frames_interleave(job, python):
    job.mpirun(python, script(job, "mixed.py"), ranks=1, timed=True, env={"INSTR_SAMPLE": "1000Hz"})
    paths = folded(job, "--event", "wall")
    assert share_below(paths, "compare", "<module>", "main", "sort", "qsort") > 0.95
    assert share_below(paths, "größe_計算", "_bootstrap", "run") > 0.95
    assert share_below(paths, "deflate", "größe_計算") > 0.95
    assert share_below(folded(job, "--event", "blocked-time"), "doze", "run") > 0.95
    assert share_below(paths, "numbers", "consume") > 0.95
    assert 0.1 < share_below(paths, "numbers", "[incomplete stack]", "descend") < 0.8
    native = sum(weight for path, weight in paths if "_PyEval_EvalFrameDefault" in path)
    assert native < 0.02 * sum(weight for _, weight in paths)


def test_sites_have_the_lines_that_python_gives(job, python):
    chance, lines = random.Random(5), ["from mpi4py import MPI", "def main(comm):"]
    expected = {}
    for _ in range(150):
        lines += [""] * chance.choice([0, 0, 1, 2, 3, 130, 300])
        lines.append(" " + "comm.size; " * chance.choice([0, 1, 60]) + "pass")
        calls = chance.randint(1, 3)
        lines.append(chance.choice([f" for _ in range({calls}): comm.Barrier()",
                                    f" [comm.Barrier() for _ in range({calls})]"]))
        expected[len(lines)] = calls
    (job.folder / "lines.py").write_text("\n".join([*lines, "main(MPI.COMM_WORLD)"]))
    job.mpirun(python, "lines.py", ranks=1)
    sites = [site for site in job.report("--all")["mpi_sites"]
             if site["function"] == "MPI_Barrier"]
    assert {site["line"]: site["calls"] for site in sites} == expected
    assert {site["caller"] for site in sites} == {"main"}


def test_samples_harm_nothing_while_frames_change(job, python):
    command = python, "-W", "ignore", script(job, "churn.py")
    bare = job.mpirun(*command, ranks=1, preload=False).stdout
    assert job.mpirun(*command, ranks=1, env={"INSTR_SAMPLE": "10000Hz"}).stdout == bare
    made = {site["caller"]: site["line"] for site in job.report("--all")["mpi_sites"]
            if site["caller"].startswith("made")}
    assert made == {f"made{number}": number + 2 for number in range(60)}


def test_a_call_that_never_returns_has_its_line(job, python):
    (job.folder / "stuck.py").write_text(
        "import os, threading\nfrom mpi4py import MPI\n"
        "threading.Timer(1, os.kill, (os.getpid(), 9)).start()\n"
        "def exchange(comm):\n    comm.Recv(bytearray(1), 1 - comm.rank)\n"
        "exchange(MPI.COMM_WORLD)\n")
    job.mpirun(python, "stuck.py", status=None, env={"INSTR_FLUSH": "100ms"})
    assert "stuck.py:5" in job.instr("report", "--positions").stdout


def test_regions(job, python):
    (job.folder / "regions.py").write_text(
        "import instr\nfrom mpi4py import MPI\n"
        "@instr.region\ndef step(): return 1\n"
        "@instr.region('größe')\ndef fail(): raise KeyError\n"
        "with instr.region('solve'):\n"
        "    print(step() + step())\n"
        "    try: fail()\n    except KeyError: step()\n")
    how = {"ranks": 1, "env": {"PYTHONPATH": job.installation.prefix / "share/instr/python"}}
    assert job.mpirun(python, "regions.py", preload=False, **how).stdout == "2\n"
    assert job.mpirun(python, "regions.py", **how).stdout == "2\n"
    assert {row["path"]: row["calls"] for row in job.rows("core/regions")} == \
        {"solve": 1, "solve/step": 3, "solve/größe": 1}


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_an_embedded_interpreter(job, linking):
    setting = sysconfig.get_config_var
    archive = f"{setting('LIBPL')}/{setting('LIBRARY')}"
    if not os.path.exists(archive):
        pytest.skip("Python's development files are not installed")
    flags = [f"-lpython{setting('LDVERSION')}"] if linking == "shared" else \
        [archive, "-no-pie", "-rdynamic", *setting("MODLIBS").split(), "-lexpat", "-lz"]
    program = job.build("python/embedded.c", f"-I{setting('INCLUDEPY')}",
                        *(flag for flag in flags if not flag.startswith("Modules/")))
    job.mpirun(program, ranks=1)
    assert share_below(folded(job), "inner", "main", "run_script", "<module>") > 0.95


def test_an_unknown_version_gives_native_stacks_and_one_note(job):
    done = job.mpirun(job.build("python/unknown_version.c", "-rdynamic",
                                "-fno-optimize-sibling-calls"))
    assert job.instr("report", "--quality").stdout.count("Python 3.99.0") == 1, done.stderr
    assert share_below(folded(job), "common_work", "_PyEval_EvalFrameDefault") == 1
