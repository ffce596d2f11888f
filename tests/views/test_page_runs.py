"""The page on real runs of other kinds: hung, with regions and plugins, and with OpenMP."""
import pytest
from pytest import approx

from harness.job import kill_session
from report.reporting import build_orchard, build_reported, line_of, status_when
from views.browser import figure, shown_as
from views.runs import write_page

pytestmark = pytest.mark.usefixtures("no_complaints")


def test_a_deadlock_shows_its_open_call_while_it_runs_and_afterwards(browser, job):
    process = job.start(*job.mpi_command(job.build("stuck.c"), "cycle"),
                        env={"INSTR_FLUSH": "100ms"})
    status_when(job, lambda status: status["causes"])
    running = write_page(job, "instr-results")
    kill_session(process.pid)
    job.finish(process, status=None)

    for path, state in (running, "Still running"), (write_page(job, "instr-results"), "Incomplete"):
        texts = browser.open(path).all_views()
        assert state in browser.text("#facts")
        for title in "Timeline", "MPI", "Ranks":
            assert f"MPI_Recv\t1\tstuck.c:{line_of('stuck.c', 'cycle')}" in texts[title]
            assert "transfer" not in texts[title]
    browser.click("#tabs a", "Timeline")
    browser.find(".plot").send_keys(browser.keys.RIGHT * browser.script("return sliceCount >> 1"))
    assert "In an open call: 100%" in browser.text("#tooltip") and browser.has_colour("open")
    browser.click("#tabs a", "MPI")
    [row] = browser.table("Call sites")
    assert figure(row["Not returned"]) == shown_as(job.report()["time"]["open_calls_s"])
    browser.click("#tabs a", "Overview")
    browser.click(".account a", "deadlock")
    assert "0 waits for 1 in MPI_Recv" in browser.text(".finding")


def test_regions_nest_in_any_order_and_other_tables_agree_with_the_json(browser, job):
    job.mpirun(build_reported(job), 40, 10, 5, *"abcdefghijkl",
               env={"INSTR_PLUGINS": build_orchard(job)})
    report = job.report()
    view = browser.open(write_page(job, "instr-results"))
    view.all_views()

    view.click("#tabs a", "Regions")
    parents = {region["path"]: region["parent"] for region in report["regions"]}
    for sign in -1, 1:
        view.click("th button", "Time")
        paths = view.script("return [...document.querySelectorAll('td.name')].map(td => td.title)")
        times = dict(zip(paths, (figure(row["Time"]) for row in view.table("Regions"))))
        assert sorted(paths) == sorted(parents)
        for before, path in zip([None, *paths], paths):
            while before not in (None, parents[path]):
                before = parents[before]
            assert before == parents[path]
        tops = [sign * times[path] for path in paths if not parents[path]]
        assert len(tops) > 1 and tops == sorted(tops)
    view.find("input[type=search]").send_keys("shared")
    assert [row["Region"] for row in view.table("Regions")] == ["solve", "shared"]

    view.click("#tabs a", "Plugins")
    assert view.table("orchard/trees") == [{"variety": r"=cox\x1b[2J", "sunshine": "6.00 J"},
                                           {"variety": "bramley", "sunshine": "2.00 J"}]
    view.click("#tabs a", "Call paths")
    [send] = [row for row in view.table("MPI call paths") if row["Call"] == "MPI_Send"]
    assert f"> exchange (reported.c:{line_of('reported.c', 'halo')})" in send["Call path"]
    assert figure(send["Calls"]) == 10
    view.click("#tabs a", "Threads")
    assert [(row["Kind"], figure(row["User"])) for row in view.table("Threads")] == [
        (thread["kind"], shown_as(thread["user_s"])) for thread in report["threads"]]


def test_memory_by_rank_and_by_call_path(browser, job):
    job.mpirun(job.installation.instr, "run", "--plugins", "heap", job.build("memory/growth.cpp"),
               0.3, "blocks", "churn", preload=False)
    report = job.report()
    view = browser.open(write_page(job, "instr-results"), "memory")
    assert {int(row["Rank"]): figure(row["Peak"]) for row in view.table("Memory by rank")} == {
        row["rank"]: shown_as(row["peak_bytes"]) for row in report["memory"]}
    first = view.table("Heap by call path")[0]
    assert report["heap"][0]["lines"][-1] in first["Call path"]
    assert figure(first["Still live"]) == shown_as(report["heap"][0]["live_bytes"])
    assert "os resident_memory" in view.texts(".series figcaption")


def test_spinning_in_openmp_is_not_compute(browser, job):
    program = job.build("teams.c", "-fopenmp", *job.installation.libinstr_flags)
    job.mpirun(program, "serial", ranks=1, options=["--bind-to", "none"],
               env={"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "active"})
    cpu = {row["name"]: row["self_s"] for row in job.report()["functions"]}
    view = browser.open(write_page(job, "instr-results"), "timeline")
    shown = {part: sum(filter(None, slices))
             for part, slices in view.script("return data.activity.all").items()}
    assert shown["openmp_wait"] / (shown["openmp_wait"] + shown["compute"]) == approx(
        cpu["[OpenMP idle]"] / sum(cpu.values()), abs=0.15)
    assert "OpenMP waiting" in view.text(".legend") and view.has_colour("threads")
    view.click("#tabs a", "Threads")
    assert view.table("OpenMP parallel regions")[0]["In function"] == "even"
