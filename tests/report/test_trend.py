"""instr trend on seeded series of runs, whose files are written here."""
import html.parser
import json
import random
import shutil

import pytest
from pytest import approx

from merge.rank_files import add_samples, add_table, create
from report.reporting import flowing, only, section, undocumented

RUNS, CHANGE, CUT_SHORT = 16, 9, 4
SOURCE_LINE = 0x7ffe << 48
HOSTILE = "<img src=x>\"&"


def write_run(folder, day, seconds, mpi="Open MPI 4", state="finished"):
    """`seconds` is the CPU time of each function."""
    wall = int(sum(seconds.values()) * 1e9)
    with create(folder, 0, 1, wall_ns=wall, state=state, run_key="nightly",
                start_unix_ns=(1700000000 + 86400 * day) * 10**9) as file:
        numbered = list(enumerate(seconds, 1))
        add_table(file, "core/info", "key:string:key value:string:last", [("mpi_library", mpi)])
        add_table(file, "core/source_lines", "id:integer:key language:string:last "
                  "function:string:last file:string:last first_line:integer:last line:integer:last",
                  [(i, "python", name, "model.py", i, i) for i, name in numbered])
        add_table(file, "core/stacks", "id:integer:key parent:integer:last address:address:last",
                  [(i, 0, SOURCE_LINE | i) for i, _ in numbered])
        add_samples(file, [(0, "", i, int(seconds[name] * 1e9)) for i, name in numbered],
                    period=10**6)


@pytest.fixture(scope="module")
def series(shared_job):
    """Names do not follow the order of the starts."""
    noise = random.Random(19)
    for day in range(RUNS):
        seconds = {"solve": 90 if day >= CHANGE else 60, "mesh": 30, HOSTILE: 10}
        seconds = {name: time * noise.gauss(1, 0.02) for name, time in seconds.items()}
        write_run(shared_job.folder / f"runs/{day * 7 % RUNS}", day,
                  {"mesh": 1} if day == CUT_SHORT else seconds,
                  "Open MPI 5" if day >= CHANGE else "Open MPI 4",
                  "killed" if day == CUT_SHORT else "finished")
    return shared_job


def paths(days):
    return [f"runs/{day * 7 % RUNS}" for day in days]


def trend(job, *arguments, **how):
    document = json.loads(job.instr("trend", *arguments, "--format", "json", **how).stdout)
    assert undocumented(document) == set()
    return document


def test_the_run_that_changed_is_marked_with_its_cause(series):
    document = trend(series, "runs")
    assert [run["path"] for run in document["runs"]] == paths(range(RUNS))
    [change] = document["changes"]
    assert (change["run"], change["confirmed"]) == (CHANGE, True)
    assert {row["name"]: row["change"] for row in change["figures"]} == approx(
        {"elapsed": 0.3, "solve": 0.5}, abs=0.06)
    assert change["setup"] == document["runs"][CHANGE]["setup"] == [
        {"kind": "mpi_library", "what": "MPI library", "old": "Open MPI 4", "new": "Open MPI 5"}]
    assert "solve" in series.instr(*change["next"].split()[1:]).stdout
    mesh = only(document["series"], name="mesh")
    assert mesh["values"][CUT_SHORT] is None
    assert mesh["levels"] == [{"run": 0, "runs": RUNS - 1, "value": approx(30, rel=0.03),
                               "scatter": approx(0.6, rel=0.5)}]


def test_the_text(series):
    text = series.instr("trend", "runs").stdout
    lines = section(text, f"Run {CHANGE + 1}, 2023-11-23")
    assert lines[1].endswith("time") and lines[2].endswith("function solve")
    assert "MPI library Open MPI 4 Open MPI 5" in flowing(text)
    assert "leave out 1 incomplete run" in flowing(text)


def test_noise_a_latest_run_and_too_few_runs(series):
    assert "Nothing changed" in series.instr("trend", *paths(range(CHANGE))).stdout
    [change] = trend(series, *paths(range(CHANGE + 1)))["changes"]
    assert (change["run"], change["confirmed"]) == (CHANGE, False)
    assert "It takes 4 complete runs" in series.instr("trend", *paths([0, 1, 15])).stdout


def test_a_function_that_changed_is_shown_beyond_the_top(series):
    assert [row["name"] for row in trend(series, "runs", "--top", 1)["series"]
            if row["kind"] == "function"] == ["solve"]


def test_a_folder_of_profiles_and_one_that_is_damaged(series):
    series.run("mkdir", "stored")
    series.instr("merge", *paths([0]), "-o", "stored/a.h5")
    shutil.copy(series.folder / "stored/a.h5", series.folder / "stored/b.h5")
    (series.folder / "stored/c.h5").write_text("no profile")
    assert len(trend(series, "stored", status=1)["runs"]) == 2
    assert "stored/c.h5" in series.instr("trend", "stored", status=1).stderr
    assert "nowhere" in series.instr("trend", "stored", "nowhere", status=1).stderr


def test_the_page_stands_alone_and_keeps_names_as_text(series):
    tags, texts, parser = [], [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(series.instr("trend", "runs", "--format", "html").stdout)
    names, count = [tag for tag, _ in tags], len(trend(series, "runs")["series"])
    assert HOSTILE in texts and "Open MPI 5" in texts and "img" not in names
    assert (names.count("svg"), names.count("circle")) == (count, count * (RUNS - 1))
    assert {its.get("href", its.get("src")) for _, its in tags} == {
        None, "data:,", f"#run-{CHANGE + 1}"}
    assert ("div", {"class": "card", "id": f"run-{CHANGE + 1}"}) in tags
