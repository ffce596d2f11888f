"""The recipes of docs/reference/hdf5.md, run as they stand there."""
import csv
import io
import re
import shutil
import sys

import pytest

from harness import SOURCE


def blocks(heading, language):
    page = (SOURCE / "docs/reference/hdf5.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return "".join(re.findall(rf"```{language}\n(.*?)```", section, re.S))


def python(run, heading, then=""):
    return run.job.run(sys.executable, "-W", "error::FutureWarning", "-c",
                       blocks(heading, "python") + then, env={"MPLBACKEND": "agg"}).stdout


def test_h5dump_explains_a_table(run):
    if not shutil.which("h5dump"):
        pytest.skip("needs h5dump, from hdf5-tools")
    listing = run.job.run("sh", "-ec", blocks("What a table holds", "sh")).stdout
    assert re.search(r'"min_time",\s+"duration",\s+"min",\s+\d+,\s+"ns",\s+"\w', listing)
    assert '"MPI_Allreduce"' in run.job.run("h5dump", "-d", "/mpi/sites",
                                            run.job.rank_files()[0]).stdout


def test_a_table_in_five_lines_of_pandas(run):
    pytest.importorskip("pandas", reason="needs python3-pandas")
    assert blocks("A table in pandas", "python").count("\n") <= 5
    rows = list(csv.DictReader(io.StringIO(python(run, "A table in pandas"))))
    for function in run.json["mpi"]:
        its = [row for row in rows if row["function"] == function["function"]]
        assert sum(int(row["calls"]) for row in its) == function["calls"]
        assert sum(int(row["time"]) for row in its) == pytest.approx(function["time_s"] * 1e9)


def test_the_call_tree(run):
    tree = {name: (float(seconds), len(indent)) for seconds, indent, name in
            re.findall(r"([\d.]+) s( +)(.*)", python(run, "The call tree"))}
    assert tree["heavy"] == (pytest.approx(run.function("heavy")["total_s"], abs=0.001),
                             tree["main"][1] + 2)


def test_function_by_rank(run):
    pytest.importorskip("pandas", reason="needs python3-pandas")
    rows = {row["function"]: row for row in
            csv.DictReader(io.StringIO(python(run, "Function by rank")))}
    costliest = run.json["functions"][0]["name"]
    for rank in "0", "1":
        assert float(rows[costliest][rank]) == pytest.approx(sum(
            row["self_s"] for row in run.job.report(run.profile, "--functions", "--rank", rank)
            if row["name"] == costliest))


def test_naming_a_site(run):
    assert set(python(run, "Naming a site").splitlines()) == {
        f"{site['function']} in {site['caller']} at {site['file']}:{site['line']}, "
        f"{site['calls']} calls" for site in run.json["mpi_sites"]}


def test_the_plot_of_the_matrix(run):
    pytest.importorskip("matplotlib", reason="needs python3-matplotlib")
    printed = python(run, "A plot of the communication matrix", "print(matrix.tolist())")
    assert printed == f"[[0.0, {20 * 6000.0}], [{20 * 3000.0}, 0.0]]\n"
    assert (run.job.folder / "matrix.png").read_bytes().startswith(b"\x89PNG")


def test_reading_from_c(run):
    (run.job.folder / "sites.c").write_text(blocks("From C", "c"))
    lines = run.job.run("sh", "-ec", blocks("From C", "sh")).stdout.splitlines()
    assert lines.count("MPI_Allreduce 20") == 2
    assert "MPI_Sendrecv 20" in run.job.run("./sites", run.job.rank_files()[1]).stdout
