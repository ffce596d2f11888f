"""instr diff by call path, its findings and its limits; and the functions of each rank."""
import json
import re

import pytest
from pytest import approx

from merge.rank_files import MODULE, add_code, add_samples, create
from report.reporting import flowing, only, read_csv, section, undocumented

RUNS = {"old": (50, 0, 0), "new": (250, 0, 64), "late": (50, 500, 0)}


@pytest.fixture(scope="module")
def runs(shared_job):
    program = shared_job.build("layered.c", *shared_job.installation.libinstr_flags)
    for name, arguments in RUNS.items():
        shared_job.mpirun(program, *arguments, timed=True,
                          env={"INSTR_OUTPUT": name, "INSTR_SAMPLE": "1000Hz"})
    return shared_job


def diff(runs, *arguments):
    document = json.loads(runs.instr("diff", *arguments, "--format", "json").stdout)
    assert undocumented(document) == set()
    return document


@pytest.mark.statistical
def test_the_caller_that_asks_for_more_is_named(runs):
    document = diff(runs, "old", "new")
    paths = document["call_paths"]
    main = only(paths, name="main", parent=None)
    grown, same = (only(paths, name=name, parent=main["id"]) for name in ("pressure", "transport"))
    assert grown["total"]["delta_s"] == approx(0.4, rel=0.15)
    assert grown["within_noise"] and not grown["total"]["within_noise"]
    assert same["total"]["within_noise"]
    callee = only(paths, name="interpolate", parent=grown["id"])
    assert callee["total"]["delta_s"] == approx(0.4, rel=0.15)
    assert only(document["functions"], name="pressure")["total"] == grown["total"]
    text = runs.instr("diff", "old", "new", "--event", "cpu").stdout
    assert re.search(r" pressure\n.* interpolate$", text, re.MULTILINE)
    assert not any("transport" in line for line in section(text, "Call paths"))
    assert section(runs.instr("diff", "old", "old").stdout, "Call paths") == ["None did."]


def test_findings_come_and_go(runs):
    for pair, state in [("old late", "came"), ("late old", "went"), ("late late", "stayed")]:
        [finding] = [row for row in diff(runs, *pair.split())["findings"]
                     if row["function"] == "boundary"]
        assert finding["state"] == state
        assert (finding["old_s"] is None, finding["new_s"] is None) == (
            state == "came", state == "went")
        assert f"{state} {finding['text']}" in flowing(runs.instr("diff", *pair.split()).stdout)


@pytest.mark.parametrize("limits, status, message", [
    ("function:pressure=100", 3, "pressure takes"),
    ("function:pressure=900%", 0, ""),
    ("function:transport=50 function:pressure=100 function:nothing=5", 3, "neither run has"),
    ("function:presure=5", 1, "did you mean 'pressure'"),
    ("region:steps/state=20", 3, "steps/state takes"),
    ("region:state=20", 3, "steps/state takes"),
    ("region:state=20 region:state=5000", 0, ""),
    ("memory=50", 3, "more peak memory"),
    ("memory=5000 time=5000", 0, ""),
    ("pressure=5", 2, "function:NAME=PERCENT"),
    ("function:pressure", 2, "function:NAME=PERCENT"),
    ("function:=5", 2, "function:NAME=PERCENT"),
    ("memory=lots", 2, "percentage")])
def test_limits(runs, limits, status, message):
    options = [f"--fail-above={limit}" for limit in limits.split()]
    assert message in runs.instr("diff", "old", "new", "-e", "cpu", *options, status=status).stderr


def test_a_function_that_is_new_fails_and_one_that_is_gone_cannot_be_judged(runs):
    limit = "--fail-above=function:boundary=10"
    assert "above the limit" in runs.instr("diff", "old", "late", limit, status=3).stderr
    if only(diff(runs, "late", "old")["functions"], name="boundary")["wall"]["total"]["new_s"] == 0:
        assert "no time in" in runs.instr("diff", "late", "old", limit, status=1).stderr


def test_functions_of_each_rank(runs):
    rows = read_csv(runs, "late", "--functions", "--per-rank")
    assert list(rows[0])[:2] == ["rank", "name"] and rows == read_csv(runs, "late", "--per-rank")
    assert float(only(rows, rank="0", name="boundary")["total_s"]) == approx(0.5, rel=0.15)
    assert sum(float(row["self_s"]) for row in rows) == approx(
        sum(row["self_s"] for row in runs.report("late", "--functions")))
    assert {row["rank"] for row in runs.report("late", "--functions", "--per-rank", "-r", 1)} == {1}
    assert "boundary" in runs.instr("report", "late", "--functions", "--per-rank").stdout


def test_paths_match_through_stripped_code_that_was_rebuilt(job):
    for name, offset in ("old", 0x100), ("new", 0x200):
        with create(job.folder / name, 0, 1) as file:
            add_code(file, [(1, "/gone/app", f"{offset:x}")], [(1, 0, MODULE + offset)])
            add_samples(file, [(0, "MPI_Send", 1, offset * 10**7)], period=10**6)
    caller, call = diff(job, "old", "new")["call_paths"]
    assert (caller["name"], call["parent"]) == ("[stripped code of the program]", caller["id"])
    assert (call["name"], call["change"]) == ("MPI_Send", 1)
