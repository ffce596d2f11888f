"""The HTML report, in a browser."""
import re
import shutil
import subprocess

import pytest

from harness import SOURCE
from views.browser import VIEWS, figure, share, shown_as
from views.runs import PLACEHOLDER, write_page

pytestmark = pytest.mark.usefixtures("no_complaints")


def test_every_view_draws(page):
    assert not [title for title, text in page().all_views().items() if text[:3] == "No "]


def test_the_checks_would_notice_an_error_or_a_request(browser, page_file):
    browser.open(page_file)
    browser.script("setTimeout(() => noSuchFunction()); new Image().src = 'beside.png'")
    browser.settle()
    complaints = "\n".join(browser.complaints())
    assert "noSuchFunction" in complaints and "beside.png" in complaints


def test_first_screen_agrees_with_the_json(page, run):
    view = page()
    findings = run.json["findings"]
    assert view.texts(".finding p:first-child")[:3] == [row["text"] for row in findings[:3]]
    assert figure(view.text(".price strong")) == shown_as(findings[0]["cost_s"])
    for name in "parallel", "load_balance", "communication":
        value = run.json["efficiency"][name]
        assert figure(view.text(f"#efficiency-{name} strong")) == pytest.approx(value, abs=0.001)
    assert view.script("return document.querySelector('.shares').getBoundingClientRect().bottom"
                       " < innerHeight")


def test_every_finding_links_to_a_view(page, run):
    view = page()
    links = view.script("return [...document.querySelectorAll('.evidence')]"
                        ".map(links => links.querySelector('a:not(.primary)').hash.split('?')[0])")
    destinations = {"mpi_sites": "#mpi", "message_sizes": "#mpi", "functions": "#functions",
                    "ranks": "#ranks", "placement": "#placement", "quality": "#run"}
    assert links == [destinations[finding["evidence"]] for finding in run.json["findings"]]


def test_a_finding_marks_its_call_site_and_its_cause(page, run):
    """The finding is planted: a loaded machine would rightly be blamed in place of the program."""
    view = page()
    site = next(site for site in run.json["mpi_sites"] if site["function"] == "MPI_Allreduce")
    view.script("findings[0] = arguments[0]; findings.length = 1; data.account.kinds = [];"
                "data.windows = []; drawView()",
                {"kind": "late_arrival", "text": "", "cost_s": 1, "saving_s": 1, "ranks": [1],
                 "function": "surplus", "file": site["file"], "line": site["line"], "site": site,
                 "evidence": "mpi_sites"})
    for link, marked in [("call site", "MPI_Allreduce"), ("surplus", "surplus"),
                         ("viewed.c", "MPI_Allreduce(&rank"), ("Ranks", "1\t")]:
        view.click(".evidence a", link)
        assert marked in view.text("tr.marked")
        view.back()


def test_functions_agree_with_the_json_and_sort_and_filter(page, run):
    view = page("functions?measure=cpu-time")
    rows = {row["Function"]: row for row in view.table("Functions")}
    for name in ["burn", "heavy", "descend", "MPI_Allreduce"]:
        assert figure(rows[name]["Own"]) == shown_as(run.function(name)["self_s"])
        assert figure(rows[name]["Total"]) == shown_as(run.function(name)["total_s"])
    least, most = map(figure, rows["burn"]["Spread over ranks"].split("–"))
    assert least < most and least + most == shown_as(run.function("burn")["self_s"])

    for falling in [True, False]:
        view.click("th button", "Total")
        totals = [figure(row["Total"]) for row in view.table("Functions")]
        assert totals == sorted(totals, reverse=falling)
    view.find("input[type=search]").send_keys("SURPL")
    assert [row["Function"] for row in view.table("Functions")] == ["surplus"]


