"""What the page keeps as its user moves about: zooms, orders, filters and the focus."""
import pytest
from pytest import approx

from merge import rank_files
from views.browser import figure, share, shown_as
from views.runs import write_page

pytestmark = pytest.mark.usefixtures("no_complaints")


def test_a_zoom_outlasts_reopening_flipping_and_going_back(page):
    view = page("flame")

    def is_zoomed():
        return (share(view.frames(), "heavy"), share(view.frames(), "light")) == (approx(1), 0)

    view.click(".frame", "heavy")
    view.reload()
    assert is_zoomed()
    for direction in "up", "down":
        view.choose("Direction", direction)
        assert is_zoomed()
    view.click("#tabs a", "Run")
    view.back()
    assert is_zoomed()
    view.click("button", "Reset zoom")
    assert not is_zoomed()
    view.back()
    assert is_zoomed()


def test_a_table_keeps_its_order_and_filter(large_page):
    view = large_page("mpi")
    view.click("th button", "Called from")
    view.find("h2", "Call sites").find_element("xpath", "..//input").send_keys("isend")
    rows = view.table("Call sites")
    assert len(rows) > 1 and {row["Call"] for row in rows} == {"MPI_Isend"}
    view.click("td a", "MPI_Isend")
    assert view.table("Call sites") == rows and "MPI_Isend" in view.text("tr.marked")
    view.back()
    assert view.table("Call sites") == rows
    view.click("#tabs a", "Run")
    view.back()
    assert view.table("Call sites") == rows


def test_a_function_leads_to_itself_alone(page):
    view = page("functions")
    view.script("return [...document.querySelectorAll('td.code a')]"
                ".find(link => link.textContent == 'main')").click()
    view.settle()
    assert view.texts(".frame.match span") == ["main"]
    view.find("input[type=search]").clear()
    view.find("input[type=search]").send_keys("main")
    assert len(view.texts(".frame.match")) > 1, "the C library has functions with main in them"


def test_the_focus_follows_a_link_and_more_rows(large_page):
    view = large_page()
    view.find(".evidence a", "Ranks").send_keys(view.keys.ENTER)
    view.settle()
    assert view.driver.switch_to.active_element == view.find("tr.marked")
    for _ in range(3):  # the last time, the button goes
        shown = len(view.table("Ranks"))
        view.find("button", "Show more").send_keys(view.keys.ENTER)
        assert view.script("return document.activeElement.sectionRowIndex") == shown
    assert len(view.table("Ranks")) == 288


def test_each_rank_of_a_slow_host_has_its_call_tree(large_page, job, large):
    view = large_page()
    [finding] = job.report(large, "--table", "findings")
    totals = dict(view.script("return data.calls.measures[0].rankCosts"
                              ".map(([rank, costs]) => [rank, topDownTree(costs).total])"))
    sampled = dict.fromkeys(finding["ranks"], 0)
    for row in job.rows("sampler/profile", path=large):
        if row["rank"] in sampled:
            sampled[row["rank"]] += row["weight"]
    assert len(sampled) == 32 and {rank: totals.get(rank) for rank in sampled} == sampled
    view.click(".evidence a", "Ranks")
    view.click("tr.marked:nth-child(20) a")
    assert view.frames()[0][0] == f"rank {finding['ranks'][19]}" and not view.texts(".notice")


@pytest.mark.parametrize("width", [1024, 1280])
def test_source_has_whole_numbers_and_lines(page, browser, width):
    with browser.width(width):
        view = page("source")
        cut = view.script("""return [...document.querySelectorAll('.scroller, td:not(.code)')]
            .filter(node => node.scrollWidth > node.clientWidth).map(node => node.innerText)""")
        assert cut == []
        assert view.texts(".listing td") and view.table("Hottest lines")


def all_to_all(job, ranks):
    """More pairs than a page has room for. The most bytes and the most messages are elsewhere."""
    for rank in range(ranks):
        with rank_files.create(job.folder / "run", rank, ranks) as file:
            rank_files.add_table(
                file, "mpi/traffic",
                "thread:integer:key peer:rank:key messages_sent:integer:sum bytes_sent:integer:sum",
                [(0, peer, 999 if (rank, peer) == (5, 6) else 1 + rank % 7, 1000 * rank + peer)
                 for peer in range(ranks)])
    return write_page(job, "run")


def test_the_matrix_zooms_to_pairs_and_lists_the_heaviest(browser, job):
    view = browser.open(all_to_all(job, 300), "matrix")
    assert "groups of 2" in view.text("main")
    assert [(row["From"], row["To"]) for row in view.table("Heaviest pairs")[:2]] == [
        ("rank 299", "rank 299"), ("rank 299", "rank 298")]
    view.choose("Show", "messages")
    first = view.table("Heaviest pairs")[0]
    assert (first["From"], first["To"], first["Messages"]) == ("rank 5", "rank 6", "999")

    view.find(".plot").send_keys(view.keys.SHIFT, view.keys.DOWN * 14, view.keys.NULL,
                                 view.keys.RIGHT, view.keys.ENTER)
    view.settle()
    assert view.text("#tooltip strong") == "rank 281 → rank 3"
    assert figure(view.texts("#tooltip div")[-1]) == shown_as(281003)

    for name, rank in ("from", "7"), ("to", "201"):
        view.find(f"input[name={name}]").clear()
        view.find(f"input[name={name}]").send_keys(rank)
    view.press(view.keys.ENTER)
    assert view.text("#tooltip strong") == "rank 7 → rank 201"
    assert "Not among the page's pairs" in view.text("#tooltip"), "a pair left out is not 0"
    view.click("button", "All ranks")
    assert "groups of 2" in view.text("main")
