"""The page's account, and the kept window behind each finding on waiting."""
import collections

import pytest
from pytest import approx

from harness import statistical
from views.browser import figure, shown_as
from views.runs import write_page

pytestmark = pytest.mark.usefixtures("no_complaints")


def test_the_bar_is_all_the_time_by_kind_of_loss(page, run):
    view = page()
    account = run.json["account"]
    whole = 2 * run.json["run"]["wall_s"]
    costs = collections.Counter({"useful_work": whole - run.json["time"]["lost_s"]})
    for loss in run.json["losses"]:
        costs[loss["kind"]] += loss["cost_s"]
    assert [account["total_s"], account["useful_s"]] == approx([whole, costs["useful_work"]])
    assert {row["kind"]: row["cost_s"] for row in account["kinds"]} == approx(
        {kind: cost for kind, cost in costs.items() if kind != "useful_work"})

    parts = view.script("""return [...document.querySelectorAll('.account a')].map(part =>
        [part.hash.split('=')[1] ?? 'useful_work',
         part.offsetWidth / part.parentNode.offsetWidth])""")
    assert dict(parts) == approx(
        {kind: cost / whole for kind, cost in costs.items() if cost >= 0.001 * whole}, abs=0.02)
    for tile in view.texts(".shares a"):
        percent, name, seconds = tile.splitlines()[:3]
        cost = costs[name.replace(" ", "_")]
        assert (figure(percent), figure(seconds)) == (approx(cost / whole, abs=0.001),
                                                      shown_as(cost))


def test_a_part_leads_to_its_finding_and_saving(large_page, job, large):
    view = large_page()
    [finding] = job.report(large, "--table", "findings")
    assert figure(view.find(".shares a", "slow host").text.splitlines()[-1]) == shown_as(
        finding["saving_s"])
    view.click(".account a", "slow host")
    assert finding["text"] in view.script("return document.activeElement.innerText")
    [row] = view.table("Lost to slow host")
    assert figure(row["Cost"]) == shown_as(finding["cost_s"])
    assert row["By ranks"] == f"{finding['ranks'][0]}-{finding['ranks'][-1]}"

    view.click(".shares a", "transfer")
    assert view.texts(".finding") == [] and view.table("Lost to transfer")


def test_a_window_of_several_hosts_is_on_one_clock(large_page, job, large):
    view = large_page()
    view.click(".evidence a", "See it happen")
    window = view.script("return data.windows[0].window")
    [step], [finding] = window["chain"], job.report(large, "--table", "findings")
    waiter, root = window["rows"][step["row"]], window["rows"][step["late"]["row"]]
    assert root["rank"] in finding["ranks"] and waiter["rank"] not in finding["ranks"]
    assert "It shows 16 of 288 ranks" in view.text("main")
    assert window["messages"]["rows"]
    assert all(sent <= received for _, sent, _, received, _ in window["messages"]["rows"])

    # The synthetic hosts' clocks differ, and samples are stamped by those.
    for row in waiter, root:
        [(before, start)] = [call[:2] for call in row["calls"]
                             if window["sites"][call[4]]["function"] == "MPI_Allreduce"
                             and call[1] <= step["until"] <= call[3]]
        sampled = sum(end - begin for begin, end, _ in row["samples"] if before <= begin < start)
        assert sampled == approx(start - before, rel=0.08)


def test_a_window_zooms_and_reads_by_keyboard(large_page):
    view = large_page("waits")
    view.find(".plot").send_keys(view.keys.LEFT, view.keys.RIGHT)
    waited = view.find(".chain strong").text
    assert view.text("#tooltip").startswith("MPI_Allreduce") and \
        f"Waited {waited}" in view.text("#tooltip")
    whole = view.texts(".column-ticks span")
    view.press("+", "+")
    zoomed = view.texts(".column-ticks span")
    view.reload()
    assert view.texts(".column-ticks span") == zoomed != whole
    view.click("button", "Fit the chain")
    assert view.texts(".column-ticks span") == whole


@statistical
def test_a_pipeline_shows_its_chain_to_the_root(browser, job):
    job.mpirun(job.build("chains.c"), "pipeline", 0, ranks=4)
    browser.open(write_page(job, "instr-results"))
    browser.find(".finding", "extra_work").find_element("link text", "See it happen").click()
    browser.settle()
    *steps, root = browser.texts(".chain li > span")
    assert [(step[:6], step[-7:-1]) for step in steps] == [
        ("rank 3", "rank 2"), ("rank 2", "rank 1"), ("rank 1", "rank 0")]
    assert [figure(text) for text in browser.texts(".chain strong")] == approx([0.015] * 3, rel=0.4)
    assert root.startswith("rank 0 spent longer outside MPI")
    assert figure(root.split("extra_work")[1]) == approx(0.015, rel=0.4)
    assert all(map(browser.has_colour, ["compute", "waiting", "program"]))

    window = browser.script("return data.windows.find(row => findings[row.finding].function == "
                            "'extra_work').window")
    assert {(source, target) for source, _, target, *_ in window["messages"]["rows"]} == {
        (0, 1), (1, 2), (2, 3)}
    for row in window["rows"]:
        recorded = [call["duration"] for call in job.rows("waits/windows", row["rank"])]
        for _, start, _, end, site, *_ in row["calls"]:
            if window["sites"][site]["function"] == "MPI_Testall":
                assert approx(end - start, abs=100) in recorded


def test_a_trace_gives_exact_waiting_and_a_wait_to_look_into(browser, job):
    job.mpirun(job.build("traced.c", *job.installation.libinstr_flags), "late", 3000,
               env={"INSTR_TRACE": "on"})
    browser.open(write_page(job, "instr-results"))
    texts = browser.all_views()
    assert "Waiting is exact" in texts["Overview"] and "rank 0 waited" in texts["Waits"]
    assert "≈\u202fWaiting" in texts["Timeline"]
    browser.click("#tabs a", "MPI")
    assert not any("≈" in row["Waiting"] for row in browser.table("Call sites"))


def test_a_partial_count_is_marked_wherever_it_is_shown(page):
    assert page().script("return [5, null].map(counterFormat({unit: '', partial: true}))") == [
        "5 (partial)", "n/a"]