def test_flame_graph_zooms_searches_and_turns_over(page, run):
    view = page("flame?measure=cpu-time")
    whole = sum(row["weight"] for row in run.job.rows("sampler/profile", path=run.profile)
                if row["event"] == "cpu-time") / 1e9
    heavy = run.function("heavy")["total_s"] / whole
    assert share(view.frames(), "heavy") == pytest.approx(heavy, abs=0.002)

    view.find("input[type=search]").send_keys("descend")
    assert figure(view.text(".controls .note")) == pytest.approx(
        run.function("descend")["total_s"] / whole, abs=0.001), "recursion must count once"
    assert len(view.texts(".frame.match")) == 4

    view.click(".frame", "heavy")
    assert (share(view.frames(), "heavy"), share(view.frames(), "light")) == (pytest.approx(1), 0)
    view.click("button", "Reset zoom")
    assert share(view.frames(), "light") > 0

    view.choose("Direction", "up")
    assert [(name, depth) for name, depth, _ in view.frames() if name in ["burn", "heavy"]][:2] == [
        ("burn", 1), ("heavy", 2)]


def test_flame_graph_of_one_rank_and_of_other_measures(page):
    view = page("flame")
    view.choose("Rank", "0")
    assert share(view.frames(), "surplus") == 0
    view.choose("Rank", "1")
    assert share(view.frames(), "surplus") > 0.2
    view.choose("Measure", "page-faults")
    assert share(view.frames(), "touch_pages") > 0.8
    view.choose("Measure", "task-clock")
    assert share(view.frames(), "surplus") > 0.2 and "estimates" in view.text(".note")


def test_rank_option_opens_the_flame_graph_there(browser, run):
    browser.open(run.page("--rank", "1"), "flame")
    assert browser.frames()[0][0] == "rank 1"
    browser.click("#tabs a", "Ranks")
    assert len(browser.table("Ranks")) == 2


def test_keyboard_alone_reaches_a_frame_and_zooms(page):
    view = page()
    keys = view.keys
    view.press(keys.TAB * 5, keys.ENTER)
    assert view.texts("#tabs a[aria-current]") == ["Flame graph"]
    view.press(keys.TAB * 6)
    for _ in range(12):
        if view.text("#tooltip strong") == "main":
            break
        view.press(keys.DOWN)
    view.press(keys.DOWN, keys.RIGHT, keys.ENTER)
    zoomed = view.script("return document.activeElement.ariaLabel").split(",")[0]
    assert zoomed != "main" and share(view.frames(), zoomed) == pytest.approx(1)
    view.press(keys.ESCAPE)
    assert share(view.frames(), zoomed) < 0.6


def test_timeline_shows_who_waits(page):
    view = page("timeline")
    waits = [sum(filter(None, row.get("wait", [])))
             for row in view.script("return data.activity.groups")]
    assert waits[0] > waits[1]
    view.find(".plot").send_keys(view.keys.DOWN, view.keys.UP)
    assert view.text("#tooltip").startswith("rank 0") and "Waiting: ≈" in view.text("#tooltip")
    assert view.has_colour("compute") and view.has_colour("waiting")


def test_a_counter_over_time_adds_up_to_its_total(page, run):
    view = page("timeline")
    assert "page-faults" in view.texts(".series figcaption")
    points = view.script("return data.series.rows.find(row => row.name == 'page-faults').points")
    counted = sum(point[1] for point in points if point) * run.json["run"]["wall_s"] / len(points)
    assert 2 * counted == pytest.approx(
        sum(rank["counters"]["page-faults"] for rank in run.json["ranks"]), rel=0.05)


def test_mpi_agrees_with_the_json(page, run):
    view = page("mpi")
    assert [[row["Call"], *(figure(row[name]) for name in ["Calls", "Time", "Waiting"])]
            for row in view.table("Call sites")] == [
        [site["function"], site["calls"], shown_as(site["time_s"]), shown_as(site["wait_s"])]
        for site in run.json["mpi_sites"]]
    view.click("td a", "MPI_Sendrecv")
    bars = view.script("return [...document.querySelectorAll('.histogram div')]"
                       ".map(bar => bar.ariaLabel).filter(label => !label.includes(': 0 m'))")
    assert [bar.split(" to ")[0] for bar in bars] == ["2.00 KiB", "4.00 KiB"]
    view.click("dd a", "viewed.c")
    assert "MPI_Sendrecv(sent" in view.text(".listing .marked")


def test_source_shows_the_hottest_line(page, run):
    view = page("source")
    hottest = run.json["lines"][0]
    own = hottest["self_wall_s" if "By wall-time" in view.text("main") else "self_s"]
    assert figure(view.table("Hottest lines")[0]["Own"]) == shown_as(own)
    with open(hottest["file"]) as source:
        assert source.readlines()[hottest["line"] - 1].strip() in view.text(".listing .marked")


def test_matrix_has_senders_in_rows(page):
    view = page("matrix")
    view.find(".plot").send_keys(view.keys.RIGHT)
    assert view.text("#tooltip strong") == "rank 0 → rank 1"
    assert figure(view.texts("#tooltip div")[-1]) == shown_as(20 * 6000)
    view.press(view.keys.LEFT, view.keys.DOWN)
    assert figure(view.texts("#tooltip div")[-1]) == shown_as(20 * 3000)


def test_ranks_regions_plugins_and_placement_agree_with_the_json(page, run):
    view = page("ranks")
    for row, rank in zip(view.table("Ranks"), run.json["ranks"], strict=True):
        assert (row["Host"], row["CPUs"]) == (rank["host"], rank["cpus"])
        assert [figure(row[name]) for name in ["In MPI", "Waiting", "page-faults"]] == [
            shown_as(rank["mpi_s"]), shown_as(rank["wait_s"]), rank["counters"]["page-faults"]]
    view.click("#tabs a", "Regions")
    assert [(row["Region"], figure(row["Calls"]), figure(row["Time"]))
            for row in view.table("Regions")] == [
        (region["name"], 40, shown_as(region["time_s"])) for region in run.json["regions"]]
    view.click("#tabs a", "Plugins")
    assert view.texts("h2") == [f"{plugin}/{table}" for plugin in run.json["plugins"]
                                for table in run.json["plugins"][plugin]]
    view.click("#tabs a", "Placement")
    assert view.texts(".core.owned, .core.shared")


def test_what_was_not_counted_is_not_zero(page, run):
    rows = {row["Name"]: row for row in page("run").table("Counters")}
    for counter in run.json["counters"]:
        scale = 1e-9 if counter["unit"] == "ns" else 1
        expected = counter["value"] and counter["value"] * scale
        assert figure(rows[counter["name"]]["Whole run"]) == shown_as(expected)


def test_instrs_own_cost_is_stated(page, run):
    stated = re.search(r"own cost is about <?([\d.]+)%", page("run").text("main"))
    assert float(stated[1]) == pytest.approx(100 * run.json["overhead"]["share"], abs=0.1)


def lightness(colour):
    """WCAG's relative luminance."""
    linear = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4
              for c in (channel / 255 for channel in colour)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_both_themes_read_without_colour_vision(page):
    view = page()

    def contrast(*names):
        dark, light = sorted(lightness(view.script("return themeColour(arguments[0])", name))
                             for name in names)
        return (light + 0.05) / (dark + 0.05)

    backgrounds = set()
    for _ in range(2):
        backgrounds.add(tuple(view.script("return themeColour('card')")))
        for ink in ["text", "faint", "link", "alarm"]:
            assert min(contrast(ink, paper) for paper in ["card", "page", "marked"]) >= 4.5, ink
        assert min(contrast("text", frame) for frame in ["program", "library", "mpi"]) >= 4.5
        assert min(contrast("compute", "transfer"), contrast("compute", "waiting"),
                   contrast("transfer", "waiting")) >= 1.5
        view.click("#theme")
    assert len(backgrounds) == 2


def test_hostile_names_stay_text(browser, hostile):
    path = hostile.page()
    assert path.read_text().count("</script>") == 2
    browser.open(path)
    texts = browser.all_views()
    spelt = "</script><img src=x onerror=hit=1>\"',;\\n\\x1b[31mé\ufffd<!--<script> 12"
    for title in ["Functions", "Communication", "Ranks", "Placement", "Regions", "Memory", "Run"]:
        browser.click("#tabs a", title)
        if title == "Communication":
            browser.find(".plot").send_keys(browser.keys.RIGHT)
        assert spelt in browser.text("main, #tooltip"), title
    assert PLACEHOLDER not in texts["Functions"]
    browser.click("#tabs a", "Functions")
    browser.click("td.code a", spelt)
    assert spelt in browser.text(".frame.match")
    browser.click("#tabs a", "Overview")
    browser.click("td.code a", ":")
    assert "</script><img src=x" in browser.text(".listing")
    assert browser.script(
        "return [typeof hit, document.images.length, document.scripts.length]"
    ) == ["undefined", 0, 2]
    assert browser.complaints() == []


def test_a_missing_rank_is_marked(browser, run, job):
    (job.folder / "partial").mkdir()
    shutil.copy(run.job.rank_files()[0], job.folder / "partial")
    browser.open(write_page(job, "partial"))
    assert "Incomplete run: 1 rank not measured" in browser.text("#facts")
    assert "Ranks missing: 1" in browser.all_views()["Run"]
    browser.click("#tabs a", "Ranks")
    missing = browser.table("Ranks")[1]
    assert (missing["State"], missing["In MPI"], missing["Samples"]) == ("missing", "n/a", "n/a")
    for title in "Timeline", "Communication":
        browser.click("#tabs a", title)
        browser.find(".plot").send_keys(browser.keys.DOWN)
        assert "rank 1" in browser.text("#tooltip") and "Not measured" in browser.text("#tooltip")
    browser.click("#tabs a", "Overview")
    assert "times 1 measured rank." in browser.text("main")


def test_a_run_without_plugins_says_what_it_lacks(browser, job):
    job.run(many_paths(job), env={"INSTR_PLUGINS": "-sampler,-counters,-os"})
    browser.open(write_page(job, "instr-results"))
    texts = browser.all_views()
    assert [title for title in VIEWS if texts[title].startswith("No ")] == [
        "Waits", "Timeline", "Flame graph", "Functions", "Libraries", "Source", "Regions", "MPI",
        "Call paths", "Communication", "Memory", "Plugins"]


def many_paths(job):
    return job.build("many_paths.c", "-DWITHOUT_MPI", *job.installation.libinstr_flags)


def test_pruning_a_large_call_tree_loses_no_cost(browser, job):
    job.run(many_paths(job), env={"INSTR_SAMPLE": "page-faults@1"})
    browser.open(write_page(job, "instr-results"), "flame?direction=up")
    faults = sum(row["weight"] for row in job.rows("sampler/profile"))
    assert browser.script("return topDownTree(data.calls.measures[0].costs).total") == faults
    assert share(browser.frames(), "[smaller paths]") > 0.1
    assert browser.complaints() == []


def test_a_large_run_is_binned(large_page, job, large):
    browser = large_page()
    texts = browser.all_views()
    assert "groups of 2. Lines part the hosts" in texts["Communication"]
    assert "Shade ranks by" in texts["Timeline"]
    assert browser.script("return sum(data.matrix.groups.map(cell => cell[2]))") == sum(
        row["messages_sent"] for row in job.rows("mpi/traffic", path=large))

    browser.click("#tabs a", "Overview")
    slow_host = browser.find(".finding", "slow host")
    host = re.search(r"node\d+", slow_host.text)[0]
    slow_host.find_element("link text", "Ranks").click()
    browser.settle()
    rows = browser.table("Ranks")
    assert len(rows) < 100 and {row["Host"] for row in rows} == {host}


def test_page_sources_pass_the_type_checker():
    if not shutil.which("tsc"):
        pytest.skip("needs tsc, from node-typescript")
    checked = subprocess.run(["tsc", "-p", SOURCE / "analysis/html/page/jsconfig.json"],
                             capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
